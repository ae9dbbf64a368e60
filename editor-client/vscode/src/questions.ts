/** Asks the server's questions in a quick pick. Only a deliberate choice approves. */

import * as vscode from "vscode";
import { revealHidden } from "./plainText";
import type { Answer, ApproveParams } from "./protocol";
import { questionRows, type Row } from "./questionRows";

type Item = vscode.QuickPickItem & Row;

export class Questions {
  // A second quick pick would replace the first, and so deny it unseen.
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly revealChat: () => Promise<void>) {}

  ask(question: ApproveParams, withdrawn: AbortSignal): Promise<Answer | null> {
    const answer = this.queue.then(async () => {
      if (!withdrawn.aborted) await this.revealChat();
      return withdrawn.aborted ? null : pick(question, withdrawn);
    });
    this.queue = answer.catch(() => null);
    return answer;
  }
}

function pick(question: ApproveParams, withdrawn: AbortSignal): Promise<Answer | null> {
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
  withdrawn.addEventListener("abort", () => picker.hide());
  return new Promise((resolve) => {
    picker.onDidHide(() => {
      picker.dispose();
      resolve(wantsNote ? denyWithNote(withdrawn) : answer);
    });
    picker.show();
  });
}

async function denyWithNote(withdrawn: AbortSignal): Promise<Answer> {
  const closer = new vscode.CancellationTokenSource();
  withdrawn.addEventListener("abort", () => closer.cancel());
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
