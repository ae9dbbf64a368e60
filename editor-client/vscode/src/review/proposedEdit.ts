/** An edit that waits for approval, in the diff editor. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { documentOf } from "../editor/virtualDocuments";
import type { ProposedChange } from "../protocol";

export class Proposal {
  private shown?: vscode.Uri;

  constructor(private readonly change: ProposedChange) {}

  async open(): Promise<void> {
    await this.close();
    const { uri, oldText, newText } = this.change;
    const { path } = vscode.Uri.parse(uri);
    this.shown = documentOf(path, newText);
    const title = `${posix.basename(path)} (Proposed)`;
    // Not a preview, which would take the place of the file that the user is looking at.
    const options = { preview: false, preserveFocus: true };
    const before = documentOf(path, oldText);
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
