/** Undoing turns, and taking an undo back. */

import * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import type { Request } from "../server/requests";
import type { Content } from "../shared/messages";
import { describeUndo } from "./undoPreview";

const chatsInUse = new WeakSet<Chat>();

/** Undoes this turn and the later ones if the user confirms, and then returns its prompt. */
export function undo(request: Request, chat: Chat, turnId: string): Promise<Content | undefined> {
  return unlessInUse(chat, async () => {
    const params = { sessionId: chat.sessionId!, turnId };
    const preview = await request("agent/_previewUndo", params);
    const detail = describeUndo(preview, (path) => vscode.workspace.asRelativePath(path));
    const options = { modal: true, detail };
    if (!(await vscode.window.showWarningMessage("Undo this turn?", options, "Undo"))) return;
    await request("agent/undo", params);
    return chat.promptOf(turnId);
  });
}

/** Takes back the last undo. Returns the prompt that it gave back, if that is in the chat again. */
export function redo(chat: Chat): Promise<Content | undefined> {
  return unlessInUse(chat, async () => {
    const lastUndo = () => chat.events.findLast((event) => event.type === "undone");
    const undone = lastUndo();
    if (!undone?.canRedo) throw new Error("This chat has no undo to take back.");
    if (chat.isBusy) throw new Error("Stop the running turn first, or wait until it ends.");
    await chat.redo();
    return lastUndo() === undone ? undefined : chat.promptOf(undone.fromTurnId);
  });
}

/** Drops a request that comes during another, as the second click of a double click does. */
async function unlessInUse<Result>(chat: Chat, work: () => Promise<Result>) {
  if (chatsInUse.has(chat)) return undefined;
  chatsInUse.add(chat);
  try {
    return await work();
  } finally {
    chatsInUse.delete(chat);
  }
}
