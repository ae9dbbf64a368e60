/** What the user can do with a chat from the switcher: open, rename, export and delete it. */

import * as vscode from "vscode";
import type { BackgroundJobs } from "../chats/backgroundJobs";
import type { ChatManager } from "../chats/chatManager";
import type { Request } from "../server/requests";
import { chatTitle } from "../shared/chatStates";
import type { ChatSummary } from "../shared/messages";
import { revealHidden } from "../shared/plainText";
import type { ChatView } from "../views/chatView";
import type { ChatViews } from "../views/chatViews";
import { withEscapeToChat } from "../views/escape";
import { pickChat } from "./switcher";
import type { ChatRow } from "./switcherRows";

interface Dependencies {
  request: Request;
  chats: ChatManager;
  views: ChatViews;
  jobs: BackgroundJobs;
  summaries: () => ChatSummary[];
}

/** Shows the switcher until the user opens a chat in `view`, exports one or closes the list. */
export async function switchChat(view: ChatView, deps: Dependencies): Promise<void> {
  const { request, chats, views, summaries } = deps;
  const isFromChat = views.focused !== undefined;
  for (;;) {
    const picked = await withEscapeToChat(isFromChat, () =>
      pickChat(request, summaries, view.chat.id),
    );
    if (!picked) return;
    const { row, action } = picked;
    const { id, sessionId, title } = row;
    const chat = () => chats.withId(id) ?? chats.create({ sessionId, title });
    if (action === "open") return views.show(chat(), view).focus();
    if (action === "openInTab") return views.openInTab(chat());
    if (action === "export") return exportAsMarkdown(request, sessionId!);
    await (action === "rename" ? rename(row, deps) : remove(row, deps));
  }
}

async function rename({ id, sessionId, title: value }: ChatRow, { request, chats }: Dependencies) {
  const title = (await vscode.window.showInputBox({ title: "Rename Chat", value }))?.trim();
  if (!title) return;
  await request("agent/_renameSession", { sessionId: sessionId!, title });
  await chats.withId(id)?.refreshStatus();
}

async function remove({ id, sessionId, title }: ChatRow, deps: Dependencies) {
  const { request, chats, views, jobs } = deps;
  const chat = chats.withId(id);
  const running = chat?.isBusy ? " Its running turn will be stopped." : "";
  const hasJobs = jobs.running.some((job) => job.sessionId === sessionId);
  const background = hasJobs ? " Its background commands will be stopped." : "";
  const detail = `“${revealHidden(chatTitle(title))}” cannot be brought back.${running}${background} Its changes to files stay.`;
  const options = { modal: true, detail };
  if (!(await vscode.window.showWarningMessage("Delete this chat?", options, "Delete"))) return;
  if (sessionId) await request("agent/_deleteSession", { sessionId });
  if (chat) views.remove(chat);
  if (hasJobs) await jobs.refresh();
}

async function exportAsMarkdown(request: Request, sessionId: string) {
  const { text: content } = await request("agent/_exportSession", { sessionId });
  const document = await vscode.workspace.openTextDocument({ language: "markdown", content });
  await vscode.window.showTextDocument(document);
}
