/** The table of commands. Each is registered as `agent-ls.NAME`. */

import { statSync } from "node:fs";
import * as vscode from "vscode";
import type { ChatManager } from "./chats/chatManager";
import type { ChatView } from "./chats/chatView";
import { browseHistory } from "./chats/history";
import { pathBlock } from "./chats/mentions";
import { pickMode, pickModel } from "./chats/pickers";
import {
  type CodeRange,
  codeRangeOf,
  explainPrompt,
  fixPrompt,
  mention,
} from "./editor/codeActions";
import { newHook } from "./hooks/newHook";
import { openHook } from "./hooks/openHook";
import { offerUvInstall } from "./install/setup";
import { startTour } from "./install/tour";
import { withErrorToast } from "./notifications/toast";
import type { QuestionQueue } from "./questions/questionQueue";
import type { TypingTracker } from "./questions/typingTracker";
import { activeDiff } from "./review/proposedEdit";
import { redo } from "./review/undo";
import { askForKey } from "./server/apiKeys";
import { runDoctor } from "./server/doctor";
import type { Server } from "./server/server";
import type { Action, Content } from "./shared/messages";

type Command = (...args: never[]) => unknown;

interface Dependencies {
  server: Server;
  chats: ChatManager;
  view: ChatView;
  questions: QuestionQueue;
  typing: TypingTracker;
  log: vscode.OutputChannel;
  secrets: vscode.SecretStorage;
  bundledTour: string;
}

/** Registers every command. A command's error becomes a toast. */
export function registerCommands(deps: Dependencies): vscode.Disposable[] {
  return Object.entries<Command>(commandsOf(deps)).map(([name, run]) =>
    vscode.commands.registerCommand(`agent-ls.${name}`, (...args: never[]) =>
      withErrorToast(() => run(...args)),
    ),
  );
}

function commandsOf(deps: Dependencies) {
  const { server, chats, view, questions, typing, log, secrets, bundledTour } = deps;
  const { request } = server;
  const status = () => (server.state.phase === "running" ? server.state.status : undefined);
  const inUse = () => ({
    model: chats.current.choice.model ?? status()?.model,
    mode: chats.current.choice.mode ?? status()?.mode,
  });

  async function compose(content: Content): Promise<void> {
    view.post({ type: "compose", content });
    await view.focus();
  }

  async function send(content: Content): Promise<void> {
    await Promise.all([view.reveal(), chats.send(content)]);
  }

  async function choose<Choice>(
    pick: () => Promise<Choice | undefined>,
    apply: (choice: Choice) => unknown,
  ): Promise<void> {
    const isFromChat = view.hasFocus;
    const choice = await pick();
    // Another quick pick may have taken this one's place, and needs the focus.
    if (choice === undefined) return;
    await Promise.all([apply(choice), isFromChat && view.focus()]);
  }

  /** The title bar passes its diff. A key passes none, and works only in the active one. */
  async function answerEdit(optionId: string, diff = activeDiff()): Promise<void> {
    const question = questions.withDiff(diff);
    if (!question) throw new Error("This edit no longer waits for an answer.");
    await question.answerInDiff(optionId);
  }

  async function reviewTrust(): Promise<void> {
    const asked = questions.waiting.find(({ sessionId }) => !sessionId);
    if (asked) return view.focusOn(asked.questionId);
    await view.focusOn();
    // The question then waits for a pause, by when the focus has arrived in the chat.
    typing.recordInput();
    await request("agent/_reviewTrust", {});
    await server.refresh();
  }

  return {
    answerQuestion: () => questions.showFirst(),
    async answerFromNotification() {
      // The click has put the focus in the notifications, where it would return after the answer.
      await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
      await questions.showFirst();
    },
    // The keys have a command of their own, or the title bar would draw them under its buttons.
    answerEdit,
    allowEdit: (diff?: vscode.Uri) => answerEdit("allow", diff),
    denyEdit: (diff?: vscode.Uri) => answerEdit("deny", diff),
    focusChat: () => view.focusOn(questions.waiting[0]?.questionId),
    newChat() {
      chats.startNew();
      return Promise.all([view.focus(), server.refresh()]);
    },
    async openChat() {
      await view.reveal();
      await browseHistory(request, chats);
      await server.refresh();
    },
    stop: () => chats.current.stop(),
    async redo() {
      const content = await redo(chats.current);
      if (content) view.post({ type: "takeBack", content });
    },
    chooseModel: () =>
      choose(
        () => pickModel(request, inUse().model),
        (model) => chats.current.chooseModel(model),
      ),
    chooseMode: () =>
      choose(
        () => pickMode(inUse().mode),
        (mode) => chats.current.chooseMode(mode),
      ),
    setKey: () => askForKey(secrets),
    reviewTrust,
    doctor: () => runDoctor(request),
    startTour: () => startTour(bundledTour, server.state),
    newHook: () => newHook(request),
    openHook: (hookId: string) => openHook(request, hookId),
    showLog: () => log.show(),
    addToChat: (code?: CodeRange) => compose(mention(codeRangeOf(code))),
    addFileToChat: (clicked: vscode.Uri, selected = [clicked]) =>
      compose(selected.map((uri) => pathBlock(uri.toString(), statSync(uri.fsPath).isDirectory()))),
    explain: (code?: CodeRange) => send(explainPrompt(codeRangeOf(code))),
    fix: (code?: CodeRange) => send(fixPrompt(codeRangeOf(code))),
    tryAgain: () => server.ensureStarted(),
    installUv: () => offerUvInstall().then(() => server.ensureStarted()),
    openFolder: () => vscode.commands.executeCommand("vscode.openFolder"),
    trustWorkspace: () => vscode.commands.executeCommand("workbench.trust.manage"),
  } satisfies Record<Action, Command> & Record<string, Command>;
}
