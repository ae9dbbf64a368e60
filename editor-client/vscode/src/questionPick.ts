/** Asks one question in a quick pick. Only a deliberate choice approves. */

import * as vscode from "vscode";
import { revealHidden } from "./plainText";
import type { Answer, ApproveParams } from "./protocol";
import { questionRows, type Row } from "./questionRows";

type Item = vscode.QuickPickItem & Row;

export function pickAnswer(question: ApproveParams, closed: AbortSignal): Promise<Answer | null> {
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = revealHidden(question.title);
  picker.placeholder = "Choose with the mouse or the arrow keys. Escape denies.";
  picker.items = questionRows(question).map(itemOf);
  // The user may go to the chat or to a file to judge the question.
  picker.ignoreFocusOut = true;

  let answer: Answer | null = null;
  let wantsNote: boolean | undefined;
  picker.onDidAccept(() => {
    // Typed text filters Deny away, so Enter after words meant for elsewhere would approve.
    if (picker.value) return picker.hide();
    const { optionId, asksForNote } = picker.selectedItems[0] ?? {};
    if (optionId === undefined) return;
    answer = { optionId };
    wantsNote = asksForNote;
    picker.hide();
  });
  closed.addEventListener("abort", () => picker.hide());
  return new Promise((resolve) => {
    picker.onDidHide(() => {
      picker.dispose();
      resolve(wantsNote ? denyWithNote(closed) : answer);
    });
    picker.show();
  });
}

async function denyWithNote(closed: AbortSignal): Promise<Answer> {
  const closer = new vscode.CancellationTokenSource();
  closed.addEventListener("abort", () => closer.cancel());
  const options = { title: "What should the agent do instead?", ignoreFocusOut: true };
  const note = await vscode.window.showInputBox(options, closer.token);
  return { optionId: "deny", note: note || undefined };
}

function itemOf(row: Row): Item {
  if (row.isHeading) return { ...row, kind: vscode.QuickPickItemKind.Separator };
  if (row.optionId === undefined) return row;
  return { ...row, iconPath: new vscode.ThemeIcon(iconOf(row.optionId)) };
}

function iconOf(optionId: string): string {
  if (optionId === "deny") return "close";
  if (optionId === "allow") return "check";
  return optionId.startsWith("allow") ? "check-all" : "arrow-right";
}
