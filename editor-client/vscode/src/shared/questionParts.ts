/** What a question's quick pick and its card have in common. */

import type { ApproveParams } from "../protocol";
import { type DiffLine, diffLines } from "./diffLines";

export type Question = Omit<ApproveParams, "sessionId">;

/**
 * Returns the lines of the question's diff, without a file name that a call's title has already.
 */
export function proposedDiffLines({ diff, callId }: Question): DiffLine[] {
  return diff ? diffLines(diff).filter(({ kind }) => kind !== "file" || !callId) : [];
}

/** Returns whether a denial can carry a note. Only the model that made a call can be told why. */
export function takesNote({ callId, kind }: Pick<ApproveParams, "callId" | "kind">): boolean {
  return callId !== undefined && (kind === "tool" || kind === "hook");
}
