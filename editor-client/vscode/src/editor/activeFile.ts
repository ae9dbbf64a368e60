/** The active editor's file and selection, in the protocol's terms. */

import * as vscode from "vscode";
import type * as wire from "../protocol";
import type { Content, FileAttachment } from "../shared/messages";
import { wireRange } from "./ranges";

let lastActive: vscode.TextEditor | undefined;

/** Returns the active text editor. While a chat's tab is active, that is the last one in view. */
export function currentEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  lastActive = activeTextEditor ?? visibleTextEditors.find((editor) => editor === lastActive);
  return lastActive;
}

/** Answers the server's `agent/_activeFile`. */
export function activeFile(): wire.ActiveFile {
  const editor = currentEditor();
  if (editor?.document.uri.scheme !== "file") return {};
  const { document, selection } = editor;
  const { uri, range } = fileBlock(document.uri, selection);
  return { uri, selection: range, selectedText: range && document.getText(selection) };
}

/** Returns the attachment for a file, or for a range of it, without the range's text. */
export function fileBlock(uri: vscode.Uri, range?: vscode.Range): FileAttachment {
  const block = { type: "file", uri: uri.toString() } as const;
  return !range || range.isEmpty ? block : { ...block, range: wireRange(range) };
}

/** Returns the document at that URI, if VS Code has it open. */
export function documentAt(uri: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}

/** Gives each selection the lines that it has now, since the file may change while it waits. */
export function withSelectedLines(content: Content): Content {
  return content.map((block) => {
    if (block.type !== "file" || block._selectedLines !== undefined) return block;
    const document = documentAt(block.uri);
    if (!document) return block;
    if (!block.range)
      return document.uri.scheme === "file"
        ? block
        : { ...block, _selectedLines: document.getText() };
    const { start, end } = block.range;
    // A selection that ends at the start of a line holds nothing of that line.
    const lines = new vscode.Range(start.line, 0, end.character ? end.line + 1 : end.line, 0);
    return { ...block, _selectedLines: document.getText(lines) };
  });
}
