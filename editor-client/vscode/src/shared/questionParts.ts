/** What a question's quick pick, card and notification have in common. */

import type { ApproveParams, Option } from "../protocol";
import { type DiffLine, diffLines } from "./diffLines";

export type Question = Omit<ApproveParams, "sessionId">;

/** Returns the lines of a call's diff, without the file's name, which its title has already. */
export function proposedDiffLines({ diff, callId }: Question): DiffLine[] {
  return diff && callId ? diffLines(diff).filter(({ kind }) => kind !== "file") : [];
}

/** Returns a diff that is no call's, such as that of a trust question. It is too long to draw. */
export function detailsOf({ diff, callId }: Question): string | undefined {
  return callId ? undefined : diff;
}

/** Returns the question's message. The server leaves out a hook's name if no other hook ran. */
export function reasonsOf({ message, hooks = [] }: Question): string {
  const only = hooks.length === 1 ? hooks[0] : undefined;
  return only?.message && message.startsWith(only.message) ? `[${only.name}] ${message}` : message;
}

/** Returns the names of the hooks that ask. */
export function askingHooks({ hooks = [] }: Question): string[] {
  return [...new Set(hooks.filter(({ decision }) => decision === "ask").map(({ name }) => name))];
}

/** Returns whether the option allows more than was asked. How long to trust is the question itself. */
export function isWiderAnswer({ kind }: Question, { id }: Option): boolean {
  return kind !== "trust" && id !== "allow" && id.startsWith("allow");
}

/** Returns which answers can carry a note to the model, if any can. */
export function noteGoesWith({ callId, kind }: Question): "any" | "deny" | undefined {
  if (kind === "plan") return "any";
  return callId !== undefined && (kind === "tool" || kind === "hook") ? "deny" : undefined;
}
