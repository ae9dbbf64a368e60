/** Read-only documents that exist only in memory: the sides of a diff, and reports. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

const SCHEME = "agent-ls";
/** For the new text of a proposed edit. By it, package.json gives that diff Allow and Deny. */
export const PROPOSED_SCHEME = "agent-ls-proposed";
const SCHEMES = [SCHEME, PROPOSED_SCHEME];
const texts = new Map<string, string>();

export function registerVirtualDocuments(): vscode.Disposable {
  return vscode.Disposable.from(
    ...SCHEMES.map((scheme) =>
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        provideTextDocumentContent: ({ query }) => texts.get(query),
      }),
    ),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (SCHEMES.includes(uri.scheme)) texts.delete(uri.query);
    }),
  );
}

/** Returns the URI of a new document with that text. The path decides its name and language. */
export function createVirtualDocument(path: string, text = "", scheme = SCHEME): vscode.Uri {
  const query = randomUUID();
  texts.set(query, text);
  return vscode.Uri.from({ scheme, path, query });
}
