import type * as vscode from "vscode";
import type * as wire from "../protocol";

/** Returns the range as plain data. VS Code's own would turn into an array on its way to JSON. */
export function wireRange({ start, end }: vscode.Range): wire.Range {
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  return { start: plain(start), end: plain(end) };
}
