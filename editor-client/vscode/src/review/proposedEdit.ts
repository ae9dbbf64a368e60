import { posix } from "node:path";
import * as vscode from "vscode";
import { createVirtualDocument } from "../editor/virtualDocuments";
import type { ProposedChange } from "../protocol";

/** Shows an edit that waits for approval in the diff editor. It lives as long as its question. */
export class ProposedEdit {
  private shown?: vscode.Uri;

  constructor(private readonly change: ProposedChange) {}

  async open(): Promise<void> {
    await this.close();
    const { uri, oldText, newText } = this.change;
    const { path } = vscode.Uri.parse(uri);
    this.shown = createVirtualDocument(path, newText);
    const title = `${posix.basename(path)} (Proposed)`;
    // Not a preview, which would take the place of the file that the user is looking at.
    const options = { preview: false, preserveFocus: true };
    const before = createVirtualDocument(path, oldText);
    await vscode.commands.executeCommand("vscode.diff", before, this.shown, title, options);
  }

  async close(): Promise<void> {
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(
        ({ input }) =>
          input instanceof vscode.TabInputTextDiff && input.modified.query === this.shown?.query,
      );
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }
}
