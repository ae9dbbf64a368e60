/** Converts the results of VS Code's language features to those of the protocol. */

import type * as vscode from "vscode";
import { wireRange } from "../editor/ranges";
import type * as wire from "../protocol";

export type AnyLocation = vscode.Location | vscode.LocationLink;
type AnySymbol = vscode.DocumentSymbol | vscode.SymbolInformation;

interface FileOperation {
  from?: vscode.Uri;
  to?: vscode.Uri;
}

export function locationOf(found: AnyLocation): wire.Location {
  if ("uri" in found) return at(found.uri.toString(), found.range);
  const { targetUri, targetRange, targetSelectionRange } = found;
  return at(targetUri.toString(), targetSelectionRange ?? targetRange, targetRange);
}

/** `whole` is the declaration around the name, if that is known. */
function at(uri: string, name: vscode.Range, whole?: vscode.Range): wire.Location {
  const { line, character } = name.start;
  const isOnlyTheName = !whole || (whole.isEqual(name) && whole.isSingleLine);
  const end = isOnlyTheName ? (name.isSingleLine ? undefined : name.end) : whole.end;
  // A range that ends at the start of a line does not include that line.
  const lastLine = end && Math.max(line, end.line - (end.character === 0 ? 1 : 0));
  return { uri, line, character, lastLine };
}

/** Returns a tree of symbols as a list. `uri` is their file, if they are an outline. */
export function flatSymbols(symbols: AnySymbol[], uri = "", parents: string[] = []): wire.Symbol[] {
  return symbols.flatMap((symbol) => {
    // VS Code counts the kinds from 0, and LSP from 1.
    const common = { name: symbol.name, kind: symbol.kind + 1 };
    if ("selectionRange" in symbol) {
      const { selectionRange, range, detail, children } = symbol;
      const own = { ...common, ...at(uri, selectionRange, range), parents, detail };
      return [own, ...flatSymbols(children, uri, [...parents, symbol.name])];
    }
    const { location, containerName } = symbol;
    if (!location.range) return [];
    return [{ ...common, ...locationOf(location), parents: containerName ? [containerName] : [] }];
  });
}

export function hoverText(hovers: vscode.Hover[]): string {
  return hovers
    .flatMap(({ contents }) => contents)
    .map((content) => (typeof content === "string" ? content : content.value).trim())
    .filter(Boolean)
    .join("\n\n");
}

export function renameResult(edit: vscode.WorkspaceEdit): wire.LanguageResult {
  const files = edit.entries().map(([uri, edits]) => ({
    uri: uri.toString(),
    edits: edits.map(({ range, newText }) => ({ range: wireRange(range), newText })),
  }));
  // The public API lists only the edits to text, and not the files that move with a class.
  const operations = (edit as { _allEntries?(): FileOperation[] })._allEntries?.() ?? [];
  const moves = operations.flatMap(({ from, to }) =>
    from && to ? [{ oldUri: from.toString(), newUri: to.toString() }] : [],
  );
  return { files, moves };
}
