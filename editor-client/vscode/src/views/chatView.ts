import type * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import { joinAdjacentDeltas } from "../shared/deltas";
import type { Draft } from "../shared/draft";
import type { ChatEvent, FromChat, ToWebview, ViewState } from "../shared/messages";
import { webviewHtml } from "./webviewHtml";

const BATCH_MS = 50;
const MAX_PAUSE_MS = 400;

export interface ViewDependencies {
  assets: vscode.Uri;
  state(chat: Chat): ViewState;
  draft(chat: Chat): Draft;
  receive(message: FromChat, view: ChatView): void;
  visibilityChanged(): void;
}

/** A place that shows one chat at a time. It sends the chat's events to its webview in batches. */
export abstract class ChatView {
  hasFocus = false;
  /** True while the prompt box has the focus, and nothing in it. */
  isInEmptyBox = false;
  private webview?: vscode.Webview;
  private isReady = false;
  private sent?: { chat: Chat; list: ChatEvent[]; count: number };
  private timer?: NodeJS.Timeout;
  // The next update waits for the last to be drawn, so that a slow webview gets fewer, not a backlog.
  private drawingSince?: number;
  private pausedUntil = 0;
  private isStale = false;
  private focusOnceReady?: ToWebview;

  constructor(
    public chat: Chat,
    protected readonly deps: ViewDependencies,
  ) {}

  abstract get isVisible(): boolean;

  /** Shows the view, and leaves the keyboard focus where it is. */
  abstract reveal(): Promise<void> | void;

  /** Shows the view and gives it the keyboard focus. */
  abstract focus(): Promise<void> | void;

  /** Shows another chat, at once, since the next message may be for its prompt box. */
  show(chat: Chat): void {
    this.chat = chat;
    this.postUpdate();
  }

  /** Schedules an update of the webview. A chat that has just been loaded is sent at once. */
  update(): void {
    if (this.sent?.list !== this.chat.events) return this.postUpdate();
    this.isStale = true;
    if (this.drawingSince) return;
    const delay = Math.max(BATCH_MS, this.pausedUntil - Date.now());
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.postUpdate();
    }, delay);
  }

  /** Focuses that question's card, or the prompt box if there is no question. */
  async focusOn(questionId?: string): Promise<void> {
    await this.focus();
    // The card may be in an update that is still held back.
    this.postUpdate();
    if (this.isReady) this.post({ type: "focus", questionId });
    else this.focusOnceReady = { type: "focus", questionId };
  }

  /** Sends a message to the webview. One that is not ready needs none: it gets the whole state. */
  post(message: ToWebview): void {
    if (this.isReady) void this.webview?.postMessage(message);
  }

  protected attach(webview: vscode.Webview): void {
    const { assets } = this.deps;
    this.webview = webview;
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = webviewHtml(webview, assets);
    webview.onDidReceiveMessage((message: FromChat) => {
      if (message.type === "drawn") {
        this.onDrawn();
      } else if (message.type === "focusChanged") {
        this.hasFocus = message.hasFocus;
        this.isInEmptyBox = message.isInEmptyBox;
      } else if (message.type === "ready") {
        this.onReady();
      }
      this.deps.receive(message, this);
    });
  }

  protected detach(): void {
    this.webview = undefined;
    this.isReady = this.hasFocus = this.isInEmptyBox = false;
  }

  private onReady(): void {
    this.isReady = true;
    this.sent = undefined;
    this.postUpdate();
    if (this.focusOnceReady) this.post(this.focusOnceReady);
    this.focusOnceReady = undefined;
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
    const { chat, sent } = this;
    const list = chat.events;
    const from = sent?.list === list ? sent.count : undefined;
    this.sent = { chat, list, count: list.length };
    this.post({
      type: "update",
      reset: from === undefined,
      draft: sent?.chat === chat ? undefined : this.deps.draft(chat),
      events: joinAdjacentDeltas(list.slice(from)),
      state: this.deps.state(chat),
    });
  }
}
