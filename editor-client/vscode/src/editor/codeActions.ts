/**
 * Add to chat, explain and fix. The server takes the code and problems of their prompts through
 * tool calls, which the user's hooks and rules judge.
 */

import * as vscode from "vscode";
import type { Content } from "../shared/messages";
import { currentEditor, fileBlock, withSelectedLines } from "./activeFile";

const LINES_AROUND_A_PROBLEM = 20;
const MAX_FIXES = 5;
const SEVERITIES = ["error", "warning", "info", "info"] as const;

export interface CodeRange {
  document: vscode.TextDocument;
  range: vscode.Range;
  /** The one that the user chose in the light bulb's menu. */
  problem?: vscode.Diagnostic;
}

export const codeActionProvider: vscode.CodeActionProvider = {
  provideCodeActions(document, range, { diagnostics }) {
    const offer = (title: string, name: string, kind: vscode.CodeActionKind, code: CodeRange) => {
      const action = new vscode.CodeAction(title, kind);
      action.command = { title, command: `agent-ls.${name}`, arguments: [code] };
      return action;
    };
    const { QuickFix, Empty } = vscode.CodeActionKind;
    const problems = diagnostics.filter((one) => one.severity <= vscode.DiagnosticSeverity.Warning);
    const fixes = problems.slice(0, MAX_FIXES).map((problem) => {
      const which = problems.length > 1 ? `: ${problem.message.split("\n")[0]}` : "";
      const code = { document, range: problem.range, problem };
      return offer(`Fix with agent-ls${which}`, "fix", QuickFix, code);
    });
    if (range.isEmpty) return fixes;
    return [
      ...fixes,
      offer("Explain with agent-ls", "explain", Empty.append("agent-ls"), { document, range }),
      offer("Add to agent-ls Chat", "addToChat", Empty.append("agent-ls"), { document, range }),
    ];
  },
};

/**
 * Returns the code that a command acts on. The light bulb passes a range, a menu passes a URI, and
 * the palette passes nothing.
 */
export function codeRangeOf(argument?: CodeRange | vscode.Uri): CodeRange {
  if (argument && "document" in argument) return argument;
  const editor = currentEditor();
  if (!editor) throw new Error("Open a file first.");
  return { document: editor.document, range: editor.selection };
}

export function mention({ document, range }: CodeRange): Content {
  // Such a document can hold a file's text, as in a diff, where no rule or hook would know it.
  if (!["file", "untitled"].includes(document.uri.scheme))
    throw new Error("This is not the file itself. Open the file, or paste the text into the chat.");
  return withSelectedLines([fileBlock(document.uri, range)]);
}

export function explainPrompt(code: CodeRange): Content {
  const text = code.range.isEmpty ? "Explain this file." : "Explain this code.";
  return [{ type: "text", text }, ...mention(code)];
}

export function fixPrompt(code: CodeRange): Content {
  const { document } = code;
  if (document.uri.scheme !== "file") throw new Error("Save the file first, so it can be edited.");
  const problems = code.problem ? [code.problem] : problemsAt(code);
  if (problems.length === 0)
    throw new Error("There is no problem here. Put the cursor on a line that has one.");
  const range = problems.map((one) => one.range).reduce((all, one) => all.union(one));
  const from = Math.max(0, range.start.line - LINES_AROUND_A_PROBLEM);
  const around = new vscode.Range(from, 0, range.end.line + LINES_AROUND_A_PROBLEM + 1, 0);
  const where = `${vscode.workspace.asRelativePath(document.uri)}:${range.start.line + 1}`;
  const _chosen = problems.map(({ range, severity, message }) => ({
    uri: document.uri.toString(),
    line: range.start.line + 1,
    severity: SEVERITIES[severity],
    message,
  }));
  return [
    { type: "text", text: `Fix the problem${problems.length > 1 ? "s" : ""} at ${where}.` },
    ...mention({ document, range: document.validateRange(around) }),
    { type: "problems", _chosen },
  ];
}

/** Returns the problems under the cursor or in the selection, or else those on its lines. */
function problemsAt({ document, range }: CodeRange): vscode.Diagnostic[] {
  const onLines = vscode.languages
    .getDiagnostics(document.uri)
    .filter(({ severity }) => severity !== vscode.DiagnosticSeverity.Hint)
    .filter(
      (one) => one.range.start.line <= range.end.line && range.start.line <= one.range.end.line,
    );
  const touched = onLines.filter((one) => one.range.intersection(range));
  return touched.length > 0 ? touched : onLines;
}
