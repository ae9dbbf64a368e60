import { expect, test } from "vitest";
import type { ToolFinished } from "../src/protocol";
import type { ChatEvent } from "../src/shared/messages";
import { announcementFor } from "../src/webview/state/announcements";
import { confinementOf } from "../src/webview/state/confinement";
import { reduce, type Turn } from "../src/webview/state/reducer";
import { isAboutWholeCall, toolsIn } from "../src/webview/state/selectors";

const REFUSAL = "The sandbox refused a connection to docs.test.";

const itemsOf = (...events: ChatEvent[]) =>
  events.map((event) => ({ turnId: "t1", ...event })).reduce<Turn[]>(reduce, [])[0]!.items;
const rowOf = (...events: ChatEvent[]) => toolsIn(itemsOf(...events))[0]!;

const call = (name = "run_shell_command"): ChatEvent => ({
  type: "toolCall",
  callId: "a",
  name,
  args: {},
  title: "Run make",
});
const result = (fields: Partial<ToolFinished>): ChatEvent => ({
  type: "toolResult",
  callId: "a",
  status: "ok",
  output: "",
  ...fields,
});
const answered = (title: string, optionId: string, callId?: string): ChatEvent[] => [
  {
    type: "questionAsked",
    questionId: title,
    kind: "tool",
    title,
    message: "",
    options: [],
    callId,
  },
  { type: "questionAnswered", questionId: title, optionId },
];

test.each<[Partial<ToolFinished>, string | undefined]>([
  [{ sandbox: "inside" }, "Ran in the sandbox."],
  [{ sandbox: "outside", status: "error" }, "Ran outside the sandbox."],
  [{}, "Ran with the sandbox off."],
  [{ status: "error" }, "Did not run in the sandbox."],
  [{ status: "denied" }, undefined],
])("a command with the result %o says %s", (fields, sentence) => {
  expect(confinementOf(rowOf(call(), result(fields)))).toBe(sentence);
});

test("a look at a background command has its refusals, and does not say where it ran", () => {
  const row = rowOf(call("background_command"), result({ refusals: [REFUSAL] }));
  expect([row.refusals, confinementOf(row)]).toEqual([[REFUSAL], undefined]);
});

test("a denied host is told apart from the answer about its command, which goes on", () => {
  const row = rowOf(
    call(),
    ...answered("guard asks: Run make?", "allow", "a"),
    ...answered("Let the command connect to docs.test?", "deny", "a"),
  );
  expect(row.status).toBe("running");
  expect(row.questions.map((item) => isAboutWholeCall(item, row))).toEqual([true, false]);
});

test("a background command's connection adds nothing to another call's row", () => {
  const hook = { hook: "guard", hookId: "h", event: "PreToolUse", source: "", durationMs: 3 };
  const items = itemsOf(
    call(),
    { type: "hookRun", ...hook, outcome: "ask", callId: "no row" },
    ...answered("Let the command connect to docs.test?", "allow"),
  );
  expect(items).toMatchObject([{ hookRuns: [], questions: [] }, { answer: { optionId: "allow" } }]);
});

test("a screen reader hears of refusals, and of a command that ran outside", () => {
  const heard = (fields: Partial<ToolFinished>) => announcementFor(result(fields), []);
  expect(heard({ sandbox: "inside" })).toBeUndefined();
  expect(heard({ sandbox: "inside", refusals: [REFUSAL] })).toBe(REFUSAL);
  expect(heard({ sandbox: "outside" })).toBe("Ran outside the sandbox.");
});
