/** The tour: a copy of a small project that shows what hooks can do. */

import { existsSync } from "node:fs";
import { cp, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Content, ServerState } from "../shared/messages";

const SCRIPT = ".agent-ls/tour.json";
const TOUR_STARTED_KEY = "tourRevealed";

export const TOUR_PROMPT: Content = [{ type: "text", text: "Make the tests pass." }];

/** Opens a new copy of the tour, with a scripted model unless a real one is set up. */
export async function startTour(bundled: string, server: ServerState): Promise<void> {
  const project = join(await mkdtemp(join(tmpdir(), "agent-ls-tour-")), "shop");
  await cp(bundled, project, { recursive: true });
  const status = server.phase === "running" ? server.status : undefined;
  if (!status || status.needsKey || status.isScripted) {
    const settings = JSON.stringify({ model: `script/${SCRIPT}` });
    await writeFile(join(project, ".agent-ls/settings.local.json"), `${settings}\n`);
  }
  const options = { forceNewWindow: vscode.workspace.workspaceFolders !== undefined };
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(project), options);
}

/** Returns true once: the first time that a copy of the tour is opened. */
export async function claimTourStart(workspaceState: vscode.Memento): Promise<boolean> {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!project || !existsSync(join(project, SCRIPT)) || workspaceState.get(TOUR_STARTED_KEY))
    return false;
  await workspaceState.update(TOUR_STARTED_KEY, true);
  return true;
}
