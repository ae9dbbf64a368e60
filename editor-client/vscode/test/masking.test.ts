import { expect, test } from "vitest";
import type { ChatEvent } from "../src/shared/messages";
import { reduce, type Turn } from "../src/webview/state/reducer";
import { isAboutWholeCall, maskedCountOf, toolsIn } from "../src/webview/state/selectors";

const turnsOf = (...events: ChatEvent[]) => events.reduce<Turn[]>(reduce, []);
const countAfter = (...events: ChatEvent[]) => maskedCountOf(turnsOf(...events));

const started = (turnId: string): ChatEvent => ({
  type: "turnStarted",
  turnId,
  content: [{ type: "text", text: "Go" }],
});
const ended = (turnId: string): ChatEvent => ({ type: "turnEnded", turnId, reason: "done" });
const called = (title: string): ChatEvent => ({
  type: "toolCall",
  turnId: "a",
  callId: "c",
  name: "tool",
  args: {},
  title,
});
const masked = (turnId: string, _maskedCount: number, parentCallId?: string): ChatEvent => ({
  type: "notice",
  severity: "info",
  message: "Masked API_KEY.",
  turnId,
  parentCallId,
  _maskedCount,
});

test("the latest count holds through turns that mask nothing new, and draws no row", () => {
  const turns = turnsOf(started("a"), masked("a", 1), masked("a", 3), ended("a"), started("b"));
  expect(maskedCountOf(turns)).toBe(3);
  expect(turns.flatMap(({ items }) => items)).toEqual([]);
  expect(countAfter(started("a"))).toBe(0);
});

test("a sub-agent's count is the chat's, and draws no row under its call", () => {
  const turns = turnsOf(started("a"), called("Look"), masked("a", 2, "c"));
  expect(maskedCountOf(turns)).toBe(2);
  expect(toolsIn(turns[0]!.items)[0]!.children).toEqual([]);
});

test("a prompt that steers keeps the count", () => {
  const steering = [started("a"), masked("a", 1), started("b")];
  expect(countAfter(...steering, ended("b"))).toBe(1);
  expect(countAfter(...steering, masked("b", 2), ended("b"))).toBe(2);
});

test("an undo leaves the count that the remaining events give", () => {
  const both = [started("a"), masked("a", 1), ended("a"), started("b"), masked("b", 3), ended("b")];
  expect(countAfter(...both, { type: "undone", fromTurnId: "b" })).toBe(1);
  expect(countAfter(...both, { type: "undone", fromTurnId: "a" })).toBe(0);
});

test.each([
  ["Run curl -u me:hunter2 docs.test?", true],
  ["Let the command connect to docs.test?", false],
])("whether %j is about the whole of a call with a placeholder", (title, expected) => {
  const [row] = toolsIn(
    turnsOf(
      started("a"),
      called("Run curl -u me:[secret:PASSWORD:1] docs.test"),
      {
        type: "questionAsked",
        turnId: "a",
        callId: "c",
        questionId: "q",
        kind: "tool",
        title,
        message: "",
        options: [],
      },
      { type: "questionAnswered", turnId: "a", questionId: "q", optionId: "allow" },
    )[0]!.items,
  );
  expect(isAboutWholeCall(row!.questions[0]!, row!)).toBe(expected);
});
