import * as vscode from "vscode";
import type { BackgroundJobs } from "../chats/backgroundJobs";
import type { Chat } from "../chats/chat";
import type { ChatManager } from "../chats/chatManager";
import { summariesOf } from "../chats/summaries";
import type { ActiveFileOffer } from "../editor/activeFileOffer";
import type { QuestionQueue } from "../questions/questionQueue";
import type { Server } from "../server/server";
import type { ServerState, ViewState } from "../shared/messages";
import type { Tour } from "../tour/tour";

interface Dependencies {
  server: Server;
  chats: ChatManager;
  questions: QuestionQueue;
  activeFile: ActiveFileOffer;
  tour: Tour;
  jobs: BackgroundJobs;
}

/** Returns what a view draws beside this chat's events. */
export function viewStateOf(chat: Chat, deps: Dependencies): ViewState {
  const { server, chats, questions, activeFile, tour, jobs } = deps;
  const others = summariesOf(chats, questions.waiting).filter(({ id }) => id !== chat.id);
  return {
    chatId: chat.id,
    title: chat.title,
    otherChats: others.filter(({ state }) => state),
    jobs: jobs.running.map((job) => ({ ...job, isOfOtherChat: job.sessionId !== chat.sessionId })),
    server: serverStateOf(chat, server.state),
    root: vscode.workspace.workspaceFolders?.[0]?.uri.toString() ?? "",
    isLoading: chat.loaded === "no",
    isTour: chat.id === tour.chatId,
    sending: chat.sending,
    choice: chat.choice.shown,
    cost: chat.cost,
    silentMs: Date.now() - chat.lastEventAt,
    setupChangedAt: Math.max(server.keysChangedAt, chat.modelChosenAt),
    ...activeFile.state,
    projectQuestions: questions.waiting.filter(({ sessionId }) => !sessionId),
  };
}

/** Returns the server's state with this chat's own status, once that is known. */
export function serverStateOf({ status }: Chat, server: ServerState): ServerState {
  return server.phase === "running" && status ? { ...server, status } : server;
}
