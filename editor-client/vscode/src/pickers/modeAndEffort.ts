/** The quick picks for a chat's mode and effort. */

import * as vscode from "vscode";
import { EFFORTS } from "../shared/efforts";
import type { Effort, Mode } from "../shared/messages";
import { MODES } from "../shared/modes";

/** Returns the icon of a row, which is a tick for the current choice. */
export const tickIf = (isCurrent: boolean) => new vscode.ThemeIcon(isCurrent ? "check" : "blank");

export async function pickMode(
  current?: Mode,
  allowed = Object.keys(MODES) as Mode[],
): Promise<Mode | undefined> {
  const items = allowed.map((mode) => ({
    label: MODES[mode].name,
    description: MODES[mode].meaning,
    iconPath: tickIf(mode === current),
    mode,
  }));
  const title = "Mode, from the Next Tool Call On";
  return (await vscode.window.showQuickPick(items, { title }))?.mode;
}

/** `usual` is the effort in the settings, which Default stands for. */
export async function pickEffort(
  current: Effort = "default",
  usual?: Effort,
): Promise<Effort | undefined> {
  const items = (Object.keys(EFFORTS) as Effort[]).map((effort) => ({
    label: EFFORTS[effort].name,
    description:
      effort === "default" && usual ? `As in the settings: ${usual}` : EFFORTS[effort].meaning,
    iconPath: tickIf(effort === current),
    effort,
  }));
  const title = "Effort, from the Next Prompt On";
  return (await vscode.window.showQuickPick(items, { title }))?.effort;
}
