/** The words and the look for something that a hook did, or that happened to the turn. */

import type { Notice, TurnEnded } from "../../protocol";
import type { NoteItem } from "../state/reducer";

interface Note {
  icon: string;
  tone: Notice["severity"] | "quiet" | "onward";
  who?: { name: string; hookId: string }[];
  what?: string;
  aside?: string;
  text?: string;
}

const ENDINGS: Record<TurnEnded["reason"], Note> = {
  done: { icon: "check", tone: "quiet", what: "Done" },
  cancelled: { icon: "stop-circle", tone: "quiet", what: "Stopped" },
  blocked: { icon: "circle-slash", tone: "quiet", what: "The turn was blocked" },
  stopLimit: { icon: "warning", tone: "warning", what: "Ended at the limit for stop hooks" },
  lengthLimit: { icon: "warning", tone: "warning", what: "Ended at the output limit" },
  stepLimit: { icon: "warning", tone: "warning", what: "Ended at the step limit" },
  error: { icon: "error", tone: "error", what: "The turn failed" },
};

export function noteFor(event: NoteItem): Note {
  const by =
    "hook" in event
      ? { who: [{ name: event.hook, hookId: event.hookId }], aside: event.event }
      : {};
  switch (event.type) {
    case "hookBlocked":
      return { ...by, icon: "circle-slash", tone: "error", what: "blocked", text: event.reason };
    case "contextInjected":
      return { ...by, icon: "diff-added", tone: "info", what: "added context", text: event.text };
    case "hookRewrote":
      return { ...by, icon: "edit", tone: "warning", what: event.summary };
    case "stopContinued": {
      const aside = `${event.count} of ${event.limit}`;
      const what = "sent the agent back";
      return { ...by, icon: "debug-restart", tone: "onward", what, aside, text: event.reason };
    }
    case "hookMessage": {
      const who = event.hooks.filter(({ message }) => message || event.hooks.length === 1);
      const speaker = { who, what: who.length === 1 ? "says" : "say" };
      const tone = known(event.severity);
      return { ...speaker, icon: "comment", tone, aside: event.event, text: event.message };
    }
    case "notice": {
      const severity = known(event.severity);
      return {
        icon: severity,
        tone: severity === "info" ? "quiet" : severity,
        text: event.message,
      };
    }
    case "lengthContinued": {
      const what = `Continued after the output limit (${event.count})`;
      return { icon: "debug-continue", tone: "quiet", what };
    }
    case "turnEnded":
      return { ...(ENDINGS[event.reason] ?? ENDINGS.error), text: event.message };
  }
}

function known(severity: string): Notice["severity"] {
  return severity === "warning" || severity === "error" ? severity : "info";
}
