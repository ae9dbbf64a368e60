/** Joins the pieces. */

import * as vscode from "vscode";
import type { ToChat } from "./shared/messages";
import { Chats } from "./chats/chatManager";
import { CHAT_VIEW, ChatView } from "./chats/chatView";
import { lightBulb } from "./editor/codeActions";
import { registerCommands } from "./commands";
import { registerDocuments } from "./editor/virtualDocuments";
import { DraftImages } from "./chats/draftImages";
import { activeFileBlock } from "./editor/activeFile";
import { carryOut } from "./chats/webviewHandler";
import { clearHookStatus, showHookStatus } from "./hooks/statusMessages";
import { HooksView } from "./hooks/hooksView";
import { storedKeys } from "./server/apiKeys";
import { Notifier } from "./notifications/notifier";
import { Questions } from "./questions/questionQueue";
import { Server } from "./server/server";
import { setting } from "./settings";
import { StatusBar } from "./statusBar";
import { reportingErrors, toast } from "./notifications/toast";
import { isTourBeginning, TOUR_PROMPT } from "./install/tour";
import { Typing } from "./questions/typingTracker";

const HOOK_SETTINGS = /\/\.(agent-ls|claude|gemini|codex|code)\/[^/]+\.(json|toml)$/;

let stopServer: (() => Promise<void>) | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const { secrets, workspaceState: memory } = context;
  const log = vscode.window.createOutputChannel("agent-ls", { log: true });
  const statusBar = new StatusBar(`${CHAT_VIEW}.focus`);
  const notifier = new Notifier(() => setting("notifications"), toast);
  const typing = new Typing();
  const draftImages = new DraftImages(context.storageUri?.fsPath);
  let selectionMoves = 0;

  const questions: Questions = new Questions({
    typing,
    chat: () => view,
    changed() {
      view.showBadge(questions.waiting.length);
      redraw();
    },
  });

  const server: Server = new Server({
    bundle: context.asAbsolutePath("server"),
    storage: context.globalStorageUri.fsPath,
    log,
    keys: () => storedKeys(secrets),
    sessionId: () => chats.current.sessionId,
    approve: (question, withdrawn) => questions.ask(question, withdrawn),
    stateChanged(state) {
      if (state.phase === "running") {
        hooksView.show(state.hooks);
        chats.restore();
      }
      redraw();
    },
    died() {
      chats.current.serverDied();
      clearHookStatus();
    },
    event(event) {
      chats.current.receive(event);
      notifier.consider(event);
      showHookStatus(event);
      // Settings are read again for each turn, so the model may have changed.
      if (event.type === "turnEnded") void server.refresh();
    },
  });
  stopServer = () => server.stop();

  const chats: Chats = new Chats({
    memory,
    connection: () => server.connection(),
    changed: redraw,
    giveBack: (content) => view.post({ type: "compose", content }),
  });

  const reply = (message: ToChat) => view.post(message);
  const view: ChatView = new ChatView(vscode.Uri.joinPath(context.extensionUri, "dist"), {
    events: () => chats.current.events,
    state: () => ({
      server: server.state,
      root: vscode.workspace.workspaceFolders?.[0]?.uri.toString() ?? "",
      isLoading: chats.isLoading,
      unsent: chats.current.unsent,
      choice: chats.current.choice,
      activeFile: setting("attachActiveFile") ? activeFileBlock() : undefined,
      selectionMoves,
      looseQuestions: questions.waiting.filter(({ sessionId }) => !sessionId),
    }),
    receive: (message) =>
      void reportingErrors(() =>
        carryOut(message, { server, chats, questions, typing, draftImages, reply }),
      ),
  });
  const hooksView = new HooksView(server.request, () => server.wake());

  function redraw(): void {
    view.update();
    const { isBusy } = chats.current;
    statusBar.show({ server: server.state, isBusy, questions: questions.waiting.length });
  }

  /** The server checks and completes these files, so it starts for them too. */
  function wakeForHookSettings(editor?: vscode.TextEditor): void {
    const isWanted = HOOK_SETTINGS.test(editor?.document.uri.path ?? "");
    if (isWanted && server.state.phase === "stopped") void server.wake();
  }

  const bundledTour = context.asAbsolutePath("dist/tour");
  context.subscriptions.push(
    log,
    statusBar,
    hooksView,
    registerDocuments(),
    ...registerCommands({ server, chats, view, questions, log, secrets, bundledTour }),
    vscode.languages.registerCodeActionsProvider({ scheme: "file" }, lightBulb),
    vscode.window.registerWebviewViewProvider(CHAT_VIEW, view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.window.onDidChangeActiveTextEditor(wakeForHookSettings),
    vscode.window.onDidChangeActiveTextEditor(redraw),
    vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
      // Backspace, undo and an accepted suggestion have no kind.
      const isEdit = kind === undefined && textEditor.document.isDirty;
      if (isEdit || kind === vscode.TextEditorSelectionChangeKind.Keyboard) typing.noteKey();
      if (kind !== undefined) selectionMoves++;
      redraw();
    }),
    vscode.workspace.onDidChangeConfiguration(redraw),
    secrets.onDidChange(() => server.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      if (server.state.phase === "failed") void server.wake();
    }),
  );
  redraw();
  wakeForHookSettings(vscode.window.activeTextEditor);
  if (await isTourBeginning(memory)) {
    view.post({ type: "compose", content: TOUR_PROMPT });
    // Not awaited: the view does not open until this function has returned.
    void view.reveal();
  }
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}
