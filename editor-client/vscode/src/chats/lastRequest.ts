import * as vscode from "vscode";
import { createVirtualDocument } from "../editor/virtualDocuments";
import { showToast } from "../notifications/toast";
import type { Request } from "../server/requests";

const NONE = "This chat has no request to show. Send a prompt, and then try again.";

/** Opens what the chat's last request to a model held, as a read-only document. */
export async function showLastRequest(request: Request, sessionId?: string): Promise<void> {
  const { text } = sessionId ? await request("agent/_lastRequest", { sessionId }) : {};
  if (text === undefined) return showToast({ severity: "info", message: NONE });
  await vscode.window.showTextDocument(createVirtualDocument("/agent-ls last request.txt", text));
}
