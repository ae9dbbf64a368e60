/** Lets the user choose one of this project's earlier chats. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { defuse, revealHidden } from "./plainText";
import type { SessionSummary } from "./protocol";

export async function chooseSession(server: Connection): Promise<string | undefined> {
  const sessions: SessionSummary[] = [];
  let cursor: string | undefined;
  do {
    const page = await server.request("agent/listSessions", { cursor });
    sessions.push(...page.sessions);
    cursor = page.nextCursor;
  } while (cursor);

  const items = sessions.map(({ sessionId, title, updatedAt }) => ({
    label: defuse(revealHidden(title)),
    description: new Date(updatedAt).toLocaleString(),
    sessionId,
  }));
  const placeHolder = items.length ? "Go on with which chat?" : "This project has no chats yet.";
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.sessionId;
}
