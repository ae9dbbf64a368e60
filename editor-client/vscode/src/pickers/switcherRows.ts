import type { FoundSession } from "../protocol";
import { CHAT_STATES } from "../shared/chatStates";
import type { ChatSummary } from "../shared/messages";

/** A chat in the switcher: one that the window has open, one that is stored, or both. */
export type ChatRow = Partial<ChatSummary> & Partial<FoundSession>;

/**
 * Returns the switcher's rows. With no query, the chats that need the user come first, and the
 * current chat is never first, so that Enter switches. With one, the server's order holds.
 */
export function switcherRows(
  open: ChatSummary[],
  stored: FoundSession[],
  { query, currentId }: { query: string; currentId: string },
): ChatRow[] {
  const bySession = new Map(open.map((chat) => [chat.sessionId, chat]));
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = ({ draft = "" }: ChatSummary) =>
    words.every((word) => draft.toLowerCase().includes(word));
  const rows: ChatRow[] = [
    ...open.filter((chat) => !chat.sessionId && (chat.state ?? chat.draft) && hasWords(chat)),
    ...stored.map((session) => ({ ...bySession.get(session.sessionId), ...session })),
  ];
  if (words.length > 0) return rows;

  const states = Object.keys(CHAT_STATES);
  const rank = ({ state, draft }: ChatRow) =>
    state ? states.indexOf(state) : states.length + (draft ? 0 : 1);
  const current = rows.filter(({ id }) => id === currentId);
  const others = rows.filter(({ id }) => id !== currentId).sort((a, b) => rank(a) - rank(b));
  return others.toSpliced(1, 0, ...current);
}
