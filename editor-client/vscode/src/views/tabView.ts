import * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import { shortTitle } from "../shared/chatStates";
import { ChatView, type ViewDependencies } from "./chatView";

export const TAB_VIEW = "agent-ls.chatTab";

/** A chat in an editor tab. It lives until the tab is closed, and the chat goes on after that. */
export class TabView extends ChatView {
  constructor(
    private readonly panel: vscode.WebviewPanel,
    chat: Chat,
    deps: ViewDependencies,
  ) {
    super(chat, deps);
    this.attach(panel.webview);
    panel.iconPath = vscode.Uri.joinPath(deps.assets, "../media/icon.png");
    panel.onDidChangeViewState(() => deps.visibilityChanged());
    panel.onDidDispose(() => this.detach());
  }

  static createPanel(chat: Chat): vscode.WebviewPanel {
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    const { Active } = vscode.ViewColumn;
    return vscode.window.createWebviewPanel(TAB_VIEW, shortTitle(chat.title), Active, options);
  }

  get isVisible(): boolean {
    return this.panel.visible;
  }

  override update(): void {
    this.panel.title = shortTitle(this.chat.title);
    super.update();
  }

  reveal(): void {
    this.panel.reveal(undefined, true);
  }

  focus(): void {
    this.panel.reveal();
  }
}
