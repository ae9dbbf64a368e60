/** Takes the user from something in the chat to the editor. */

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as vscode from "vscode";
import type { FileBlock } from "../protocol";
import type { Request } from "../server/requests";

/**
 * Opens a file that a reply names. A model often gives only the end of a path, so the workspace is
 * searched for that.
 */
export async function openReference(request: Request, path: string, line?: number) {
  const exact = resolve(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "", path);
  if (existsSync(exact)) return openLocation(vscode.Uri.file(exact), line);
  const { files } = await request("agent/_findFiles", { query: path });
  const match = files.find(({ label }) => `/${label}`.endsWith(`/${path}`));
  if (!match) throw new Error(`There is no ${path} in this project.`);
  return openLocation(vscode.Uri.parse(match.uri), line);
}

export function openAttachment({ uri, range }: FileBlock): Promise<void> {
  return openLocation(vscode.Uri.parse(uri), range && range.start.line + 1);
}

export async function insertAtCursor(text: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("Open a file to insert the code into.");
  await editor.edit((edit) => edit.replace(editor.selection, text));
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

/** Opens a file at a line that is counted from 1, or reveals a folder in the explorer. */
export async function openLocation(uri: vscode.Uri, line?: number): Promise<void> {
  const isFolder = statSync(uri.fsPath).isDirectory();
  if (isFolder) return vscode.commands.executeCommand("revealInExplorer", uri);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}
