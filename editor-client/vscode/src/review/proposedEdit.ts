import { posix } from "node:path";
import * as vscode from "vscode";
import { createVirtualDocument, PROPOSED_SCHEME } from "../editor/virtualDocuments";
import type { ProposedChange } from "../protocol";
import { shortTitle } from "../shared/chatStates";

/** Shows an edit that waits for approval in the diff editor. It lives as long as its question. */
export class ProposedEdit {
  private sides?: { before: vscode.Uri; after: vscode.Uri };

  constructor(
    private readonly change: ProposedChange,
    private readonly chatTitle?: string,
  ) {}

  get isOpen(): boolean {
    return this.tabs().length > 0;
  }

  isShownAt(uri: vscode.Uri): boolean {
    return uri.query === this.sides?.after.query;
  }

  /** Opens the diff, or goes to its tab if it is open. */
  async open({ preserveFocus }: { preserveFocus: boolean }): Promise<void> {
    const { uri, oldText, newText } = this.change;
    const { path } = vscode.Uri.parse(uri);
    const [tab] = this.tabs();
    // Closing a virtual document discards its text.
    if (!this.sides || !tab) {
      const before = createVirtualDocument(path, oldText);
      this.sides = { before, after: createVirtualDocument(path, newText, PROPOSED_SCHEME) };
    }
    const { before, after } = this.sides;
    // The diff stays open while the user goes to another chat.
    const title = `${posix.basename(path)} (Proposed) · ${shortTitle(this.chatTitle)}`;
    // Not a preview, which would take the place of the file that the user is looking at.
    const options = {
      preview: false,
      preserveFocus,
      viewColumn: tab?.group.viewColumn ?? column(),
    };
    await vscode.commands.executeCommand("vscode.diff", before, after, title, options);
  }

  async close({ preserveFocus } = { preserveFocus: true }): Promise<void> {
    if (this.isOpen) await vscode.window.tabGroups.close(this.tabs(), preserveFocus);
  }

  private tabs(): vscode.Tab[] {
    return vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(
        ({ input }) => input instanceof vscode.TabInputTextDiff && this.isShownAt(input.modified),
      );
  }
}

/** Returns the group for a new diff. It must not cover a chat's tab, which has the question's card. */
function column(): vscode.ViewColumn | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputWebview ? vscode.ViewColumn.Beside : undefined;
}

/** Returns the right side of the active editor, if that is a diff. */
export function activeDiff(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
}
