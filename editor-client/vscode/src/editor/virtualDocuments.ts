/** Read-only documents that exist only in memory: the sides of a diff, and reports. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

const SCHEME = "agent-ls";
const texts = new Map<string, string>();

export function registerVirtualDocuments(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) texts.delete(uri.query);
    }),
  );
}

/** Returns the URI of a new document with that text. The path decides its name and language. */
export function createVirtualDocument(path: string, text = ""): vscode.Uri {
  const query = randomUUID();
  texts.set(query, text);
  return vscode.Uri.from({ scheme: SCHEME, path, query });
}
