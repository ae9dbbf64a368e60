/** Lays a question out as the rows of a quick pick, which clips each row to one line. */

import type { ApproveParams, Option } from "../protocol";
import { escapeMarkup, revealHidden } from "../shared/plainText";
import {
  callDiffLines,
  detailsOf,
  hooksDecision,
  isSandboxAnswer,
  modelsOptions,
  noteGoesWith,
  reasonsOf,
} from "../shared/questionParts";

const ROW = /.{1,60}$|.{1,60}\s|.{1,60}/gu;
const PREVIEW_ROWS = 8;
const MAX_TITLE_CHARS = 70;

export interface Row {
  label: string;
  /** Only on a row that is an answer. */
  optionId?: string;
  /** Only on a hook's own choice. */
  decision?: "allow" | "deny";
  /** What a row that is no answer does. A row of text has none, and leads to the card. */
  action?: "note" | "details" | "review";
  isHeading?: boolean;
}

const NOTE_ROWS: Record<"any" | "deny", Row> = {
  any: { label: "Add a note to your answer…", action: "note" },
  deny: { label: "Deny, and tell the agent why…", action: "note" },
};
const OWN_WORDS: Row = { label: "In my own words…", action: "note" };
const DETAILS: Row = { label: "Show details", action: "details" };
const REVIEW: Row = { label: "Review in the chat", action: "review" };

/**
 * Returns the answers, with Deny first, and then the user's note, the reasons, the command and the
 * change. The last row, to which Up wraps, is never an answer.
 */
export function questionRows(question: ApproveParams, note?: string): Row[] {
  if (question.kind === "agent") return rowsForTheModel(question);
  const noteFor = noteGoesWith(question);
  const { options, command } = question;
  return [
    ...inOrder(options).map(answerRow),
    ...(noteFor ? [NOTE_ROWS[noteFor]] : []),
    ...(detailsOf(question) ? [DETAILS] : []),
    REVIEW,
    ...section("your note", wrap(note)),
    ...section("why", wrap(reasonsOf(question))),
    ...section(question.kind === "changes" ? "has run" : "command", preview(wrap(command))),
    ...section("change", preview(wrap(withoutContext(question)))),
  ];
}

/** No answer is safe to preselect here, since even Skip would lose the question. */
function rowsForTheModel(question: ApproveParams): Row[] {
  const { title, message, options } = question;
  return [
    REVIEW,
    ...modelsOptions(question).map(answerRow),
    OWN_WORDS,
    ...options.filter(({ id }) => id === "deny").map(answerRow),
    ...section("question", title.length > MAX_TITLE_CHARS ? wrap(title) : []),
    ...section("note", wrap(message)),
  ];
}

function answerRow(option: Option): Row {
  const label = escapeMarkup(revealHidden(option.label));
  return { label, optionId: option.id, decision: hooksDecision(option) };
}

function inOrder(options: Option[]): Option[] {
  // The first row is preselected, so it is what a stray Enter chooses.
  const deny = options.find(({ id }) => id === "deny") ?? { id: "deny", label: "Deny" };
  const others = options.filter((option) => option !== deny && !isSandboxAnswer(option));
  const afterAllow = others.findIndex(({ id }) => id === "allow") + 1;
  return [deny, ...others.toSpliced(afterAllow, 0, ...options.filter(isSandboxAnswer))];
}

function section(heading: string, lines: string[]): Row[] {
  if (lines.length === 0) return [];
  return [
    { label: heading, isHeading: true },
    ...lines.map((line) => ({ label: escapeMarkup(line) })),
  ];
}

/** Returns only the changed lines of the diff, since context would fill the few rows. */
function withoutContext(question: ApproveParams): string {
  const lines = callDiffLines(question).filter(
    ({ kind, text }) => kind === "file" || !/^( |@@)/.test(text),
  );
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
