/** What a question's quick pick, card and notification have in common. */

import type { ApproveParams, Option } from "../protocol";
import { type DiffLine, diffLines, withoutFileNames } from "./diffLines";
import { shownMessage, shownName } from "./hookNames";

export type Question = Omit<ApproveParams, "sessionId">;

/** Returns the lines of a call's diff. They come without the file's name if the title has it. */
export function callDiffLines({ diff, callId, kind, title }: Question): DiffLine[] {
  const lines = diff && callId ? diffLines(diff) : [];
  const files = lines.filter((line) => line.kind === "file");
  const isInTitle = kind !== "changes" && files.length === 1 && title.includes(files[0]!.text);
  return isInTitle ? withoutFileNames(lines) : lines;
}

/** Returns a diff that is no call's, such as that of a trust question. It is too long to draw. */
export function detailsOf({ diff, callId }: Question): string | undefined {
  return callId ? undefined : diff;
}

/** Returns the question's message. The server leaves out a hook's name if no other hook ran. */
export function reasonsOf({ message, kind, hooks = [] }: Question): string {
  const only = hooks.length === 1 && kind !== "changes" ? hooks[0] : undefined;
  const isBare = only?.message && message.startsWith(only.message);
  return isBare ? `[${shownName(only)}] ${message}` : shownMessage(message, hooks);
}

/** Returns the names of the hooks that ask. Once a command has run, a deny asks too. */
export function askingHooks({ kind, hooks = [] }: Question): string[] {
  const asking = hooks.filter(
    ({ decision }) => decision === "ask" || (decision === "deny" && kind === "changes"),
  );
  return [...new Set(asking.map(shownName))];
}

/** Returns whether the option allows more than was asked. How long to trust is the question itself. */
export function isWiderAnswer({ kind }: Question, { id }: Option): boolean {
  return kind !== "trust" && id !== "allow" && id.startsWith("allow");
}

/** Returns whether the option turns sandbox mode on. It is shown right after Allow, in no menu. */
export function isSandboxAnswer({ id }: Option): boolean {
  return id === "useSandbox";
}

/** Returns what the option does, if it is one of a hook's own choices. */
export function hooksDecision(option: Option & { _decision?: "allow" | "deny" }) {
  return option._decision;
}

export function hasHooksChoices({ options }: Question): boolean {
  return options.some(hooksDecision);
}

/** Returns the model's own options, of a question that it asks by `ask_user`. */
export function modelsOptions({ options }: Question): Option[] {
  return options.filter(({ id }) => id !== "deny" && id !== "allow");
}

/** Returns which answers can carry a note to the model, if any can. */
export function noteGoesWith({ callId, kind }: Question): "any" | "deny" | undefined {
  if (kind === "plan") return "any";
  return callId !== undefined && (kind === "tool" || kind === "hook") ? "deny" : undefined;
}
