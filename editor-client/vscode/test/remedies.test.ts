import { expect, test } from "vitest";
import type { Remedy } from "../src/protocol";
import type { ChatEvent } from "../src/shared/messages";
import { layoutOf } from "../src/webview/log/eventLayout";
import { type Ending, reduce } from "../src/webview/state/reducer";
import { remediesOf } from "../src/webview/state/remedies";

const ENDED_AT = 1000;
let count = 0;

function turn(text: string, ending: Partial<Ending>): ChatEvent[] {
  const turnId = `t${count++}`;
  const time = new Date(ENDED_AT).toISOString();
  return [
    { type: "turnStarted", turnId, content: [{ type: "text", text }] },
    { type: "turnEnded", turnId, time, reason: "error", ...ending },
  ];
}
const failed = (action: Remedy["action"], more = {}) => turn("A", { _remedy: { action }, ...more });
const unsent = (text: string, msLater = 1) =>
  turn(text, {
    reason: "cancelled",
    isUnsent: true,
    time: new Date(ENDED_AT + msLater).toISOString(),
  });

function labels(turns: ChatEvent[][], { isIdle = true, setupChangedAt = 0 } = {}) {
  const reduced = turns.flat().reduce(reduce, []);
  const remedies = remediesOf(reduced, { isIdle, setupChangedAt });
  return reduced.map((one) => (remedies.get(one) ?? []).map(({ label }) => label).join(" + "));
}

test("Retry is offered only where the server says that it can help, and only on the last turn", () => {
  expect(labels([turn("A", {})])).toEqual([""]);
  expect(labels([failed("retry"), failed("retry")])).toEqual(["", "Retry"]);
  expect(labels([failed("retry")], { isIdle: false })).toEqual([""]);
  expect(labels([failed("retry"), unsent("B", 1)])).toEqual(["", "Send Again"]);
  expect(labels([failed("retry"), unsent("B", -1)])).toEqual(["Retry", "Send Again"]);
  expect(labels([turn("/nonesuch", { isUnsent: true })])).toEqual([""]);
});

test("a refused key offers Retry only once a key has changed", () => {
  const later = { setupChangedAt: ENDED_AT + 1 };
  expect(labels([failed("setKey")])).toEqual(["Set API Key"]);
  expect(labels([failed("setKey")], later)).toEqual(["Retry + Set API Key"]);
  expect(labels([failed("chooseModel", { isUnsent: true })], later)).toEqual([
    "Send Again + Choose Model",
  ]);
});

test("a turn that was cut short can be continued, and each unsent prompt sent again once", () => {
  const turns = [failed("continue"), unsent("B"), unsent("C")];
  expect(labels(turns)).toEqual(["Continue", "Send Again", "Send Again"]);
  expect(labels([...turns, turn("B", { reason: "done" })])).toEqual(["", "", "Send Again", ""]);
});

test.each([
  ["Gemini refused the key. It said: No.", "Gemini refused the key.", "It said: No."],
  ["No a.py here\nLook elsewhere.", "No a.py here", "Look elsewhere."],
  ["x".repeat(300), "", "x".repeat(300)],
])("an error leads with its cause, and loses no word", (message, headline, text) => {
  expect(layoutOf({ type: "turnEnded", reason: "error", message })).toMatchObject({
    headline,
    text,
  });
});

test("a notice with an earlier one's id takes its place", () => {
  const notice = (message: string, _noticeId?: string): ChatEvent => ({
    type: "notice",
    severity: "info",
    turnId: "t",
    message,
    _noticeId,
  });
  const events = [notice("Try 1", "n"), notice("One"), notice("Two"), notice("Try 2", "n")];
  expect(events.reduce(reduce, [])[0]?.items).toEqual([events[3], events[1], events[2]]);
});
