import * as vscode from "vscode";
import type { Notification } from "./notifier";
import { defuse, messageOf, revealReordering } from "../shared/plainText";

export function toast({ severity, message }: Notification): void {
  const text = defuse(revealReordering(message));
  if (severity === "error") void vscode.window.showErrorMessage(text);
  else if (severity === "warning") void vscode.window.showWarningMessage(text);
  else void vscode.window.showInformationMessage(text);
}

/** VS Code would show a command's error itself, but would draw any link in it. */
export async function reportingErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    toast({ severity: "error", message: messageOf(error) });
  }
}
