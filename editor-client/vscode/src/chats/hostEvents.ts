/** The events that the host adds to a chat, where the server can send none. */

import type { ChatEvent, ServerEvent } from "../shared/messages";

const SERVER_DIED = "The server stopped unexpectedly. The chat is saved.";
const RUNS_ELSEWHERE = "This turn is still running in another window.";

/** Returns a `turnEnded` for each turn that a server which has died will never end. */
export function endsAfterDeath(openTurns: Iterable<string>): ChatEvent[] {
  return [...openTurns].map((turnId) => failedTurn(turnId, SERVER_DIED));
}

/**
 * Returns a `turnEnded` for each stored turn that has none. No event of another process comes here,
 * so such a turn would seem to run for ever.
 */
export function endsOfTurnsElsewhere(events: ServerEvent[]): ChatEvent[] {
  const open = new Set<string | undefined>();
  for (const { type, turnId } of events) {
    if (type === "turnStarted") open.add(turnId);
    if (type === "turnEnded") open.delete(turnId);
  }
  return [...open].map((turnId) => failedTurn(turnId, RUNS_ELSEWHERE));
}

export function errorNotice(text: string): ChatEvent {
  const severity = "error";
  return { type: "notice", severity, message: text, _summary: { severity, text } };
}

function failedTurn(turnId: string | undefined, text: string): ChatEvent {
  const _summary = { severity: "error", text } as const;
  return { type: "turnEnded", turnId, reason: "error", message: text, _summary };
}
