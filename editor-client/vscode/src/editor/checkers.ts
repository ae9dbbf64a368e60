/** Tells whether anything checks a document for problems, for which VS Code has no API. */

import * as vscode from "vscode";

interface Manifest {
  main?: string;
  browser?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id?: string }[] };
}

// VS Code checks these itself, but only while a tab holds the file.
const CHECKED_IN_TABS = new Set([
  ...["javascript", "javascriptreact", "typescript", "typescriptreact"],
  ...["json", "jsonc", "snippets", "css", "less", "scss", "html", "handlebars"],
]);

/** The languages in which a problem has appeared that VS Code's own checkers do not explain. */
const seenChecked = new Set<string>();

/**
 * Returns whether VS Code checks the document, an extension is made for its language, or something
 * has been seen to check that language. The last finds linters whose manifests name no language.
 */
export function mayBeChecked(document: vscode.TextDocument): boolean {
  for (const open of vscode.workspace.textDocuments) {
    if (hasProblems(open) && !isCheckedByVsCode(open)) seenChecked.add(open.languageId);
  }
  const { languageId } = document;
  if (languageId === "plaintext") return false;
  return (
    isCheckedByVsCode(document) ||
    seenChecked.has(languageId) ||
    extensionsFor(languageId).some(({ id }) => !id.startsWith("vscode."))
  );
}

/** Milder problems do not count, since a spelling checker reports those in every language. */
function hasProblems({ uri }: vscode.TextDocument): boolean {
  const problems = uri.scheme === "file" ? vscode.languages.getDiagnostics(uri) : [];
  return problems.some(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
}

function isCheckedByVsCode(document: vscode.TextDocument): boolean {
  const { languageId, uri } = document;
  if (languageId === "php") return true;
  if (languageId === "markdown") {
    return vscode.workspace.getConfiguration("markdown", document).get("validate.enabled", false);
  }
  return CHECKED_IN_TABS.has(languageId) && isInTab(uri);
}

function isInTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input }) => {
      if (input instanceof vscode.TabInputTextDiff) return [input.original, input.modified];
      return input instanceof vscode.TabInputText ? [input.uri] : [];
    })
    .some((shown) => shown.toString() === uri.toString());
}

/** Returns the extensions that run code when a file of the language is opened. */
export function extensionsFor(languageId: string): vscode.Extension<unknown>[] {
  return vscode.extensions.all.filter((extension) => isMadeFor(languageId, extension));
}

function isMadeFor(languageId: string, extension: vscode.Extension<unknown>): boolean {
  const { main, browser, activationEvents = [], contributes } = extension.packageJSON as Manifest;
  if (!(main ?? browser)) return false;
  return (
    activationEvents.includes(`onLanguage:${languageId}`) ||
    (Array.isArray(contributes?.languages) &&
      contributes.languages.some(({ id }) => id === languageId))
  );
}
