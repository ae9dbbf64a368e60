/** The active editor's file and selection, in the protocol's terms. */

import * as vscode from "vscode";
import type * as wire from "../protocol";

/** Answers the server's `agent/_activeFile`. */
export function activeFile(): wire.ActiveFile {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const { document, selection } = editor;
  const { uri, range } = fileBlock(document.uri, selection);
  return { uri, selection: range, selectedText: range && document.getText(selection) };
}

/** Returns the active file or its selection as an attachment, if it is in the workspace. */
export function activeFileBlock(): wire.FileBlock | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return undefined;
  const { uri } = editor.document;
  return vscode.workspace.getWorkspaceFolder(uri) && fileBlock(uri, editor.selection);
}

/** Returns the attachment for a file, or for a range of it. */
export function fileBlock(uri: vscode.Uri, range?: vscode.Range): wire.FileBlock {
  const block = { type: "file", uri: uri.toString() } as const;
  if (!range || range.isEmpty) return block;
  // A Range would turn into an array on its way to JSON.
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  return { ...block, range: { start: plain(range.start), end: plain(range.end) } };
}
