/** The list of this project's chats: search, open, rename, export and delete. */

import * as vscode from "vscode";
import type { SessionSummary } from "../protocol";
import type { Request } from "../server/requests";
import { asLabel, revealHidden } from "../shared/plainText";
import type { ChatManager } from "./chatManager";

const RENAME = { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Rename" };
const EXPORT = { iconPath: new vscode.ThemeIcon("markdown"), tooltip: "Export as Markdown" };
const DELETE = { iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete" };
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

interface Picked {
  session: SessionSummary;
  button?: vscode.QuickInputButton;
}

/** Shows the list until the user opens a chat, exports one or closes the list. */
export async function browseHistory(request: Request, chats: ChatManager): Promise<void> {
  for (;;) {
    const picked = await pick(await allSessions(request));
    if (!picked) return;
    const { session, button } = picked;
    if (button === RENAME) await rename(request, session);
    else if (button === DELETE) await remove(request, session, chats);
    else if (button === EXPORT) return exportAsMarkdown(request, session);
    else return chats.open(session.sessionId);
  }
}

async function allSessions(request: Request): Promise<SessionSummary[]> {
  const sessions: SessionSummary[] = [];
  let cursor: string | undefined;
  do {
    const page = await request("agent/listSessions", { cursor });
    sessions.push(...page.sessions);
    cursor = page.nextCursor;
  } while (cursor);
  return sessions;
}

function pick(sessions: SessionSummary[]): Promise<Picked | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & Picked>();
  picker.title = "Earlier Chats";
  picker.placeholder = sessions.length ? "Search by title" : "This project has no chats yet.";
  picker.items = sessions.map((session) => ({
    label: asLabel(session.title),
    description: WHEN.format(new Date(session.updatedAt)),
    buttons: [RENAME, EXPORT, DELETE],
    session,
  }));
  let picked: Picked | undefined;
  const closeWith = (choice?: Picked) => {
    // The list does not close at once, and a key that comes meanwhile must not undo the choice.
    picked ??= choice;
    picker.hide();
  };
  picker.onDidAccept(() => closeWith(picker.selectedItems[0]));
  picker.onDidTriggerItemButton(({ item, button }) => closeWith({ ...item, button }));
  return new Promise((resolve) => {
    picker.onDidHide(() => {
      picker.dispose();
      resolve(picked);
    });
    picker.show();
  });
}

async function rename(request: Request, { sessionId, title: value }: SessionSummary) {
  const title = (await vscode.window.showInputBox({ title: "Rename Chat", value }))?.trim();
  if (title) await request("agent/_renameSession", { sessionId, title });
}

async function remove(request: Request, { sessionId, title }: SessionSummary, chats: ChatManager) {
  const options = { modal: true, detail: `“${revealHidden(title)}” cannot be brought back.` };
  if (!(await vscode.window.showWarningMessage("Delete this chat?", options, "Delete"))) return;
  await request("agent/_deleteSession", { sessionId });
  if (chats.current.sessionId === sessionId) chats.startNew();
}

async function exportAsMarkdown(request: Request, { sessionId }: SessionSummary) {
  const { text: content } = await request("agent/_exportSession", { sessionId });
  const document = await vscode.workspace.openTextDocument({ language: "markdown", content });
  await vscode.window.showTextDocument(document);
}
