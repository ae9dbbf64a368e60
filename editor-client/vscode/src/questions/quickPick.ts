/** Asks one question in a quick pick. Only a deliberate choice answers it. */

import * as vscode from "vscode";
import type { Answer, ApproveParams, TextBlock } from "../protocol";
import { revealHidden } from "../shared/plainText";
import { noteGoesWith } from "../shared/questionParts";
import { withEscapeToChat } from "../views/escape";
import { questionRows, type Row } from "./quickPickRows";
import { UpKeyTracker } from "./upKeyTracker";

type Item = vscode.QuickPickItem & Row;

/**
 * How a quick pick ended. `text`: the user typed into it, and pressed Enter. `closed`: the user
 * left it. `withdrawn`: its question ended while it had the keyboard.
 */
export type Picked =
  | { type: "answer"; answer: Answer }
  | { type: "review" }
  | { type: "details" }
  | { type: "closed" }
  | { type: "withdrawn" }
  | TextBlock;

const ACTION_ICONS = { note: "comment", details: "file", review: "eye" };

/** Shows the question until the user chooses or closes it, or `closed` aborts. */
export function pickAnswer(
  question: ApproveParams,
  closed: AbortSignal,
  { isFromChat, isUnasked }: { isFromChat: boolean; isUnasked: boolean },
): Promise<Picked> {
  return withEscapeToChat(isFromChat, () =>
    question.kind === "agent"
      ? pickOrWrite(question, closed, isUnasked)
      : pickWithNote(question, closed),
  );
}

/** Asks the model's own question. Words that were typed into the list still need a second Enter. */
async function pickOrWrite(
  question: ApproveParams,
  closed: AbortSignal,
  isUnasked: boolean,
): Promise<Picked> {
  const picked = await pickRow(question, undefined, closed);
  if (picked.type !== "note" && (picked.type !== "text" || isUnasked)) return picked;
  if (closed.aborted) return { type: "withdrawn" };
  const typed = picked.type === "text" ? picked.text : undefined;
  const note = await askForNote(revealHidden(question.title), typed, closed);
  return note ? { type: "answer", answer: { optionId: "allow", note } } : { type: "closed" };
}

async function pickWithNote(question: ApproveParams, closed: AbortSignal): Promise<Picked> {
  const isForDenial = noteGoesWith(question) === "deny";
  const title = isForDenial ? "What should the agent do instead?" : "A note to go with your answer";
  let note: string | undefined;
  while (!closed.aborted) {
    const picked = await pickRow(question, note, closed);
    if (picked.type !== "note") return picked;
    if (closed.aborted) return { type: "withdrawn" };
    note = await askForNote(title, note, closed);
    if (note === undefined) break;
    if (note && isForDenial) return { type: "answer", answer: { optionId: "deny", note } };
  }
  return { type: "closed" };
}

function pickRow(question: ApproveParams, note: string | undefined, closed: AbortSignal) {
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = revealHidden(question.title);
  picker.placeholder = "Choose with the mouse or the arrow keys. Escape leaves it for later.";
  picker.items = questionRows(question, note).map(itemOf);

  const rows = picker.items.filter(({ isHeading }) => !isHeading);
  const upKey = new UpKeyTracker(rows.length);
  picker.onDidChangeActive(([row]) => row && upKey.moveTo(rows.indexOf(row)));

  let result: Picked | { type: "note" } | undefined;
  picker.onDidAccept(() => {
    const { optionId, action = "review" } = picker.selectedItems[0] ?? {};
    // Typed text filters Deny away, so Enter after words meant for elsewhere would approve.
    if (picker.value) result ??= { type: "text", text: picker.value };
    else if (optionId === undefined || upKey.isReachedByUp) result ??= { type: action };
    else result ??= { type: "answer", answer: { optionId, note: note || undefined } };
    picker.hide();
  });
  const withdraw = () => {
    // With this setting off, a quick pick stays open while the user types somewhere else.
    const hasKeyboard = vscode.workspace
      .getConfiguration("workbench.quickOpen")
      .get("closeOnFocusLost");
    if (hasKeyboard) result ??= { type: "withdrawn" };
    picker.hide();
  };
  closed.addEventListener("abort", withdraw);
  return new Promise<NonNullable<typeof result>>((resolve) => {
    picker.onDidHide(() => {
      closed.removeEventListener("abort", withdraw);
      picker.dispose();
      resolve(result ?? { type: "closed" });
    });
    picker.show();
  });
}

/** Returns the note, or undefined if its box was closed. */
async function askForNote(title: string, value: string | undefined, closed: AbortSignal) {
  const closer = new vscode.CancellationTokenSource();
  closed.addEventListener("abort", () => closer.cancel());
  const options = { title, value, ignoreFocusOut: true };
  return (await vscode.window.showInputBox(options, closer.token))?.trim();
}

function itemOf(row: Row): Item {
  if (row.isHeading) return { ...row, kind: vscode.QuickPickItemKind.Separator };
  const answer = row.decision ?? row.optionId;
  const icon = row.action ? ACTION_ICONS[row.action] : answer && iconOf(answer);
  return icon ? { ...row, iconPath: new vscode.ThemeIcon(icon) } : row;
}

function iconOf(optionId: string): string {
  if (optionId === "deny") return "close";
  if (optionId === "allow") return "check";
  if (optionId === "useSandbox") return "shield";
  if (optionId.startsWith("putBack")) return "discard";
  return optionId.startsWith("allow") ? "check-all" : "arrow-right";
}
