/** What a screen reader is told of an event, so that nothing is said twice. */

import type { ChatEvent } from "../../shared/messages";
import { noteFor } from "../log/eventLayout";
import type { NoteItem, Turn } from "./reducer";
import { endingOf, toolsIn } from "./selectors";

const MAX_CHARS = 1000;

/** `turns` already holds the event. */
export function newsOf(event: ChatEvent, turns: Turn[]): string | undefined {
  const turn = () => turns.findLast(({ turnId }) => turnId === event.turnId);
  switch (event.type) {
    case "turnStarted":
      return "Working";
    case "toolCall":
      return event.parentCallId ? undefined : event.title;
    case "questionAsked":
      return newsOfQuestion(event);
    case "toolResult": {
      if (event.status !== "denied") return undefined;
      const tool = toolsIn(turn()?.items ?? []).findLast(
        ({ call }) => call.callId === event.callId,
      );
      return tool && `Denied: ${tool.call.title}`;
    }
    case "turnEnded": {
      // A prompt that steered has become part of a turn that goes on.
      const ended = turn();
      return ended && newsOfEnd(ended);
    }
    case "hookBlocked":
    case "contextInjected":
    case "stopContinued":
    case "hookMessage":
    case "hookRewrote":
    case "notice":
      return wordsOf(event);
    default:
      return undefined;
  }
}

export function newsOfQuestion({ title }: { title: string }): string {
  return `Question: ${title}`;
}

function newsOfEnd(turn: Turn): string {
  const ending = endingOf(turn);
  if (ending) return wordsOf(ending);
  const last = turn.items.findLast(({ type }) => type === "text" || type === "tool");
  return last?.type === "text" ? `Done. ${last.text.slice(0, MAX_CHARS)}` : "Done";
}

function wordsOf(item: NoteItem): string {
  const { who = [], what, text } = noteFor(item);
  const headline = [...who.map(({ name }) => name), what].join(" ");
  return [headline, text].filter(Boolean).join(": ").slice(0, MAX_CHARS);
}
