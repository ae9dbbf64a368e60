/** The table of commands. Each is registered as `agent-ls.NAME`. */

import * as vscode from "vscode";
import type { BackgroundJobs } from "./chats/backgroundJobs";
import type { Chat } from "./chats/chat";
import type { ChatManager } from "./chats/chatManager";
import { showLastRequest } from "./chats/lastRequest";
import { summariesOf } from "./chats/summaries";
import { attachmentsAt } from "./editor/attachments";
import {
  type CodeRange,
  codeRangeOf,
  explainPrompt,
  fixPrompt,
  mention,
} from "./editor/codeActions";
import { openLocation } from "./editor/navigation";
import type { Row } from "./hooks/hookRows";
import { newHook } from "./hooks/newHook";
import { offerUvInstall } from "./install/setup";
import { logIn, logOut } from "./mcp/logins";
import { showToast, withErrorToast } from "./notifications/toast";
import { pickEffort, pickMode } from "./pickers/modeAndEffort";
import { pickModel } from "./pickers/modelPicker";
import { switchChat } from "./pickers/switcherActions";
import type { ApproveParams, Status } from "./protocol";
import type { QuestionQueue } from "./questions/questionQueue";
import type { TypingTracker } from "./questions/typingTracker";
import { activeDiff } from "./review/proposedEdit";
import { redo } from "./review/undo";
import { askForKey } from "./server/apiKeys";
import { runDoctor } from "./server/doctor";
import type { Server } from "./server/server";
import { MASKING_IS_ON } from "./shared/masking";
import type { Action, Content, ChatOptions } from "./shared/messages";
import type { Tour } from "./tour/tour";
import type { ChatView } from "./views/chatView";
import type { ChatViews } from "./views/chatViews";
import { serverStateOf } from "./views/viewState";

type Command = (...args: never[]) => unknown;

/** A button in a chat passes its view. A menu, a key and the palette pass none. */
interface From {
  view?: ChatView;
}

interface Dependencies {
  server: Server;
  chats: ChatManager;
  views: ChatViews;
  questions: QuestionQueue;
  typing: TypingTracker;
  log: vscode.OutputChannel;
  secrets: vscode.SecretStorage;
  tour: Tour;
  jobs: BackgroundJobs;
}

/** Registers every command. A command's error becomes a toast. */
export function registerCommands(deps: Dependencies): vscode.Disposable[] {
  return Object.entries<Command>(commandsOf(deps)).map(([name, run]) =>
    vscode.commands.registerCommand(`agent-ls.${name}`, (...args: never[]) =>
      withErrorToast(() => run(...args)),
    ),
  );
}

/** Returns an action for a row of the Hooks view, which runs a command of the server's. */
function onHook(command: string) {
  return ({ hook }: Row) => vscode.commands.executeCommand(command, hook?.hookId);
}

function commandsOf(deps: Dependencies) {
  const { server, chats, views, questions, typing, log, secrets, tour, jobs } = deps;
  const { request } = server;
  const viewOf = (from?: From) => from?.view ?? views.active;
  const summaries = () => summariesOf(chats, questions.waiting);

  function statusOf(chat: Chat): Status | undefined {
    const state = serverStateOf(chat, server.state);
    return state.phase === "running" ? state.status : undefined;
  }

  function inUse(chat: Chat): ChatOptions {
    const status = statusOf(chat);
    const { model = status?.model, mode = status?.mode } = chat.choice.shown;
    return { model, mode };
  }

  async function compose(content: Content): Promise<void> {
    const view = views.active;
    views.compose(view.chat, content);
    await view.focus();
  }

  async function send(content: Content): Promise<void> {
    const view = views.active;
    await Promise.all([view.reveal(), view.chat.send(content)]);
  }

  async function choose<Choice>(
    view: ChatView,
    pick: (chat: Chat) => Promise<Choice | undefined>,
    apply: (chat: Chat, choice: Choice) => unknown,
  ): Promise<void> {
    const { chat, hasFocus } = view;
    const choice = await pick(chat);
    // Another quick pick may have taken this one's place, and needs the focus.
    if (choice === undefined) return;
    await Promise.all([apply(chat, choice), hasFocus && view.focus()]);
  }

  /** Asks for a key, and then gives the focus back to the view that had it. */
  async function setKey(focused?: ChatView, provider?: string): Promise<void> {
    const message = await askForKey(secrets, provider);
    if (!message) return;
    await Promise.all([focused?.focus(), server.refresh()]);
    showToast({ severity: "info", message });
  }

  /** The title bar passes its diff. A key passes none, and works only in the active one. */
  async function answerEdit(optionId: string, diff = activeDiff()): Promise<void> {
    const question = questions.withDiff(diff);
    if (!question) throw new Error("This edit no longer waits for an answer.");
    await question.answerInDiff(optionId);
  }

  async function reviewTrust(): Promise<void> {
    const asked = questions.waiting.find(({ sessionId }) => !sessionId);
    const view = views.active;
    if (asked) return view.focusOn(asked.questionId);
    await view.focusOn();
    // The question then waits for a pause, by when the focus has arrived in the chat.
    typing.recordInput();
    await request("agent/_reviewTrust", {});
    await server.refresh();
  }

  async function turnOnMasking(from?: From): Promise<void> {
    await request("agent/_turnOnMasking", {});
    await server.refresh();
    // The welcome screen says so itself.
    if (!from?.view) showToast({ severity: "info", message: MASKING_IS_ON });
  }

  return {
    answerQuestion: () => questions.next(views.active.chat.sessionId)?.show(),
    async answerFromNotification(questionId: string) {
      // The click has put the focus in the notifications, where it would return after the answer.
      await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
      await questions.withId(questionId)?.show();
    },
    // The keys have a command of their own, or the title bar would draw them under its buttons.
    answerEdit,
    allowEdit: (diff?: vscode.Uri) => answerEdit("allow", diff),
    denyEdit: (diff?: vscode.Uri) => answerEdit("deny", diff),
    focusChat() {
      const view = views.active;
      const isHere = ({ sessionId }: ApproveParams) =>
        !sessionId || sessionId === view.chat.sessionId;
      return view.focusOn(questions.waiting.find(isHere)?.questionId);
    },
    returnToChat: () => views.active.focus(),
    newChat: () => views.show(chats.create()).focus(),
    async openChat({ view = views.sidebar }: From = {}) {
      await view.reveal();
      await switchChat(view, { request, chats, views, jobs, summaries });
    },
    openInTab: () => views.openInTab(views.sidebar.chat),
    stop: (from?: From) => viewOf(from).chat.stop(),
    async redo(from?: From) {
      const { chat } = viewOf(from);
      const content = await redo(chat);
      if (content) views.takeBack(chat, content);
    },
    chooseModel(from?: From) {
      const { focused } = views;
      return choose(
        viewOf(from),
        (chat) => pickModel(request, inUse(chat).model, () => setKey(focused)),
        (chat, model) => chat.chooseModel(model),
      );
    },
    chooseEffort: (from?: From) =>
      choose(
        viewOf(from),
        (chat) => pickEffort(chat.choice.shown.effort, statusOf(chat)?.effort),
        (chat, effort) => chat.chooseEffort(effort),
      ),
    chooseMode: (from?: From) =>
      choose(
        viewOf(from),
        (chat) => pickMode(inUse(chat).mode, statusOf(chat)?.modes),
        (chat, mode) => chat.chooseMode(mode),
      ),
    setKey: (known?: { provider?: string }) => setKey(views.focused, known?.provider),
    reviewTrust,
    turnOnMasking,
    showLastRequest: (from?: From) => showLastRequest(request, viewOf(from).chat.sessionId),
    mcpLogin: () => logIn(request),
    mcpLogout: () => logOut(request),
    doctor: () => runDoctor(request),
    testModel: () =>
      runDoctor(request, { isLive: true, model: views.active.chat.choice.shown.model }),
    startTour: () => tour.start(),
    newHook: () => newHook(request),
    openHookFile: (path: string, line: number) => openLocation(vscode.Uri.file(path), line),
    testHook: onHook("agent-ls._testHook"),
    showHookRuns: onHook("agent-ls._showRuns"),
    tryHookOnPastCalls: onHook("agent-ls._tryOnPastCalls"),
    dismissVanishedGuards: () => vscode.commands.executeCommand("agent-ls._dismissVanishedGuards"),
    showLog: () => log.show(),
    addToChat: (code?: CodeRange) => compose(mention(codeRangeOf(code))),
    addFileToChat: (clicked: vscode.Uri, selected = [clicked]) => compose(attachmentsAt(selected)),
    explain: (code?: CodeRange) => send(explainPrompt(codeRangeOf(code))),
    fix: (code?: CodeRange) => send(fixPrompt(codeRangeOf(code))),
    tryAgain: () => server.ensureStarted(),
    installUv: () => offerUvInstall().then(() => server.ensureStarted()),
    openFolder: () => vscode.commands.executeCommand("vscode.openFolder"),
    trustWorkspace: () => vscode.commands.executeCommand("workbench.trust.manage"),
  } satisfies Record<Action, Command> & Record<string, Command>;
}
