/** The tour: a copy of a small project whose hooks have something to say. */

import { existsSync } from "node:fs";
import { cp, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Content, ServerState } from "../shared/messages";

const SCRIPT = ".agent-ls/tour.json";
const GREETED = "tourRevealed";

export const TOUR_PROMPT: Content = [{ type: "text", text: "Make the tests pass." }];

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

/** True once: the first time that a copy of the tour is opened. */
export async function isTourBeginning(memory: vscode.Memento): Promise<boolean> {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!project || !existsSync(join(project, SCRIPT)) || memory.get(GREETED)) return false;
  await memory.update(GREETED, true);
  return true;
}
