/** The table of commands. Each is registered as `agent-ls.NAME`. */

import { statSync } from "node:fs";
import * as vscode from "vscode";
import type { Action, Choice, Content } from "./shared/messages";
import type { Chats } from "./chats/chatManager";
import type { ChatView } from "./chats/chatView";
import { explainPrompt, fixPrompt, mention, type Place, placeOf } from "./editor/codeActions";
import { runDoctor } from "./server/doctor";
import { browseHistory } from "./chats/history";
import { offerUvInstall } from "./install/setup";
import { askForKey } from "./server/apiKeys";
import { pathBlock } from "./chats/mentions";
import { openHook } from "./editor/navigation";
import { newHook } from "./hooks/newHook";
import { pickMode, pickModel } from "./chats/pickers";
import type { Questions } from "./questions/questionQueue";
import type { Server } from "./server/server";
import { reportingErrors } from "./notifications/toast";
import { startTour } from "./install/tour";

type Command = (...args: never[]) => unknown;

interface Needs {
  server: Server;
  chats: Chats;
  view: ChatView;
  questions: Questions;
  log: vscode.OutputChannel;
  secrets: vscode.SecretStorage;
  bundledTour: string;
}

export function registerCommands(needs: Needs): vscode.Disposable[] {
  return Object.entries<Command>(commandsOf(needs)).map(([name, run]) =>
    vscode.commands.registerCommand(`agent-ls.${name}`, (...args: never[]) =>
      reportingErrors(() => run(...args)),
    ),
  );
}

function commandsOf({ server, chats, view, questions, log, secrets, bundledTour }: Needs) {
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

  async function choose(pick: () => Promise<Choice>): Promise<void> {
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
    addToChat: (place?: Place) => compose(mention(placeOf(place))),
    addFileToChat: (clicked: vscode.Uri, selected = [clicked]) =>
      compose(selected.map((uri) => pathBlock(uri.toString(), statSync(uri.fsPath).isDirectory()))),
    explain: (place?: Place) => send(explainPrompt(placeOf(place))),
    fix: (place?: Place) => send(fixPrompt(placeOf(place))),
    tryAgain: () => server.wake(),
    installUv: () => offerUvInstall().then(() => server.wake()),
    openFolder: () => vscode.commands.executeCommand("vscode.openFolder"),
    trustWorkspace: () => vscode.commands.executeCommand("workbench.trust.manage"),
  } satisfies Record<Action, Command> & Record<string, Command>;
}
