import * as vscode from "vscode";
import { openLocation } from "../editor/navigation";
import type { Request } from "../server/requests";

/** Opens a hook's settings file at its line. */
export async function openHook(request: Request, hookId: string): Promise<void> {
  const { hooks } = await request("agent/_listHooks", {});
  const hook = hooks.find((one) => one.hookId === hookId);
  if (!hook) throw new Error("That hook has since been changed or removed.");
  await openLocation(vscode.Uri.file(hook.source), hook.line);
}
