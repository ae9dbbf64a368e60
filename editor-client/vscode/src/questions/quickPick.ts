/** Asks one question in a quick pick. Only a deliberate choice approves. */

import * as vscode from "vscode";
import type { Answer, ApproveParams } from "../protocol";
import { revealHidden } from "../shared/plainText";
import { questionRows, type Row } from "./quickPickRows";

type Item = vscode.QuickPickItem & Row;

/**
 * How a quick pick ended. `isAccepted` is false if it just closed, as when another took its place.
 */
export type Picked = "review" | { answer: Answer | null; isAccepted: boolean };

/** Shows the question until the user chooses, or `closed` aborts. */
export async function pickAnswer(
  question: ApproveParams,
  closed: AbortSignal,
  isFromChat: boolean,
): Promise<Picked> {
  /**
   * Switches the keybinding by which Escape returns to the chat. The API cannot tell Escape from
   * F1, whose palette needs the focus.
   */
  letEscapeReturnToChat(isFromChat);
  try {
    const { row, isAccepted } = await pickRow(question, closed);
    if (row?.isReview) return "review";
    if (row?.asksForNote) return await denyWithNote(closed);
    return { answer: row?.optionId === undefined ? null : { optionId: row.optionId }, isAccepted };
  } finally {
    letEscapeReturnToChat(false);
  }
}

/** By a keybinding, since the API cannot tell Escape from F1, whose palette needs the focus. */
function letEscapeReturnToChat(isOn: boolean): void {
  void vscode.commands.executeCommand("setContext", "agent-ls.isAskingFromChat", isOn);
}

function pickRow(question: ApproveParams, closed: AbortSignal) {
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = revealHidden(question.title);
  picker.placeholder = "Choose with the mouse or the arrow keys. Escape denies.";
  picker.items = questionRows(question).map(itemOf);
  // The user may go to the chat or to a file to judge the question.
  picker.ignoreFocusOut = true;

  const result: { row?: Row; isAccepted: boolean } = { isAccepted: false };
  picker.onDidAccept(() => {
    // Typed text filters Deny away, so Enter after words meant for elsewhere would approve.
    const row = picker.value ? undefined : picker.selectedItems[0];
    if (!picker.value && row?.optionId === undefined && !row?.isReview) return;
    Object.assign(result, { row, isAccepted: true });
    picker.hide();
  });
  closed.addEventListener("abort", () => picker.hide());
  return new Promise<typeof result>((resolve) => {
    picker.onDidHide(() => {
      picker.dispose();
      resolve(result);
    });
    picker.show();
  });
}

async function denyWithNote(closed: AbortSignal): Promise<Picked> {
  const closer = new vscode.CancellationTokenSource();
  closed.addEventListener("abort", () => closer.cancel());
  const options = { title: "What should the agent do instead?", ignoreFocusOut: true };
  const note = await vscode.window.showInputBox(options, closer.token);
  return { answer: { optionId: "deny", note: note || undefined }, isAccepted: note !== undefined };
}

function itemOf(row: Row): Item {
  if (row.isHeading) return { ...row, kind: vscode.QuickPickItemKind.Separator };
  if (row.isReview) return { ...row, iconPath: new vscode.ThemeIcon("eye") };
  if (row.optionId === undefined) return row;
  return { ...row, iconPath: new vscode.ThemeIcon(iconOf(row.optionId)) };
}

function iconOf(optionId: string): string {
  if (optionId === "deny") return "close";
  if (optionId === "allow") return "check";
  return optionId.startsWith("allow") ? "check-all" : "arrow-right";
}
