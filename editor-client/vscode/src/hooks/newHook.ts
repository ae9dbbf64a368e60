import * as vscode from "vscode";
import type { Request } from "../server/requests";

const SCOPES = [
  { label: "This project", description: "Shared with whoever has its files", scope: "project" },
  { label: "All my projects", description: "In your own settings", scope: "user" },
] as const;

/** Asks for a recipe and a scope, has the server add the hook, and opens it. */
export async function newHook(request: Request): Promise<void> {
  const { recipes } = await request("agent/_listRecipes", {});
  const recipe = await vscode.window.showQuickPick(
    recipes.map(({ id, title, event }) => ({ id, label: title, description: event })),
    { title: "New Hook", placeHolder: "Start from which recipe?", matchOnDescription: true },
  );
  if (!recipe) return;
  const target = await vscode.window.showQuickPick(SCOPES, { title: "Where Does It Apply?" });
  if (!target) return;
  const { uri } = await request("agent/_addHook", { recipeId: recipe.id, scope: target.scope });
  await vscode.window.showTextDocument(vscode.Uri.parse(uri));
}
