/** What the editor knows and the server asks for: its problems, and the active file. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type * as wire from "../protocol";

const MAX_PROBLEMS = 1000;
const PATIENCE_MS = 1500;
// A language's server often clears its list, or sends syntax errors, just before the full list.
const SETTLE_MS = 250;
const SEVERITIES = ["error", "warning", "info"] as const;

export async function diagnostics(params: wire.DiagnosticsParams): Promise<wire.DiagnosticsResult> {
  const only = params.uri ? vscode.Uri.parse(params.uri) : undefined;
  if (only) await letLanguageCatchUp(only, params.isAfterEdit);
  const lists = only
    ? [[only, vscode.languages.getDiagnostics(only)] as const]
    : vscode.languages.getDiagnostics().filter(([uri]) => uri.scheme === "file");
  const problems = SEVERITIES.flatMap((severity, rank: vscode.DiagnosticSeverity) =>
    lists.flatMap(([uri, list]) =>
      list
        .filter((found) => found.severity === rank)
        .map(({ range, message }) => ({
          uri: uri.toString(),
          line: range.start.line + 1,
          severity,
          message,
        })),
    ),
  );
  return { diagnostics: problems.slice(0, MAX_PROBLEMS) };
}

async function letLanguageCatchUp(uri: vscode.Uri, isAfterEdit = false): Promise<void> {
  const isIt = (other: vscode.Uri) => other.toString() === uri.toString();
  if (!isAfterEdit && vscode.workspace.textDocuments.some((open) => isIt(open.uri))) return;
  let listener: vscode.Disposable | undefined;
  const fresh = new Promise<void>((resolve) => {
    listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some(isIt)) resolve(sleep(SETTLE_MS));
    });
  });
  // A file that is missing or binary cannot be opened, and has no problems to wait for.
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  if (document && document.languageId !== "plaintext") {
    await Promise.race([fresh, sleep(PATIENCE_MS)]);
  }
  listener?.dispose();
}

export function activeFile(): wire.ActiveFile {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const { document, selection } = editor;
  const { uri, range } = fileBlock(document.uri, selection);
  return { uri, selection: range, selectedText: range && document.getText(selection) };
}

/** The active file or its selection, if it is in the workspace. */
export function activeFileBlock(): wire.FileBlock | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return undefined;
  const { uri } = editor.document;
  return vscode.workspace.getWorkspaceFolder(uri) && fileBlock(uri, editor.selection);
}

export function fileBlock(uri: vscode.Uri, range?: vscode.Range): wire.FileBlock {
  const block = { type: "file", uri: uri.toString() } as const;
  if (!range || range.isEmpty) return block;
  // A Range would turn into an array on its way to JSON.
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  return { ...block, range: { start: plain(range.start), end: plain(range.end) } };
}
