import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import type { ChatManager } from "../chats/chatManager";
import { showToast } from "../notifications/toast";
import { TOUR_MODEL } from "../shared/tour";
import type { ChatViews } from "../views/chatViews";
import { TourCopies } from "./copies";

const PROMPT = "Make the tests pass.";
const POLL_MS = 50;

/** Opens the tour, and in the tour's own window starts its chat. It lives as long as the window. */
export class Tour {
  /** The chat that plays the tour. Any other chat is an ordinary one. */
  chatId?: string;
  private readonly copies: TourCopies;
  /** This window's folder, if that is a copy of the tour. */
  private readonly copy?: string;
  private restarting?: Promise<void>;

  constructor(
    context: vscode.ExtensionContext,
    private readonly chats: ChatManager,
    private readonly views: ChatViews,
  ) {
    const records = join(context.globalStorageUri.fsPath, "tours");
    this.copies = new TourCopies(context.asAbsolutePath("dist/tour"), records);
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    if (!folder) return;
    // `scripts/try` makes its own copy, and names it in this variable.
    const named = process.env.AGENT_LS_TOUR;
    if (named && resolve(named) === folder && !this.copies.has(folder)) this.copies.record(folder);
    if (this.copies.has(folder)) this.copy = folder;
  }

  /** In the tour's window, begins the tour, or takes it up again after a reload. */
  resume(): void {
    if (!this.copy) return;
    this.chatId = this.copies.chatIdIn(this.copy);
    const chat = this.chats.withId(this.chatId);
    if (!this.chatId) return this.begin(this.copy);
    void this.views.of(chat)?.reveal();
  }

  /** Opens a new copy of the tour, or in the tour's window plays it again. */
  async start(): Promise<void> {
    if (this.copy) {
      this.restarting ??= this.restart(this.copy).finally(() => (this.restarting = undefined));
      return this.restarting;
    }
    const folder = vscode.Uri.file(await this.copies.create());
    const options = { forceNewWindow: vscode.workspace.workspaceFolders !== undefined };
    await vscode.commands.executeCommand("vscode.openFolder", folder, options);
  }

  private async restart(copy: string): Promise<void> {
    await Promise.all(this.chats.all.map(stopAndWait));
    await saveEditorsIn(copy);
    const earlier = await this.copies.reset(copy);
    showToast({
      severity: "info",
      message: `The tour's files are reset. The old ones are in ${earlier}.`,
    });
    this.begin(copy);
  }

  private begin(copy: string): void {
    const chat = this.chats.create();
    this.chatId = chat.id;
    warnIfPythonIsMissing();
    this.copies.record(copy, chat.id);
    chat.chooseModel(TOUR_MODEL);
    this.views.compose(chat, [{ type: "text", text: PROMPT }]);
    // Not awaited: the view does not open until the extension's activation has returned.
    void this.views.show(chat).focus();
  }
}

function warnIfPythonIsMissing(): void {
  const message =
    "The tour's hooks run python3, which is not on the PATH: " +
    "install Python 3 under that name, and restart VS Code.";
  execFile(
    "python3",
    ["--version"],
    (error) => error && showToast({ severity: "warning", message }),
  );
}

/** Stops a chat and waits for its turns to end, after which they write no more files. */
async function stopAndWait(chat: Chat): Promise<void> {
  if (chat.isBusy) await chat.stop();
  while (chat.isBusy) await sleep(POLL_MS);
}

/** Saves the unsaved edits in a folder, which the agent would read in place of the new files. */
async function saveEditorsIn(folder: string): Promise<void> {
  const inside = `${vscode.Uri.file(folder).toString()}/`;
  for (const document of vscode.workspace.textDocuments) {
    if (document.isDirty && document.uri.toString().startsWith(inside)) await document.save();
  }
}
