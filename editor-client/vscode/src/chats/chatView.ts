import * as vscode from "vscode";
import { joinAdjacentDeltas } from "../shared/deltas";
import type { ChatEvent, FromWebview, ToWebview, ViewState } from "../shared/messages";
import { asLabel } from "../shared/plainText";
import type { Question } from "../shared/questionParts";
import { webviewHtml } from "./webviewHtml";

export const CHAT_VIEW = "agent-ls.chat";
const BATCH_MS = 50;
const MAX_PAUSE_MS = 400;

interface Dependencies {
  /** Returns the chat's events. The list only grows, so another list means another chat. */
  events(): ChatEvent[];
  state(): ViewState;
  receive(message: FromWebview): void;
}

/**
 * Hosts the chat's webview and sends it new events in batches. It lives as long as the window, and
 * so outlives any one webview.
 */
export class ChatView implements vscode.WebviewViewProvider {
  hasFocus = false;
  /** True while the prompt box has the focus, and nothing in it. */
  isInEmptyBox = false;
  private view?: vscode.WebviewView;
  private isReady = false;
  private sent?: { list: ChatEvent[]; count: number };
  private timer?: NodeJS.Timeout;
  // The next update waits for the last to be drawn, so that a slow webview gets fewer, not a backlog.
  private drawingSince?: number;
  private pausedUntil = 0;
  private isStale = false;
  private pendingMessages: ToWebview[] = [];

  constructor(
    private readonly assets: vscode.Uri,
    private readonly deps: Dependencies,
  ) {}

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [this.assets] };
    view.webview.html = webviewHtml(view.webview, this.assets);
    view.webview.onDidReceiveMessage((message: FromWebview) => {
      if (message.type === "drawn") {
        this.onDrawn();
      } else if (message.type === "focusChanged") {
        this.hasFocus = message.hasFocus;
        this.isInEmptyBox = message.isInEmptyBox;
      } else if (message.type === "ready") {
        this.isReady = true;
        this.sent = undefined;
        this.postUpdate();
        for (const waiting of this.pendingMessages.splice(0)) this.post(waiting);
      }
      this.deps.receive(message);
    });
    view.onDidDispose(() => {
      if (this.view !== view) return;
      this.view = undefined;
      this.isReady = this.hasFocus = this.isInEmptyBox = false;
    });
  }

  /** Schedules an update of the webview. */
  update(): void {
    this.isStale = true;
    if (this.drawingSince) return;
    const delay = Math.max(BATCH_MS, this.pausedUntil - Date.now());
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.postUpdate();
    }, delay);
  }

  /** Shows the view, and leaves the keyboard focus where it is. */
  async reveal(): Promise<void> {
    // A webview that is focused before it has loaded takes the keyboard once it has, even from a
    // quick pick that has opened meanwhile.
    const options = { preserveFocus: true };
    if (!this.view) await vscode.commands.executeCommand(`${CHAT_VIEW}.focus`, options);
    else if (!this.view.visible) this.view.show(true);
  }

  /** Shows the view and gives it the keyboard focus. */
  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${CHAT_VIEW}.focus`);
  }

  /** Focuses that question's card, or the prompt box if there is no question. */
  async focusOn(questionId?: string): Promise<void> {
    await this.focus();
    // The card may be in an update that is still held back.
    this.postUpdate();
    this.post({ type: "focus", questionId });
  }

  showBadge(questions: Question[]): void {
    const tooltip = questions.map(({ title }) => asLabel(title)).join(" · ");
    // Setting `undefined` leaves the last badge in place.
    if (this.view) this.view.badge = { value: questions.length, tooltip };
  }

  /** Sends a message to the webview, as soon as it is ready. */
  post(message: ToWebview): void {
    if (this.isReady) void this.view?.webview.postMessage(message);
    else this.pendingMessages.push(message);
  }

  /** Delays the next update in proportion to the last one's cost, which keeps typing fluid. */
  private onDrawn(): void {
    const now = Date.now();
    this.pausedUntil = now + Math.min(MAX_PAUSE_MS, 4 * (now - (this.drawingSince ?? now)));
    this.drawingSince = undefined;
    if (this.isStale) this.update();
  }

  private postUpdate(): void {
    if (!this.isReady) return;
    this.isStale = false;
    this.drawingSince = Date.now();
    const list = this.deps.events();
    const from = this.sent?.list === list ? this.sent.count : undefined;
    this.sent = { list, count: list.length };
    this.post({
      type: "update",
      reset: from === undefined,
      events: joinAdjacentDeltas(list.slice(from)),
      state: this.deps.state(),
    });
  }
}
