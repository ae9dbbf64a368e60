import { statSync } from "node:fs";
import * as vscode from "vscode";
import { pathBlock } from "../chats/prompts/mentions";
import type { Content } from "../shared/messages";

/** Returns the attachments for files and folders, as the explorer or a drop names them. */
export function attachmentsAt(uris: vscode.Uri[]): Content {
  return uris.map(({ scheme, authority, path }) => {
    // In a remote window, a drop has the window's own scheme. A UNC path's host is its authority.
    const file = vscode.Uri.file(scheme === "file" && authority ? `//${authority}${path}` : path);
    const found = statSync(file.fsPath, { throwIfNoEntry: false });
    if (!found) throw new Error(`${path} was not attached: there is no such file here.`);
    return pathBlock(file.toString(), found.isDirectory());
  });
}
