/** The Gemini API key, in the editor's secret store. */

import * as vscode from "vscode";

const SECRET = "gemini-api-key";

export function storedKey(secrets: vscode.SecretStorage): Thenable<string | undefined> {
  return secrets.get(SECRET);
}

export async function askForKey(secrets: vscode.SecretStorage): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "Gemini API Key",
    prompt: "It is kept in the editor's secret store. Leave it empty to remove the stored key.",
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : "A key has no spaces, and only ASCII characters.",
  });
  if (typed === undefined) return;
  const key = typed.trim();
  await (key ? secrets.store(SECRET, key) : secrets.delete(SECRET));
  void vscode.window.showInformationMessage(`The Gemini API key is ${key ? "saved" : "removed"}.`);
}
