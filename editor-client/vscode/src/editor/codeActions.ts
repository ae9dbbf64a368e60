/**
 * Add to chat, explain and fix. Their prompts only point at code and problems: the server reads
 * those by tool calls, which the user's hooks and rules judge.
 */

import * as vscode from "vscode";
import type { Content } from "../shared/messages";
import { fileBlock } from "./activeFile";

const LINES_AROUND_A_PROBLEM = 20;

export interface CodeRange {
  document: vscode.TextDocument;
  range: vscode.Range;
}

export const codeActionProvider: vscode.CodeActionProvider = {
  provideCodeActions(document, range, { diagnostics }) {
    const offer = (title: string, name: string, kind: vscode.CodeActionKind, at: vscode.Range) => {
      const action = new vscode.CodeAction(title, kind);
      const code: CodeRange = { document, range: at };
      action.command = { title, command: `agent-ls.${name}`, arguments: [code] };
      return action;
    };
    const { QuickFix, Empty } = vscode.CodeActionKind;
    const problem = diagnostics.find((one) => one.severity <= vscode.DiagnosticSeverity.Warning);
    const actions = problem ? [offer("Fix with agent-ls", "fix", QuickFix, problem.range)] : [];
    if (range.isEmpty) return actions;
    return [
      ...actions,
      offer("Explain with agent-ls", "explain", Empty.append("agent-ls"), range),
      offer("Add to agent-ls Chat", "addToChat", Empty.append("agent-ls"), range),
    ];
  },
};

/**
 * Returns the code that a command acts on. The light bulb passes a range, a menu passes a URI, and
 * the palette passes nothing.
 */
export function codeRangeOf(argument?: CodeRange | vscode.Uri): CodeRange {
  if (argument && "document" in argument) return argument;
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") throw new Error("Open a saved file first.");
  return { document: editor.document, range: editor.selection };
}

export function mention({ document, range }: CodeRange): Content {
  return [fileBlock(document.uri, range)];
}

export function explainPrompt(code: CodeRange): Content {
  const text = code.range.isEmpty ? "Explain this file." : "Explain this code.";
  return [{ type: "text", text }, ...mention(code)];
}

export function fixPrompt({ document, range }: CodeRange): Content {
  const [first, last] = [range.start.line, range.end.line];
  const from = Math.max(0, first - LINES_AROUND_A_PROBLEM);
  const around = new vscode.Range(from, 0, last + LINES_AROUND_A_PROBLEM + 1, 0);
  const where = `${vscode.workspace.asRelativePath(document.uri)}:${first + 1}`;
  return [
    { type: "text", text: `Fix the problem at ${where}.` },
    fileBlock(document.uri, document.validateRange(around)),
    { type: "problems" },
  ];
}
