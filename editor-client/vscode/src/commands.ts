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
import { askForKey } from "./server/apiKeys";
import { runDoctor } from "./server/doctor";
import type { Server } from "./server/server";
import type { Action, Content, ModelAndMode } from "./shared/messages";

type Command = (...args: never[]) => unknown;

interface Dependencies {
  server: Server;
  chats: ChatManager;
  view: ChatView;
  questions: QuestionQueue;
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

function commandsOf({ server, chats, view, questions, log, secrets, bundledTour }: Dependencies) {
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

  async function choose(pick: () => Promise<ModelAndMode>): Promise<void> {
    const isFromChat = view.hasFocus;
    const choice = await pick();
    chats.current.choose(choice);
    // With no choice, another quick pick may have taken this one's place, and needs the focus.
    if (isFromChat && (choice.mode ?? choice.model)) await view.focus();
  }

  return {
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
    chooseModel: () => choose(() => pickModel(request, inUse().model)),
    chooseMode: () => choose(() => pickMode(inUse().mode)),
    setKey: () => askForKey(secrets),
    reviewTrust: () => request("agent/_reviewTrust", {}).then(() => server.refresh()),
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
