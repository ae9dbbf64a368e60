/** Words an undo's preview for its confirmation, which cannot scroll on every platform. */

import type { RestoreReport } from "../protocol";
import { countOfFiles } from "../shared/counts";
import { asLabel } from "../shared/plainText";

const MAX_LINES = 6;

/** Returns what the undo will do. `nameOf` shortens an absolute path. */
export function describeUndo(
  { restored, skipped, notes }: RestoreReport,
  nameOf: (path: string) => string,
): string {
  const reasons = skipped.map(({ path, reason }) => `${nameOf(path)}: ${reason}`);
  const paragraphs = [
    ["It and all later turns leave the chat. You can redo it."],
    restored.length > 0 ? fileList("restored", restored.map(nameOf)) : ["No file will change."],
    skipped.length > 0 ? fileList("skipped", reasons) : [],
    bounded(notes),
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(asLabel).join("\n"))
    .join("\n\n");
}

function fileList(fate: string, lines: string[]): string[] {
  const heading = `${countOfFiles(lines.length)} will be ${fate}:`;
  return [heading, ...bounded(lines).map((line) => `• ${line}`)];
}

function bounded(lines: string[]): string[] {
  if (lines.length <= MAX_LINES) return lines;
  const shown = lines.slice(0, MAX_LINES - 1);
  return [...shown, `and ${(lines.length - shown.length).toLocaleString("en")} more`];
}
