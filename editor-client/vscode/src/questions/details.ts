import * as vscode from "vscode";
import { createVirtualDocument } from "../editor/virtualDocuments";
import { revealHidden } from "../shared/plainText";

/** Opens a question's diff as a read-only document. */
export async function showDetails(diff = ""): Promise<void> {
  const uri = createVirtualDocument("/agent-ls details.diff", revealHidden(diff));
  await vscode.window.showTextDocument(uri);
}
