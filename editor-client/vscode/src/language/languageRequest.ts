/** Answers the server's `agent/_language` with VS Code's own language features. */

import * as vscode from "vscode";
import type * as wire from "../protocol";
import { catchUp, openUnseen, readyDocument } from "./documents";
import { type AnyLocation, flatSymbols, hoverText, locationOf, renameResult } from "./results";

const { executeCommand } = vscode.commands;

/** Nothing is applied, shown or focused. A thrown error's message goes to the model. */
export async function answerLanguageRequest(
  params: wire.LanguageParams,
  token: vscode.CancellationToken,
): Promise<wire.LanguageResult> {
  await catchUp(params.touched);
  const related = await openUnseen(params.related);
  const uri = params.uri ? vscode.Uri.parse(params.uri) : undefined;
  if (uri) await readyDocument(uri, related, token);
  const position = new vscode.Position(params.line ?? 0, params.before?.length ?? 0);
  const ask = <T>(feature: string, ...rest: unknown[]) =>
    executeCommand<T | undefined>(`vscode.execute${feature}Provider`, ...rest);

  switch (params.action) {
    case "definition":
    case "references": {
      const feature = params.action === "definition" ? "Definition" : "Reference";
      return { locations: (await ask<AnyLocation[]>(feature, uri, position))?.map(locationOf) };
    }
    case "hover":
      return { text: hoverText((await ask<vscode.Hover[]>("Hover", uri, position)) ?? []) };
    case "outline":
      return { symbols: flatSymbols((await ask<[]>("DocumentSymbol", uri)) ?? [], params.uri) };
    case "symbols":
      return { symbols: flatSymbols((await ask<[]>("WorkspaceSymbol", params.text)) ?? []) };
    case "rename": {
      // Only this step gives a language's own reason for a refusal.
      await executeCommand("vscode.prepareRename", uri, position);
      const edit = await ask<vscode.WorkspaceEdit>("DocumentRename", uri, position, params.text);
      return edit ? renameResult(edit) : {};
    }
  }
}
