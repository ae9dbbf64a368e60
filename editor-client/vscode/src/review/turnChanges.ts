/** What the user can do about a turn's changes: compare, revert and undo. */

import { existsSync } from "node:fs";
import { posix } from "node:path";
import * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import { createVirtualDocument } from "../editor/virtualDocuments";
import type { Request } from "../server/requests";
import type { Content } from "../shared/messages";

interface ChangedFile {
  turnId: string;
  uri: string;
}

/** Opens a diff of the file before the turn against the file as it is. */
export async function compare(request: Request, chat: Chat, { turnId, uri }: ChangedFile) {
  const { text } = await request("agent/_original", { sessionId: chat.sessionId!, turnId, uri });
  const file = vscode.Uri.parse(uri);
  // With the real file on the right, the diff editor offers to revert each hunk.
  const now = existsSync(file.fsPath) ? file : createVirtualDocument(file.path);
  const title = `${posix.basename(file.path)} (Before the Turn ↔ Now)`;
  await vscode.commands.executeCommand(
    "vscode.diff",
    createVirtualDocument(file.path, text),
    now,
    title,
  );
}

/** Puts the file back to before the turn. Throws if it has changed since. */
export async function revert(request: Request, chat: Chat, { turnId, uri }: ChangedFile) {
  const params = { sessionId: chat.sessionId!, turnId, uri };
  const [conflict] = (await request("agent/_revertFile", params)).conflicts;
  if (conflict) {
    const name = vscode.workspace.asRelativePath(conflict);
    throw new Error(`${name} has changed since, and was left as it is. Revert hunks in its diff.`);
  }
  chat.markReviewed({ turnId, uri, verdict: "reverted" });
}

/** Undoes this turn and the later ones if the user confirms, and then returns its prompt. */
export async function undo(
  request: Request,
  chat: Chat,
  turnId: string,
): Promise<Content | undefined> {
  const detail =
    "It and all later turns leave the chat, and the files that they edited are put back. " +
    "What commands changed stays.";
  const options = { modal: true, detail };
  if (!(await vscode.window.showWarningMessage("Undo this turn?", options, "Undo"))) return;
  await request("agent/undo", { sessionId: chat.sessionId!, turnId });
  const start = chat.events.find((event) => event.turnId === turnId && "content" in event);
  return start && "content" in start ? start.content : undefined;
}
