/** The entry point: creates the extension's parts and connects them. */

import { createHash } from "node:crypto";
import { join } from "node:path";
import * as vscode from "vscode";
import { BackgroundJobs } from "./chats/backgroundJobs";
import { ChatManager } from "./chats/chatManager";
import { ChatUpdater } from "./chats/chatUpdater";
import { ChatStore } from "./chats/storage/chatStore";
import { migrateOldState } from "./chats/storage/oldState";
import { summariesOf } from "./chats/summaries";
import { registerCommands } from "./commands";
import { ActiveFileOffer } from "./editor/activeFileOffer";
import { codeActionProvider } from "./editor/codeActions";
import { registerVirtualDocuments } from "./editor/virtualDocuments";
import { HookPagePanel } from "./hooks/hookPagePanel";
import { HooksView } from "./hooks/hooksView";
import { clearHookStatus, showHookStatus } from "./hooks/statusMessages";
import { Notifier } from "./notifications/notifier";
import { showToast, withErrorToast } from "./notifications/toast";
import { QuestionQueue } from "./questions/questionQueue";
import { TypingTracker } from "./questions/typingTracker";
import { storedKeys } from "./server/apiKeys";
import { Server } from "./server/server";
import { setting } from "./settings";
import { messageOf } from "./shared/errors";
import { StatusBar } from "./statusBar";
import { Tour } from "./tour/tour";
import { ChatViews } from "./views/chatViews";
import { placeOf } from "./views/questionPlace";
import { serverStateOf, viewStateOf } from "./views/viewState";
import { handleWebviewMessage } from "./views/webviewHandler";

const HOOK_SETTINGS = /\/\.(agent-ls|claude|gemini|codex|code)\/[^/]+\.(json|toml)$/;

let stopServer: (() => Promise<void>) | undefined;

/** Sets the extension up. The server itself starts only when something needs it. */
export function activate(context: vscode.ExtensionContext): void {
  const { secrets, workspaceState } = context;
  const log = vscode.window.createOutputChannel("agent-ls", { log: true });
  const warn = (error: unknown) => log.warn(messageOf(error));
  const statusBar = new StatusBar();
  const notifier = new Notifier(() => setting("notifications"), showToast);
  const typing = new TypingTracker();
  let isRedrawDue = false;

  const questions: QuestionQueue = new QuestionQueue({
    typing,
    place: (sessionId) => placeOf(sessionId, chats, views),
    changed() {
      views.sidebar.showBadge(questions.titles);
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
    sessionId: () => views.active.chat.sessionId,
    approve: (question, withdrawn) => questions.ask(question, withdrawn),
    stateChanged(state) {
      if (state.phase === "running") hooksView.show(server.hookListing);
      redraw();
      void updater.update();
      void activeFile.check();
    },
    hookPage: (page) => hookPage.show(page),
    died() {
      hookPage.serverDied();
      for (const chat of chats.all) chat.serverDied();
      jobs.serverDied();
      clearHookStatus();
    },
    event(event) {
      const chat = chats.withSession(event.sessionId);
      if (chat) updater.onEvent(chat, event);
      notifier.onEvent(event, chat && views.titleIfElsewhere(chat));
      jobs.onEvent(event);
      showHookStatus(event);
    },
  });
  stopServer = () => server.stop();
  const jobs: BackgroundJobs = new BackgroundJobs({
    request: server.request,
    changed: redraw,
    warn,
  });

  const store = new ChatStore(chatFolderOf(context), warn);
  migrateOldState(store, workspaceState, context.storageUri?.fsPath);
  const chats: ChatManager = new ChatManager({
    store,
    connection: () => server.connection(),
    changed: redraw,
    returnPrompt: (chat, content) => views.compose(chat, content),
  });
  const activeFile = new ActiveFileOffer(server, redraw);
  const assets = vscode.Uri.joinPath(context.extensionUri, "dist");
  const hookPage: HookPagePanel = new HookPagePanel(assets, server.request);
  const views: ChatViews = new ChatViews({
    assets,
    chats,
    state: (chat) => viewStateOf(chat, { server, chats, questions, activeFile, tour, jobs }),
    receive: (message, view) =>
      void withErrorToast(() =>
        handleWebviewMessage(message, view, { server, chats, views, questions, typing, jobs }),
      ),
    shown: () => void updater.update().then(() => server.refresh()),
    changed: redraw,
  });
  const tour: Tour = new Tour(context, chats, views);
  const updater = new ChatUpdater({ server, warn, onScreen: () => views.all.map((v) => v.chat) });
  const hooksView = new HooksView(server.request, () => server.ensureStarted());

  /** Brings all that is drawn up to date, once for a whole burst of events. */
  function redraw(): void {
    if (isRedrawDue) return;
    isRedrawDue = true;
    setTimeout(() => {
      isRedrawDue = false;
      views.update();
      statusBar.show({
        server: serverStateOf(views.active.chat, server.state),
        hookListing: server.hookListing,
        chats: summariesOf(chats, questions.waiting),
        question: questions.next(views.active.chat.sessionId),
      });
    });
  }

  /** Starts the server for a file of hook settings, which it checks and completes. */
  function startForHookSettings(editor?: vscode.TextEditor): void {
    const isWanted = HOOK_SETTINGS.test(editor?.document.uri.path ?? "");
    if (isWanted && server.state.phase === "stopped") void server.ensureStarted();
  }

  const documents = [{ scheme: "file" }, { scheme: "untitled" }];
  context.subscriptions.push(
    log,
    statusBar,
    hooksView,
    hookPage,
    activeFile,
    registerVirtualDocuments(),
    ...registerCommands({ server, chats, views, questions, typing, log, secrets, tour, jobs }),
    ...views.register(),
    vscode.languages.registerCodeActionsProvider(documents, codeActionProvider),
    vscode.window.onDidChangeActiveTextEditor(startForHookSettings),
    vscode.workspace.onDidChangeConfiguration(redraw),
    secrets.onDidChange(() => server.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      if (server.state.phase === "failed") void server.ensureStarted();
    }),
  );
  redraw();
  startForHookSettings(vscode.window.activeTextEditor);
  tour.resume();
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}

/**
 * Returns where this workspace's open chats are stored. The workspace's own storage will not do: right
 * after a reload it can still be locked, and VS Code then hands out another folder.
 */
function chatFolderOf({ globalStorageUri }: vscode.ExtensionContext): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  const place = [workspaceFile, workspaceFolders?.[0]?.uri].join("\n");
  const name = createHash("sha256").update(place).digest("hex").slice(0, 16);
  return join(globalStorageUri.fsPath, "chats", name);
}
