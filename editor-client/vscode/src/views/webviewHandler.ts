import * as vscode from "vscode";
import type { BackgroundJobs } from "../chats/backgroundJobs";
import type { Chat } from "../chats/chat";
import type { ChatManager } from "../chats/chatManager";
import { completionsFor } from "../chats/prompts/completions";
import { withSelectedLines } from "../editor/activeFile";
import { attachmentsAt } from "../editor/attachments";
import { insertAtCursor, openAttachment, openReference } from "../editor/navigation";
import { makeRule } from "../hooks/makeRule";
import { openHook } from "../hooks/openHook";
import { showDetails } from "../questions/details";
import type { QuestionQueue } from "../questions/questionQueue";
import type { TypingTracker } from "../questions/typingTracker";
import { compare, keep, restore } from "../review/turnChanges";
import { undo } from "../review/undo";
import type { Server } from "../server/server";
import { contentOf, draftOf, viewCommandIn } from "../shared/draft";
import type { Content, FromChat } from "../shared/messages";
import type { ChatView } from "./chatView";
import type { ChatViews } from "./chatViews";

interface Dependencies {
  server: Server;
  chats: ChatManager;
  views: ChatViews;
  questions: QuestionQueue;
  typing: TypingTracker;
  jobs: BackgroundJobs;
}

/** Does what the user asked for in a chat's webview. */
export async function handleWebviewMessage(
  message: FromChat,
  view: ChatView,
  deps: Dependencies,
): Promise<void> {
  const { server, chats, views, questions, typing, jobs } = deps;
  const { request } = server;
  // The view may have been given another chat while this message was on its way.
  const chat = chats.withId(message.chatId) ?? view.chat;
  switch (message.type) {
    case "ready":
      if (message.oldDraft) views.compose(chat, contentOf(message.oldDraft));
      return server.ensureStarted();
    case "draft":
      return chats.setDraft(chat, message.change);
    case "input":
      return typing.recordInput();
    case "prompt": {
      const content = withSelectedLines(message.content);
      if (viewCommandIn(content) && (await runViewCommand(content, chat, view, deps))) return;
      return chat.send(content, message.steer);
    }
    case "sendAgain": {
      const content = chat.promptOf(message.turnId)!;
      // A blocked prompt has also returned to the draft.
      views.takeBack(chat, content);
      return chat.send(content);
    }
    case "action":
      return vscode.commands.executeCommand(`agent-ls.${message.action}`, { view });
    case "setKey":
      return vscode.commands.executeCommand("agent-ls.setKey", message);
    case "showChat": {
      const other = chats.withId(message.id);
      return other && views.show(other, view).focus();
    }
    case "attachUris":
      return views.compose(chat, attachmentsAt(message.uris.map((uri) => vscode.Uri.parse(uri))));
    case "chooseMode":
      return chat.chooseMode(message.mode);
    case "complete": {
      const { word } = message;
      // Otherwise each key would try to start a server that cannot start.
      const items = server.state.phase === "failed" ? [] : await completionsFor(word, request);
      return view.post({ type: "completions", word, items });
    }
    case "answer":
      return questions.withId(message.questionId)?.settle(message.answer);
    case "showProposedEdit":
      return questions.withId(message.questionId)?.showDiff({ preserveFocus: false });
    case "showDetails":
      return showDetails(message.diff);
    case "cancel":
      return chat.stop(message.turnId);
    case "stopJob":
      return jobs.stop(message);
    case "undo": {
      const content = await undo(request, chat, message.turnId);
      return content && views.compose(chat, content);
    }
    case "compare":
      return compare(request, chat, message);
    case "keep":
      return keep(request, chat, message);
    case "revert":
      return restore(request, "agent/_revertFile", chat, message);
    case "reapply":
      return restore(request, "agent/_reapplyFile", chat, message);
    case "resolveFiles": {
      // The webview asks again once the server has started.
      if (server.state.phase !== "running") return;
      const { names } = message;
      const { files } = await request("agent/_resolveFiles", { names });
      return view.post({ type: "filesResolved", names, found: files.map(({ name }) => name) });
    }
    case "openFile":
      return openReference(request, message.path, message.line);
    case "openAttachment":
      return openAttachment(message.file);
    case "makeRule": {
      const { sessionId } = chat;
      if (sessionId) await makeRule(request, { sessionId, callId: message.callId });
      return;
    }
    case "openHook":
      return openHook(request, message.hookId);
    case "showHookRun":
      return void (await request("agent/_showHookRun", message));
    case "copy":
      return vscode.env.clipboard.writeText(message.text);
    case "insert":
      return insertAtCursor(message.text);
  }
}

/**
 * Carries out `/help` or `/clear` in the view, with no turn, and returns whether it did. A command
 * of the user's own by that name goes to the server.
 */
async function runViewCommand(
  content: Content,
  chat: Chat,
  view: ChatView,
  { server, chats, views }: Dependencies,
): Promise<boolean> {
  const name = viewCommandIn(content);
  const { commands } = await server
    .request("agent/listCommands", {})
    .catch(() => ({ commands: [] }));
  if (commands.some((command) => command.name === name && command.kind !== "builtIn")) return false;
  if (name === "help") view.post({ type: "help", commands });
  const next = name === "clear" ? chats.create({ pending: chat.choice.shown }) : chat;
  if (next !== chat) views.show(next, view);
  views.compose(next, draftOf(content).attachments);
  return true;
}
