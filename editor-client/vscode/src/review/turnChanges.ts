/** What the user can do about a turn's changes: compare, keep, revert and reapply. */

import { existsSync } from "node:fs";
import { posix } from "node:path";
import * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import { createVirtualDocument } from "../editor/virtualDocuments";
import { showToast } from "../notifications/toast";
import type { Request } from "../server/requests";
import { asLabel } from "../shared/plainText";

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

/** Marks the turn's changes to these files as kept. */
export async function keep(
  request: Request,
  chat: Chat,
  { turnId, uris }: { turnId: string; uris: string[] },
) {
  await request("agent/_keepFiles", { sessionId: chat.sessionId!, turnId, uris });
}

/** Takes the turn's change out of the file, or puts it in again. Says why, if the server did not. */
export async function restore(
  request: Request,
  method: "agent/_revertFile" | "agent/_reapplyFile",
  chat: Chat,
  { turnId, uri }: ChangedFile,
) {
  const params = { sessionId: chat.sessionId!, turnId, uri };
  const { restored, skipped, notes } = await request(method, params);
  const reasons = skipped.map(({ path, reason }) => {
    const state = restored.includes(path) ? "restored only in part" : "left as it is";
    return `${vscode.workspace.asRelativePath(path)} was ${state}: ${reason}.`;
  });
  const message = asLabel([...reasons, ...notes].join(" "));
  if (message) showToast({ severity: skipped.length > 0 ? "warning" : "info", message });
}
