/** Takes the user from something in the chat to the editor. */

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as vscode from "vscode";
import type { FileBlock } from "../protocol";
import type { Request } from "../server/requests";
import { asLabel } from "../shared/plainText";
import { currentEditor } from "./activeFile";

/**
 * Opens a file that a reply or a tool call names. A model often gives only the end of a path, so
 * the user chooses if several files end in it.
 */
export async function openReference(request: Request, path: string, line?: number) {
  // A tool can also have used a file that is ignored, or outside the project.
  const exact = resolve(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "", path);
  if (existsSync(exact) && statSync(exact).isFile()) {
    return openLocation(vscode.Uri.file(exact), line);
  }
  const { files } = await request("agent/_resolveFiles", { names: [path] });
  const uris = files.flatMap((file) => file.uris).map((uri) => vscode.Uri.parse(uri));
  if (uris.length === 0) throw new Error(`There is no ${asLabel(path)} in this project.`);
  const chosen = uris.length === 1 ? uris[0] : await chooseFile(path, uris);
  if (chosen) await openLocation(chosen, line);
}

async function chooseFile(name: string, uris: vscode.Uri[]): Promise<vscode.Uri | undefined> {
  const rows = uris.map((uri) => ({ label: asLabel(vscode.workspace.asRelativePath(uri)), uri }));
  const options = { title: `Open ${name}`, placeHolder: "Several files have this name" };
  return (await vscode.window.showQuickPick(rows, options))?.uri;
}

export function openAttachment({ uri, range }: FileBlock): Promise<void> {
  return openLocation(vscode.Uri.parse(uri), range && range.start.line + 1);
}

export async function insertAtCursor(text: string): Promise<void> {
  const editor = currentEditor();
  if (!editor) throw new Error("Open a file to insert the code into.");
  await editor.edit((edit) => edit.replace(editor.selection, text));
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

/** Opens a file at a line that is counted from 1, or reveals a folder in the explorer. */
export async function openLocation(uri: vscode.Uri, line?: number): Promise<void> {
  const isFolder = uri.scheme === "file" && statSync(uri.fsPath).isDirectory();
  if (isFolder) return vscode.commands.executeCommand("revealInExplorer", uri);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}
