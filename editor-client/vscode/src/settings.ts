/** The extension's settings, which package.json describes. */

import * as vscode from "vscode";
import type { Level } from "./notifications/notifier";

interface Settings {
  notifications: Level;
  attachActiveFile: boolean;
  openProposedEdits: boolean;
}

export function setting<Name extends keyof Settings>(name: Name): Settings[Name] {
  return vscode.workspace.getConfiguration("agent-ls").get<Settings[Name]>(name)!;
}
