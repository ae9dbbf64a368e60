import type { ApproveParams } from "../protocol";
import type { ChatSummary } from "../shared/messages";
import type { ChatManager } from "./chatManager";

const DRAFT_CHARS = 200;

/** Returns each of the window's chats with its state, the last used first. */
export function summariesOf(chats: ChatManager, questions: ApproveParams[]): ChatSummary[] {
  return chats.all.map((chat) => {
    const { id, sessionId, title, isBusy, unread } = chat;
    const isWaiting = questions.some((question) => question.sessionId === sessionId);
    const state = isWaiting ? "waiting" : isBusy ? "running" : unread;
    const { text } = chats.draftOf(chat);
    const draft = chats.hasDraft(chat) ? text.slice(0, DRAFT_CHARS) || "attachments" : undefined;
    return { id, sessionId, title, state, draft };
  });
}
