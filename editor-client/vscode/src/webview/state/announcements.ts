/** Chooses what a screen reader is told about each event. */

import type { ToolFinished } from "../../protocol";
import type { ChatEvent } from "../../shared/messages";
import { PLACES } from "./confinement";
import type { Turn } from "./reducer";
import { toolsIn } from "./selectors";

const MAX_CHARS = 1000;

/** One line for a screen reader. */
export interface Announcement {
  id: number;
  text: string;
}

/**
 * Returns the event's summary, or else the label of what the chat draws for it. `turns` already
 * holds the event.
 */
export function announcementFor(event: ChatEvent, turns: Turn[]): string | undefined {
  if (event.type === "turnEnded" && event._isRepeat) return "The turn ended";
  if (event._summary) return event._summary.text.slice(0, MAX_CHARS);
  const turn = () => turns.findLast(({ turnId }) => turnId === event.turnId);
  switch (event.type) {
    case "turnStarted":
      return "Working";
    case "toolCall":
      return event.parentCallId ? undefined : event.title;
    case "questionAsked":
      return questionAnnouncement(event);
    case "toolResult": {
      if (event.status !== "denied") return sandboxAnnouncement(event);
      const tool = toolsIn(turn()?.items ?? []).findLast(
        ({ call }) => call.callId === event.callId,
      );
      return tool && `Denied: ${tool.call.title}`;
    }
    case "turnEnded": {
      // A prompt that steered has become part of a turn that goes on.
      const ended = turn();
      return ended && replyAnnouncement(ended);
    }
    default:
      return undefined;
  }
}

export function questionAnnouncement({ title }: { title: string }): string {
  return `Question: ${title}`;
}

/** A command that ran inside and met no refusal is the usual case, and is not announced. */
function sandboxAnnouncement({ sandbox, refusals = [] }: ToolFinished): string | undefined {
  const sentences = sandbox === "outside" ? [PLACES.outside, ...refusals] : refusals;
  return sentences.join(" ").slice(0, MAX_CHARS) || undefined;
}

function replyAnnouncement({ items }: Turn): string {
  const last = items.findLast(({ type }) => type === "text" || type === "tool");
  return last?.type === "text" ? `Done. ${last.text.slice(0, MAX_CHARS)}` : "Done";
}
