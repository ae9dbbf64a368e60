/** The providers' API keys, in the editor's secret store. */

import * as vscode from "vscode";
import type { SetKeyParams } from "../protocol";

export type ApiKey = SetKeyParams;

const PROVIDERS: { provider: ApiKey["provider"]; label: string }[] = [
  { provider: "gemini", label: "Gemini" },
  { provider: "anthropic", label: "Anthropic" },
  { provider: "openai", label: "OpenAI" },
];

const secretOf = (provider: string) => `${provider}-api-key`;

/** Returns an entry for every provider, so that the server also hears of a removed key. */
export function storedKeys(secrets: vscode.SecretStorage): Promise<ApiKey[]> {
  return Promise.all(
    PROVIDERS.map(async ({ provider }) => ({
      provider,
      key: await secrets.get(secretOf(provider)),
    })),
  );
}

/**
 * Asks for a key, and whose it is if that is not known, and returns a sentence on what was done.
 * An empty key removes the stored one.
 */
export async function askForKey(
  secrets: vscode.SecretStorage,
  known?: string,
): Promise<string | undefined> {
  const options = { title: "Set API Key", placeHolder: "Whose key? A running Ollama needs none." };
  const chosen =
    PROVIDERS.find(({ provider }) => provider === known) ??
    (await vscode.window.showQuickPick(PROVIDERS, options));
  if (!chosen) return undefined;
  const typed = await vscode.window.showInputBox({
    title: `${chosen.label} API Key`,
    prompt: "It is kept in the editor's secret store. Leave it empty to remove the stored key.",
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : "A key has no spaces, and only ASCII characters.",
  });
  if (typed === undefined) return undefined;
  const [secret, key] = [secretOf(chosen.provider), typed.trim()];
  await (key ? secrets.store(secret, key) : secrets.delete(secret));
  return `The ${chosen.label} API key is ${key ? "saved" : "removed"}.`;
}
