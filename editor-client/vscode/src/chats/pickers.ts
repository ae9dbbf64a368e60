/** The quick picks for a chat's model and mode. */

import * as vscode from "vscode";
import { showToast } from "../notifications/toast";
import type { Request } from "../server/requests";
import type { Mode } from "../shared/messages";
import { MODES } from "../shared/modes";
import { asLabel } from "../shared/plainText";

const mark = (isCurrent: boolean) => new vscode.ThemeIcon(isCurrent ? "check" : "blank");

export async function pickMode(current?: Mode): Promise<Mode | undefined> {
  const items = (Object.keys(MODES) as Mode[]).map((mode) => ({
    label: MODES[mode].name,
    description: MODES[mode].meaning,
    iconPath: mark(mode === current),
    mode,
  }));
  const title = "Mode, from the Next Tool Call On";
  return (await vscode.window.showQuickPick(items, { title }))?.mode;
}

export async function pickModel(request: Request, current?: string): Promise<string | undefined> {
  const items = request("agent/listModels", {}).then(({ models, problems }) => {
    if (problems.length) showToast({ severity: "warning", message: problems.join(" ") });
    return [
      ...models.map(({ id }) => ({ label: asLabel(id), iconPath: mark(id === current), id })),
      { label: "Set API Key…", iconPath: new vscode.ThemeIcon("key"), id: undefined },
    ];
  });
  const title = "Model, from the Next Prompt On";
  const picked = await vscode.window.showQuickPick(items, { title });
  if (picked && !picked.id) await vscode.commands.executeCommand("agent-ls.setKey");
  return picked?.id;
}
