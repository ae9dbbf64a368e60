/** Gets documents and their language servers ready, for which VS Code has no API. */

import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { extensionsFor } from "../editor/checkers";
import type { TouchedFile } from "../protocol";

const POLL_MS = 100;
const RELOAD_MS = 3000;
const START_MS = 15_000;
// More files are left to the language servers' own watchers.
const MAX_OPENED = 40;
const WATCHER_MS = 1000;

type ReopenDocument = (uri: vscode.Uri, options: { encoding: string }) => Thenable<unknown>;

/** The languages whose server has answered, or has had its time to start. */
const started = new Set<string>();

/** Waits until the language servers can know what the agent has written to these files. */
export async function catchUp(touched: TouchedFile[]): Promise<void> {
  const existing = touched.filter(({ isDeleted }) => !isDeleted).map(({ uri }) => uri);
  const documents = await openUnseen(existing.slice(-MAX_OPENED));
  if (documents.length < touched.length) await sleep(WATCHER_MS);
  await Promise.all(documents.map(reloadIfOutdated));
}

/** Throws if VS Code has an old text of one of these, since every answer would be wrong. */
async function checkCurrent(documents: vscode.TextDocument[]): Promise<void> {
  const areCurrent = await Promise.all(documents.map(reloadIfOutdated));
  const outdated = documents[areCurrent.indexOf(false)];
  if (!outdated) return;
  throw new Error(
    `VS Code has missed a change to ${vscode.workspace.asRelativePath(outdated.uri)}. ` +
      "Use grep_search and replace, or ask the user to run Reload Window.",
  );
}

/** Returns whether the document is current in the end. VS Code's watcher can be late, or miss it. */
async function reloadIfOutdated(document: vscode.TextDocument): Promise<boolean> {
  const isCurrent = async () => !(await isOutdated(document));
  if (await until(WATCHER_MS, isCurrent)) return true;
  // There is no API to reload, but from version 1.100 a change of encoding reads the file again.
  const { encoding } = document as { encoding?: string };
  const reopen = vscode.workspace.openTextDocument as ReopenDocument;
  for (const each of encoding ? [encoding === "utf8" ? "utf8bom" : "utf8", encoding] : []) {
    await reopen(document.uri, { encoding: each }).then(undefined, () => undefined);
  }
  return until(RELOAD_MS, isCurrent);
}

/** Opens files with no tab. Those that are missing or binary are passed over. */
export async function openUnseen(uris: string[]): Promise<vscode.TextDocument[]> {
  const opened = await Promise.allSettled(
    uris.map((uri) => vscode.workspace.openTextDocument(vscode.Uri.parse(uri))),
  );
  return opened.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}

/** Opens a file, and waits for its language server. Throws if it has none. */
export async function readyDocument(
  uri: vscode.Uri,
  related: vscode.TextDocument[],
  token: vscode.CancellationToken,
): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const { languageId } = document;
  await checkCurrent([document, ...related]);
  const hasOutline = async (of: vscode.Uri) =>
    (await vscode.commands.executeCommand("vscode.executeDocumentSymbolProvider", of)) !==
    undefined;
  const answers = async () => {
    // A file with no symbols looks like one with no server, so another may have to show it.
    const others = related.filter((other) => other.languageId === languageId).slice(0, 3);
    const uris = [uri, ...others.map((other) => other.uri)];
    return token.isCancellationRequested || (await Promise.all(uris.map(hasOutline))).some(Boolean);
  };
  if (!started.has(languageId)) {
    const isExpected = extensionsFor(languageId).some(mayServe);
    if (!(await until(isExpected ? START_MS : 0, answers)) && !isExpected) {
      throw new Error(`VS Code has no language server for ${languageId} files. Use grep_search.`);
    }
    if (!token.isCancellationRequested) started.add(languageId);
  }
  // While TypeScript loads a project, it answers most requests from the open files alone, and a
  // rename would miss the others. This request is one that waits for the project.
  const start = new vscode.Position(0, 0);
  await vscode.commands.executeCommand("vscode.executeTypeDefinitionProvider", uri, start);
}

/** Most of VS Code's own extensions for a language only colour it, or complete its snippets. */
function mayServe({ id }: vscode.Extension<unknown>): boolean {
  return !id.startsWith("vscode.") || id.endsWith("-language-features");
}

/** Compares only the ASCII of a UTF-8 file, since VS Code may have used any encoding. */
async function isOutdated(document: vscode.TextDocument): Promise<boolean> {
  const ascii = (text: string) => text.replace(/[^!-~\n ]+/g, "");
  const data = await readFile(document.uri.fsPath).catch(() => undefined);
  if (document.isDirty || !data || !isUtf8(data)) return false;
  return ascii(data.toString()) !== ascii(document.getText());
}

/** Returns whether the test passed in time. It is tried at least once. */
async function until(milliseconds: number, test: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + milliseconds;
  while (!(await test())) {
    if (Date.now() >= deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}
