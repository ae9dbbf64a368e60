/** How an event's fields are laid out in its row, so that each hook's name can be a link. */

import type { Notice, TurnEnded } from "../../protocol";
import { type Named, shownMessage, speakersIn } from "../../shared/hookNames";
import type { EventItem } from "../state/reducer";

interface EventLayout {
  icon: string;
  tone: Notice["severity"] | "quiet" | "continue";
  hooks?: (Named & { hookId: string })[];
  headline?: string;
  aside?: string;
  text?: string;
}

const ENDINGS: Record<TurnEnded["reason"], EventLayout> = {
  done: { icon: "check", tone: "quiet", headline: "Done" },
  cancelled: { icon: "stop-circle", tone: "quiet", headline: "Stopped" },
  blocked: { icon: "circle-slash", tone: "quiet", headline: "The turn was blocked" },
  stopLimit: { icon: "warning", tone: "warning", headline: "Ended at the limit for stop hooks" },
  lengthLimit: { icon: "warning", tone: "warning", headline: "Ended at the output limit" },
  stepLimit: { icon: "warning", tone: "warning", headline: "Ended at the step limit" },
  costLimit: { icon: "warning", tone: "warning", headline: "Ended at the cost limit" },
  error: { icon: "error", tone: "error", headline: "The turn failed" },
};

const CUT_SHORT: EventLayout = { icon: "debug-disconnect", tone: "warning" };
const FIRST_SENTENCE = /^.{1,200}?(?:\.(?= )|(?=\n)|$)/;

export function layoutOf(event: EventItem): EventLayout {
  const by = "hook" in event ? { hooks: [event], aside: event.event } : {};
  switch (event.type) {
    case "hookBlocked":
      return {
        ...by,
        icon: "circle-slash",
        tone: "error",
        headline: event._failure ? `blocked, because ${event._failure}` : "blocked",
        text: event.reason,
      };
    case "contextInjected":
      return {
        ...by,
        icon: "diff-added",
        tone: "info",
        headline: "added context",
        text: event.text,
      };
    case "hookRewrote":
      return { ...by, icon: "edit", tone: "warning", headline: event.summary };
    case "stopContinued": {
      const aside = `${event.count} of ${event.limit}`;
      const headline = "sent the agent back";
      return {
        ...by,
        icon: "debug-restart",
        tone: "continue",
        headline,
        aside,
        text: event.reason,
      };
    }
    case "hookMessage": {
      const hooks = speakersIn(event.hooks);
      const heading = { hooks, headline: hooks.length === 1 ? "says" : "say" };
      const tone = knownSeverity(event.severity);
      const text = shownMessage(event.message, event.hooks);
      return { ...heading, icon: "comment", tone, aside: event.event, text };
    }
    case "notice": {
      const severity = knownSeverity(event.severity);
      return {
        icon: severity,
        tone: severity === "info" ? "quiet" : severity,
        text: event.message,
      };
    }
    case "lengthContinued": {
      const headline = `Continued after the output limit (${event.count})`;
      return { icon: "debug-continue", tone: "quiet", headline };
    }
    case "turnEnded":
      return endingLayout(event);
  }
}

/** An error, or a stop that was not the user's, leads with its cause. */
function endingLayout({ reason, message }: TurnEnded): EventLayout {
  const usual = ENDINGS[reason] ?? ENDINGS.error;
  if (!message || (usual !== ENDINGS.error && reason !== "cancelled"))
    return { ...usual, text: message };
  const [cause = ""] = FIRST_SENTENCE.exec(message) ?? [];
  const look = reason === "cancelled" ? CUT_SHORT : usual;
  return { ...look, headline: cause, text: message.slice(cause.length).trim() };
}

function knownSeverity(severity: string): Notice["severity"] {
  return severity === "warning" || severity === "error" ? severity : "info";
}
