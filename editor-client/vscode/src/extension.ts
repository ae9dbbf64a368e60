/** The entry point: creates the extension's parts and connects them. */

import * as vscode from "vscode";
import { ChatManager } from "./chats/chatManager";
import { CHAT_VIEW, ChatView } from "./chats/chatView";
import { DraftImages } from "./chats/draftImages";
import { handleWebviewMessage } from "./chats/webviewHandler";
import { registerCommands } from "./commands";
import { activeFileBlock } from "./editor/activeFile";
import { codeActionProvider } from "./editor/codeActions";
import { registerVirtualDocuments } from "./editor/virtualDocuments";
import { HooksView } from "./hooks/hooksView";
import { clearHookStatus, showHookStatus } from "./hooks/statusMessages";
import { claimTourStart, TOUR_PROMPT } from "./install/tour";
import { Notifier } from "./notifications/notifier";
import { showToast, withErrorToast } from "./notifications/toast";
import { QuestionQueue } from "./questions/questionQueue";
import { TypingTracker } from "./questions/typingTracker";
import { storedKeys } from "./server/apiKeys";
import { Server } from "./server/server";
import { StatusWatcher } from "./server/statusWatcher";
import { setting } from "./settings";
import type { ToWebview } from "./shared/messages";
import { StatusBar } from "./statusBar";

const HOOK_SETTINGS = /\/\.(agent-ls|claude|gemini|codex|code)\/[^/]+\.(json|toml)$/;

let stopServer: (() => Promise<void>) | undefined;

/** Sets the extension up. The server itself starts only when something needs it. */
export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const { secrets, workspaceState } = context;
  const log = vscode.window.createOutputChannel("agent-ls", { log: true });
  const statusBar = new StatusBar();
  const notifier = new Notifier(() => setting("notifications"), showToast);
  const statusWatcher = new StatusWatcher(() => void server.refresh());
  const typing = new TypingTracker();
  const draftImages = new DraftImages(context.storageUri?.fsPath);
  let selectionMoves = 0;

  const questions: QuestionQueue = new QuestionQueue({
    typing,
    chat: () => view,
    changed() {
      view.showBadge(questions.waiting);
      const hasQuestion = questions.waiting.length > 0;
      void vscode.commands.executeCommand("setContext", "agent-ls.hasQuestion", hasQuestion);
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
      notifier.onEvent(event);
      showHookStatus(event);
      statusWatcher.onEvent(event);
    },
  });
  stopServer = () => server.stop();

  const chats: ChatManager = new ChatManager({
    workspaceState,
    connection: () => server.connection(),
    changed: redraw,
    returnPrompt: (content) => view.post({ type: "compose", content }),
  });

  const reply = (message: ToWebview) => view.post(message);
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
      projectQuestions: questions.waiting.filter(({ sessionId }) => !sessionId),
    }),
    receive: (message) =>
      void withErrorToast(() =>
        handleWebviewMessage(message, { server, chats, questions, typing, draftImages, reply }),
      ),
  });
  const hooksView = new HooksView(server.request, () => server.ensureStarted());

  function redraw(): void {
    view.update();
    const { isBusy } = chats.current;
    statusBar.show({ server: server.state, isBusy, question: questions.waiting[0] });
  }

  /** Starts the server for a file of hook settings, which it checks and completes. */
  function startForHookSettings(editor?: vscode.TextEditor): void {
    const isWanted = HOOK_SETTINGS.test(editor?.document.uri.path ?? "");
    if (isWanted && server.state.phase === "stopped") void server.ensureStarted();
  }

  const bundledTour = context.asAbsolutePath("dist/tour");
  context.subscriptions.push(
    log,
    statusBar,
    hooksView,
    registerVirtualDocuments(),
    ...registerCommands({ server, chats, view, questions, typing, log, secrets, bundledTour }),
    vscode.languages.registerCodeActionsProvider({ scheme: "file" }, codeActionProvider),
    vscode.window.registerWebviewViewProvider(CHAT_VIEW, view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.window.onDidChangeActiveTextEditor(startForHookSettings),
    vscode.window.onDidChangeActiveTextEditor(redraw),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind !== undefined) selectionMoves++;
      redraw();
    }),
    vscode.workspace.onDidChangeConfiguration(redraw),
    secrets.onDidChange(() => server.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      if (server.state.phase === "failed") void server.ensureStarted();
    }),
  );
  redraw();
  startForHookSettings(vscode.window.activeTextEditor);
  if (await claimTourStart(workspaceState)) {
    view.post({ type: "compose", content: TOUR_PROMPT });
    // Not awaited: the view does not open until this function has returned.
    void view.focus();
  }
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}
