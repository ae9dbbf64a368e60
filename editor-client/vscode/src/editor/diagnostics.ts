import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type * as wire from "../protocol";
import { documentAt } from "./activeFile";
import { mayBeChecked } from "./checkers";

const MAX_PROBLEMS = 1000;
const MAX_WAIT_MS = 1500;
// A language's server often clears its list, or sends syntax errors, just before the full list.
const SETTLE_MS = 250;
const SEVERITIES = ["error", "warning", "info"] as const;

/** Answers the server's `agent/_diagnostics` with the editor's problems, errors first. */
export async function diagnostics(params: wire.DiagnosticsParams): Promise<wire.DiagnosticsResult> {
  const only = params.uri ? vscode.Uri.parse(params.uri) : undefined;
  if (only) await waitForDiagnostics(only, params.isAfterEdit);
  const lists = only
    ? [[only, vscode.languages.getDiagnostics(only)] as const]
    : vscode.languages.getDiagnostics().filter(([uri]) => uri.scheme === "file");
  const problems = SEVERITIES.flatMap((severity, rank: vscode.DiagnosticSeverity) =>
    lists.flatMap(([uri, list]) =>
      list
        .filter((diagnostic) => diagnostic.severity === rank)
        .map(({ range, message }) => ({
          uri: uri.toString(),
          line: range.start.line + 1,
          severity,
          message,
        })),
    ),
  );
  const document = only && documentAt(only.toString());
  const isUnchecked = document && problems.length === 0 && !mayBeChecked(document);
  return { diagnostics: problems.slice(0, MAX_PROBLEMS), isUnchecked: isUnchecked || undefined };
}

/** Gives a language's server time to check a file that was just edited, or is not open yet. */
async function waitForDiagnostics(uri: vscode.Uri, isAfterEdit = false): Promise<void> {
  const isTarget = (other: vscode.Uri) => other.toString() === uri.toString();
  if (!isAfterEdit && documentAt(uri.toString())) return;
  let listener: vscode.Disposable | undefined;
  const fresh = new Promise<void>((resolve) => {
    listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some(isTarget)) resolve(sleep(SETTLE_MS));
    });
  });
  // A file that is missing or binary cannot be opened, and has no problems to wait for.
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  if (document && mayBeChecked(document)) {
    await Promise.race([fresh, sleep(MAX_WAIT_MS)]);
  }
  listener?.dispose();
}
