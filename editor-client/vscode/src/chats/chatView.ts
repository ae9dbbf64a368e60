/** Hosts the chat's webview, and keeps it in step with the events. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { ChatEvent, FromChat, ToChat, ViewState } from "../shared/messages";
import { joinDeltas } from "../shared/deltas";

export const CHAT_VIEW = "agent-ls.chat";
const BATCH_MS = 50;
const MAX_REST_MS = 400;

interface Source {
  /** The list only grows. Another list means another chat. */
  events(): ChatEvent[];
  state(): ViewState;
  receive(message: FromChat): void;
}

export class ChatView implements vscode.WebviewViewProvider {
  hasFocus = false;
  private view?: vscode.WebviewView;
  private isReady = false;
  private sent?: { list: ChatEvent[]; count: number };
  private timer?: NodeJS.Timeout;
  // The next update waits for the last to be drawn, so that a slow webview gets fewer, not a backlog.
  private drawingSince?: number;
  private restUntil = 0;
  private isStale = false;
  private untilReady: ToChat[] = [];

  constructor(
    private readonly assets: vscode.Uri,
    private readonly source: Source,
  ) {}

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [this.assets] };
    view.webview.html = this.page(view.webview);
    view.webview.onDidReceiveMessage((message: FromChat) => {
      if (message.type === "drawn") {
        this.noteDrawn();
      } else if (message.type === "focusChanged") {
        this.hasFocus = message.hasFocus;
      } else if (message.type === "ready") {
        this.isReady = true;
        this.sent = undefined;
        this.postUpdate();
        for (const waiting of this.untilReady.splice(0)) this.post(waiting);
      }
      this.source.receive(message);
    });
    view.onDidDispose(() => {
      if (this.view !== view) return;
      this.view = undefined;
      this.isReady = this.hasFocus = false;
    });
  }

  update(): void {
    this.isStale = true;
    if (this.drawingSince) return;
    const delay = Math.max(BATCH_MS, this.restUntil - Date.now());
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.postUpdate();
    }, delay);
  }

  async reveal(): Promise<void> {
    if (!this.view) await vscode.commands.executeCommand(`${CHAT_VIEW}.focus`);
    else if (!this.view.visible) this.view.show(true);
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${CHAT_VIEW}.focus`);
  }

  /** Without a question, on the prompt box. */
  async focusOn(questionId?: string): Promise<void> {
    await this.focus();
    // The card may be in an update that is still held back.
    this.postUpdate();
    this.post({ type: "focus", questionId });
  }

  showBadge(questions: number): void {
    const tooltip = questions === 1 ? "A question waits" : `${questions} questions wait`;
    // Setting `undefined` leaves the last badge in place.
    if (this.view) this.view.badge = { value: questions, tooltip: questions ? tooltip : "" };
  }

  post(message: ToChat): void {
    if (this.isReady) void this.view?.webview.postMessage(message);
    else this.untilReady.push(message);
  }

  /** A rest in proportion to the drawing leaves most of the webview's time to the keyboard. */
  private noteDrawn(): void {
    const now = Date.now();
    this.restUntil = now + Math.min(MAX_REST_MS, 4 * (now - (this.drawingSince ?? now)));
    this.drawingSince = undefined;
    if (this.isStale) this.update();
  }

  private postUpdate(): void {
    if (!this.isReady) return;
    this.isStale = false;
    this.drawingSince = Date.now();
    const list = this.source.events();
    const from = this.sent?.list === list ? this.sent.count : undefined;
    this.sent = { list, count: list.length };
    this.post({
      type: "update",
      reset: from === undefined,
      events: joinDeltas(list.slice(from)),
      state: this.source.state(),
    });
  }

  private page(webview: vscode.Webview): string {
    const asset = (name: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name)).toString();
    const nonce = randomUUID();
    const policy = [
      "default-src 'none'",
      `style-src ${webview.cspSource}`,
      `font-src ${webview.cspSource}`,
      "img-src data:",
      `script-src 'nonce-${nonce}'`,
      "base-uri 'none'",
      "form-action 'none'",
    ];
    return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <link rel="stylesheet" href="${asset("chat.css")}">
    <title>agent-ls</title>
  </head>
  <body><div id="root"></div><script nonce="${nonce}" src="${asset("chat.js")}"></script></body>
</html>`;
  }
}
