/** How a chat and its state are named, in the header, the switcher and notifications. */

import type { ChatState } from "./messages";
import { revealHidden } from "./plainText";

const SHORT_TITLE = /^.{0,32}/su;

/** The most urgent comes first. */
export const CHAT_STATES: Record<ChatState, { icon: string; label: string }> = {
  waiting: { icon: "question", label: "Waiting for an answer" },
  failed: { icon: "error", label: "Ended early, unread" },
  interrupted: { icon: "debug-disconnect", label: "Cut short" },
  finished: { icon: "circle-filled", label: "Finished, unread" },
  running: { icon: "loading", label: "Running" },
};

export function chatTitle(title?: string): string {
  return title ?? "New chat";
}

/** Returns the start of a title, for a tab or for the start of another line. */
export function shortTitle(title?: string): string {
  const whole = revealHidden(chatTitle(title));
  const start = SHORT_TITLE.exec(whole)![0];
  return start === whole ? whole : `${start.trimEnd()}…`;
}

/** Returns a line that first names its chat, if the chat's title is given. */
export function inChat(title: string | undefined, line: string): string {
  return title === undefined ? line : `In “${shortTitle(title)}”: ${line}`;
}
