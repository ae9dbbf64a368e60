/** Lays a question out as the rows of a quick pick, which clips each row to one line. */

import { diffLines } from "../shared/diffLines";
import { defuse, revealHidden } from "../shared/plainText";
import type { ApproveParams } from "../protocol";

const ROW = /.{1,60}$|.{1,60}\s|.{1,60}/gu;
const PREVIEW_ROWS = 8;

export interface Row {
  label: string;
  /** Only on a row that is an answer. */
  optionId?: string;
  isHeading?: boolean;
  asksForNote?: boolean;
  isReview?: boolean;
}

const DENY_WITH_NOTE: Row = {
  label: "Deny, and tell the agent why…",
  optionId: "deny",
  asksForNote: true,
};

const REVIEW: Row = { label: "Review in the chat", isReview: true };

type Asked = Omit<ApproveParams, "sessionId">;

/** The title says who asks, which the message repeats before each hook's reason. */
export function reasonsOf({ message, hooks = [] }: Asked): string {
  const askers = hooks.filter(({ decision }) => decision === "ask");
  return askers.reduce(
    (text, { name, reason }) =>
      text.replace(`${name} asks: ${reason}`, () =>
        askers.length > 1 ? `${name}: ${reason}` : reason,
      ),
    message,
  );
}

/** A call's title names its file already. */
export function changeOf({ diff, callId }: Asked) {
  return diff ? diffLines(diff).filter(({ kind }) => kind !== "file" || !callId) : [];
}

/** Only the model of a call that was denied can be told why. */
export function takesNote({ callId, kind }: Pick<ApproveParams, "callId" | "kind">): boolean {
  return callId !== undefined && (kind === "tool" || kind === "hook");
}

export function questionRows(question: ApproveParams): Row[] {
  const { options, command } = question;
  // The first row is preselected, so it is what a stray Enter chooses.
  const denyFirst = [
    options.find(({ id }) => id === "deny") ?? { id: "deny", label: "Deny" },
    ...options.filter(({ id }) => id !== "deny"),
  ];
  return [
    ...denyFirst.map(({ id, label }) => ({ label: defuse(revealHidden(label)), optionId: id })),
    ...(takesNote(question) ? [DENY_WITH_NOTE] : []),
    REVIEW,
    ...section("why", wrap(reasonsOf(question))),
    ...section("command", preview(wrap(command))),
    ...section("change", preview(wrap(withoutContext(question)))),
  ];
}

function section(heading: string, lines: string[]): Row[] {
  if (lines.length === 0) return [];
  return [{ label: heading, isHeading: true }, ...lines.map((line) => ({ label: defuse(line) }))];
}

/** Context would fill the few rows that there are before the first changed line. */
function withoutContext(question: Asked): string {
  const lines = changeOf(question).filter(({ text }) => !/^( |@@)/.test(text));
  return lines.map(({ text }) => text).join("\n");
}

function wrap(text = ""): string[] {
  return revealHidden(text)
    .split(/\r?\n/)
    .flatMap((line) => line.match(ROW) ?? []);
}

function preview(lines: string[]): string[] {
  if (lines.length <= PREVIEW_ROWS + 1) return lines;
  const more = `… and ${lines.length - PREVIEW_ROWS} more lines. The chat shows them all.`;
  return [...lines.slice(0, PREVIEW_ROWS), more];
}
