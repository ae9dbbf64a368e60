import * as vscode from "vscode";
import { withErrorToast } from "../notifications/toast";
import type { HookPage, PressButtonResult } from "../protocol";
import type { Request } from "../server/requests";
import type { FromHookPage, ToHookPage } from "../shared/hookPage";
import { webviewHtml } from "../views/webviewHtml";

const { Beside, One } = vscode.ViewColumn;
const INTERRUPTED = "The server stopped before the runs were done. Start them again.";

/** The one tab that shows hooks' runs and tests. The server decides all that is on it. */
export class HookPagePanel {
  private panel?: vscode.WebviewPanel;
  private page?: HookPage;
  private readonly pressed = new Set<string>();

  constructor(
    private readonly assets: vscode.Uri,
    private readonly request: Request,
  ) {}

  show(page: HookPage): void {
    this.page = page;
    // A result comes back even if the page was closed while it ran. It leaves the keyboard alone.
    if (!this.panel && !(page.isUpdate && page.progress)) this.panel = this.createPanel();
    else if (!page.isUpdate) this.panel?.reveal(undefined, true);
    this.draw();
  }

  serverDied(): void {
    if (!this.page?.progress) return;
    this.page = { title: this.page.title, lines: [INTERRUPTED], buttons: [], sections: [] };
    this.draw();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const empty = vscode.window.tabGroups.all.find(({ tabs }) => tabs.length === 0);
    const panel = vscode.window.createWebviewPanel(
      "agent-ls.hookPage",
      "",
      { viewColumn: empty?.viewColumn ?? Beside, preserveFocus: true },
      {
        enableScripts: true,
        enableFindWidget: true,
        retainContextWhenHidden: true,
        localResourceRoots: [this.assets],
      },
    );
    panel.iconPath = vscode.Uri.joinPath(this.assets, "../media/icon.png");
    panel.webview.html = webviewHtml(panel.webview, this.assets, "hookPage");
    panel.webview.onDidReceiveMessage((message: FromHookPage) =>
      message.type === "press" ? this.press(message.id) : this.draw(),
    );
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private draw(): void {
    if (!this.panel || !this.page) return;
    this.panel.title = this.page.title;
    const message: ToHookPage = { page: this.page, pressed: [...this.pressed] };
    void this.panel.webview.postMessage(message);
  }

  private async press(id: string): Promise<void> {
    // A double click must not run a hook twice.
    if (this.pressed.has(id)) return;
    this.pressed.add(id);
    this.draw();
    await withErrorToast(async () => this.open(await this.request("agent/_pressButton", { id })));
    this.pressed.delete(id);
    this.draw();
  }

  /** Opens a file in another group than the page's, so that both stay in view. */
  private async open({ uri, line = 1 }: PressButtonResult): Promise<void> {
    if (!uri) return;
    const other = vscode.window.tabGroups.all.find((g) => g.viewColumn !== this.panel?.viewColumn);
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
      viewColumn: other?.viewColumn ?? (this.panel ? Beside : One),
      selection: new vscode.Range(line - 1, 0, line - 1, 0),
      preview: false,
    });
  }
}
