/** Joins the pieces, and holds the table of commands. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Action } from "./bridge";
import { CHAT_VIEW, ChatView } from "./chatView";
import { Conversation } from "./conversation";
import { offerUvInstall } from "./install/firstStart";
import { askForKey, storedKey } from "./key";
import { chooseSession } from "./history";
import { showHookStatus } from "./hookStatus";
import { type Notification, notificationFor } from "./notifications";
import { Questions } from "./questions";
import { Server } from "./server";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("agent-ls", { log: true });
  const questions = new Questions(() => view.reveal());

  const server: Server = new Server({
    bundle: context.asAbsolutePath("server"),
    storage: context.globalStorageUri.fsPath,
    log,
    key: () => storedKey(context.secrets),
    approve: (question, withdrawn) => questions.ask(question, withdrawn),
    stateChanged: () => view.update(),
    died: () => conversation.serverDied(),
    event(event) {
      conversation.receive(event);
      notify(notificationFor(event));
      showHookStatus(event);
      // Settings are read again for each turn, so the model may have changed.
      if (event.type === "turnEnded") void server.refresh();
    },
  });
  stopServer = () => server.stop();

  const view: ChatView = new ChatView(vscode.Uri.joinPath(context.extensionUri, "dist"), {
    events: () => conversation.events,
    state: () => ({
      server: server.state,
      unsent: conversation.unsent.map(({ text }) => text),
      sessionMode: conversation.mode,
    }),
    receive(message) {
      if (message.type === "ready") void server.wake();
      else if (message.type === "prompt") void conversation.send(message);
      else void actions[message.action]();
    },
  });

  const newConversation = () =>
    new Conversation(
      () => server.connection(),
      () => view.update(),
    );
  let conversation = newConversation();

  const actions: Record<Action, () => unknown> = {
    stop: () => conversation.stop(),
    setKey: () => askForKey(context.secrets),
    showLog: () => log.show(),
    tryAgain: () => server.wake(),
    installUv: () => offerUvInstall().then(() => server.wake()),
    openFolder: () => vscode.commands.executeCommand("vscode.openFolder"),
    trustWorkspace: () => vscode.commands.executeCommand("workbench.trust.manage"),
  };

  async function show(next: Conversation): Promise<void> {
    void conversation.stop();
    conversation = next;
    view.update();
    void server.refresh();
    await vscode.commands.executeCommand(`${CHAT_VIEW}.focus`);
  }

  const commands = {
    stop: actions.stop,
    setKey: actions.setKey,
    showLog: actions.showLog,
    newChat: () => show(newConversation()),
    openChat: async () => {
      const connection = await server.connection();
      const sessionId = await chooseSession(connection);
      if (!sessionId) return;
      await conversation.stop();
      const earlier = newConversation();
      earlier.resume(
        sessionId,
        (await connection.request("agent/loadSession", { sessionId })).events,
      );
      await show(earlier);
    },
    reviewTrust: async () => {
      await (await server.connection()).request("agent/_forgetTrust", {});
      const message =
        "Your answer for this project is forgotten. " +
        "The next prompt asks again, if its settings hold anything that needs trust.";
      notify({ severity: "info", message });
    },
  };

  context.subscriptions.push(
    log,
    vscode.window.registerWebviewViewProvider(CHAT_VIEW, view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    context.secrets.onDidChange(() => server.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      if (server.state.phase === "failed") void server.wake();
    }),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`agent-ls.${name}`, run),
    ),
  );
  void revealTourOnce(context.workspaceState, view);
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}

function notify(notification: Notification | undefined): void {
  if (!notification) return;
  const { severity, message } = notification;
  if (severity === "error") void vscode.window.showErrorMessage(message);
  else if (severity === "warning") void vscode.window.showWarningMessage(message);
  else void vscode.window.showInformationMessage(message);
}

async function revealTourOnce(memory: vscode.Memento, view: ChatView): Promise<void> {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!project || !existsSync(join(project, ".agent-ls", "tour.json"))) return;
  if (memory.get("tourRevealed")) return;
  await memory.update("tourRevealed", true);
  await view.reveal();
}
