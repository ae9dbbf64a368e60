import * as vscode from "vscode";
import { ChatView } from "./chatView";

export const SIDEBAR_VIEW = "agent-ls.chat";

/** The chat in the sidebar. It lives as long as the window, and so outlives any one webview. */
export class SidebarView extends ChatView implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;

  get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    this.attach(view.webview);
    view.onDidChangeVisibility(() => this.deps.visibilityChanged());
    view.onDidDispose(() => {
      if (this.view !== view) return;
      this.view = undefined;
      this.detach();
    });
    this.deps.visibilityChanged();
  }

  async reveal(): Promise<void> {
    // A webview that is focused before it has loaded takes the keyboard once it has, even from a
    // quick pick that has opened meanwhile.
    const options = { preserveFocus: true };
    if (!this.view) await vscode.commands.executeCommand(`${SIDEBAR_VIEW}.focus`, options);
    else if (!this.view.visible) this.view.show(true);
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${SIDEBAR_VIEW}.focus`);
  }

  /** Counts these lines in the activity bar, and shows them in the tooltip. */
  showBadge(lines: string[]): void {
    // Setting `undefined` leaves the last badge in place.
    if (this.view) this.view.badge = { value: lines.length, tooltip: lines.join(" · ") };
  }
}
