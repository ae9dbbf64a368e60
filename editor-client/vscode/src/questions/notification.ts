import { once } from "node:events";
import * as vscode from "vscode";
import { asLabel } from "../shared/plainText";
import type { Question } from "../shared/questionParts";

/**
 * Shows the question's title, and a link that opens it, until `done` aborts. It is a progress
 * notification, since only that kind stays as long as it is true, and can then be taken away.
 */
export function notifyOfQuestion({ title, questionId }: Question, done: AbortSignal): void {
  // The link comes first, because the line is clipped.
  const which = encodeURIComponent(JSON.stringify([questionId]));
  const text = `[Answer](command:agent-ls.answerFromNotification?${which}) · ${asLabel(title)}`;
  const options = { location: vscode.ProgressLocation.Notification, title: text };
  void vscode.window.withProgress(options, (progress) => {
    // A bar that moves would say that the agent is at work.
    progress.report({ increment: 100 });
    return once(done, "abort");
  });
}
