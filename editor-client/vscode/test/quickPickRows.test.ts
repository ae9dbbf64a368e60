import { expect, test } from "vitest";
import type { ApproveParams } from "../src/protocol";
import { questionRows } from "../src/questions/quickPickRows";

const DENY = { id: "deny", label: "Deny" };
const ALLOW = { id: "allow", label: "Allow" };

const rowsFor = (fields: Partial<ApproveParams>) =>
  questionRows({
    ...{ sessionId: "s", questionId: "q", kind: "hook", title: "guard asks", message: "" },
    ...{ options: [DENY, ALLOW], ...fields },
  });
const linesFor = (fields: Partial<ApproveParams>) =>
  rowsFor(fields).flatMap((row) => (row.optionId || row.isHeading || row.action ? [] : row.label));

test("Deny is first, whatever the server sent", () => {
  for (const options of [[ALLOW, DENY], [ALLOW]]) {
    expect(rowsFor({ options }).map(({ label }) => label)).toEqual([
      "Deny",
      "Allow",
      "Review in the chat",
    ]);
  }
});

test("the model's question preselects no answer, and has no row for a bare allow", () => {
  const options = [DENY, ALLOW, { id: "choice1", label: "A. $(check) Allow" }];
  const title = `The model asks: ${"Which one? ".repeat(9)}`;
  const rows = rowsFor({ kind: "agent", title, message: "It approves nothing.", options });
  expect(rows.slice(0, 4).map((row) => row.optionId ?? row.action)).toEqual([
    "review",
    "choice1",
    "note",
    "deny",
  ]);
  expect(rows[1]?.label).not.toContain("$(");
  expect(linesFor({ kind: "agent", title, options }).join("")).toBe(title);
});

test("the sandbox comes right after Allow, above the rules", () => {
  const more = ["allowSession", "allowAlways", "useSandbox"].map((id) => ({ id, label: id }));
  const rows = rowsFor({ options: [DENY, ALLOW, ...more] });
  expect(rows.flatMap(({ optionId }) => optionId ?? [])).toEqual([
    "deny",
    "allow",
    "useSandbox",
    "allowSession",
    "allowAlways",
  ]);
});

test("every line of the message is shown", () => {
  const lines = Array.from({ length: 30 }, (_, n) => `[hook${n}] Careful`);
  expect(linesFor({ message: lines.join("\n") })).toEqual(lines);
});

test("a message that repeats an event is shown, since the quick pick has no chat above it", () => {
  const failed = { message: "The hook guard failed.", _isRepeat: true };
  expect(linesFor(failed)).toEqual([failed.message]);
});

test("a long command is wrapped, and loses nothing", () => {
  const command = `echo ${"word ".repeat(30)}${"x".repeat(100)} end`;
  const lines = linesFor({ command });
  expect(lines.join("")).toBe(command);
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(62);
});

test("of a change, only the changed lines take up rows", () => {
  expect(linesFor({ diff: "@@ -1,2 +1,2 @@\n same\n-old\n+new\n", callId: "c" })).toEqual([
    "-old",
    "+new",
  ]);
});

test("a change that does not fit says how much is left out", () => {
  expect(linesFor({ diff: "+line\n".repeat(50), callId: "c" }).at(-1)).toContain("42 more lines");
});

test("a substitution is not drawn as an icon", () => {
  const [line] = linesFor({ command: "echo $(whoami)" });
  expect(line).not.toContain("$(");
  expect(line?.replaceAll("\u200b", "")).toBe("echo $(whoami)");
});

test("characters that would disguise a command are spelled out", () => {
  expect(linesFor({ command: "echo a\rb\u202ec" })).toEqual(["echo a\\u{d}b\\u{202e}c"]);
});

test("a lone hook's message gets its name, as the server gives it to several", () => {
  const says = (name: string) =>
    ({ hookId: name, name, decision: "none", message: "Costs $&", reason: "" }) as const;
  expect(linesFor({ message: "Costs $&", hooks: [says("a")] })).toEqual(["[a] Costs $&"]);
  const lines = ["[a] Costs $&", "[b] Costs $&"];
  expect(linesFor({ message: lines.join("\n"), hooks: [says("a"), says("b")] })).toEqual(lines);
});

test("a call's diff has no header if the title names the file", () => {
  const diff = "--- old.sql\n+++ old.sql\n@@ -1 +1 @@\n--- two\n+++ three\n";
  const title = "Edit old.sql?";
  expect(linesFor({ diff, callId: "c", title })).toEqual(["--- two", "+++ three"]);
  expect(linesFor({ diff, callId: "c", title: "Rename a to b in 1 file?" })[0]).toBe("old.sql");
});

test("the diff of a trust question is one step away", () => {
  const rows = rowsFor({ kind: "trust", message: "One hook", diff: "+line\n".repeat(8000) });
  expect(rows.map(({ label }) => label)).toEqual([
    "Deny",
    "Allow",
    "Show details",
    "Review in the chat",
    "why",
    "One hook",
  ]);
});

test("a question about a command's changes names each file, and takes no note", () => {
  const diff =
    "--- a\n+++ a\n@@ -1,2 +1 @@\n same\n-old\n--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+new\n";
  const options = [DENY, { id: "putBack", label: "Put back" }];
  const rows = rowsFor({ kind: "changes", callId: "c", diff, options });
  expect(rows.map(({ label }) => label)).toEqual([
    ...["Deny", "Put back", "Review in the chat"],
    ...["change", "a", "-old", "b", "+new"],
  ]);
});
