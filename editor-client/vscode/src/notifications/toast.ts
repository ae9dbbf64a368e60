import * as vscode from "vscode";
import { messageOf } from "../shared/errors";
import { escapeMarkup, revealReordering } from "../shared/plainText";
import type { Notification } from "./notifier";

/** Shows a notification as plain text. */
export function showToast({ severity, message }: Notification): void {
  const text = escapeMarkup(revealReordering(message));
  if (severity === "error") void vscode.window.showErrorMessage(text);
  else if (severity === "warning") void vscode.window.showWarningMessage(text);
  else void vscode.window.showInformationMessage(text);
}

/** Runs `work`, and shows its error. VS Code would show it too, but would draw any link in it. */
export async function withErrorToast(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    showToast({ severity: "error", message: messageOf(error) });
  }
}
