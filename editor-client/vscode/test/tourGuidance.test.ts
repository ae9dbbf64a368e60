import { expect, test } from "vitest";
import type { HookSays, QuestionAsked, Status } from "../src/protocol";
import type { ChatEvent, ServerState } from "../src/shared/messages";
import { TOUR_MODEL } from "../src/shared/tour";
import { reduce } from "../src/webview/state/reducer";
import { guidanceOf, type TourState } from "../src/webview/tour/guidance";

const running = (trust: Status["trust"]): ServerState => ({
  phase: "running",
  status: { isScripted: false, needsKey: true, mode: "edit", trust },
  hooks: [],
});
const by = (hook: string) => ({ hook, hookId: hook, event: "" });
const says = (name: string): HookSays[] => [
  { name, hookId: name, decision: "ask", message: "Hm.", reason: "" },
];
const text = (text: string): ChatEvent => ({
  type: "text",
  messageId: text,
  text,
  isContinuation: false,
});
const call = (name: string, command = name): ChatEvent => ({
  type: "toolCall",
  callId: command,
  name,
  args: { command },
  title: command,
});
const ask = (kind: QuestionAsked["kind"], hooks?: HookSays[]): ChatEvent => ({
  type: "questionAsked",
  questionId: kind,
  kind,
  title: "",
  message: "",
  options: [],
  hooks,
});
const tidied = (isPutBack: boolean): ChatEvent => ({
  type: "toolResult",
  callId: "python3 tidy.py",
  status: "ok",
  output: "",
  changes: [{ uri: "file:///shop/prices.csv", kind: "modified", isPutBack }],
});

const STARTED: ChatEvent = { type: "turnStarted", content: [{ type: "text", text: "Anything" }] };
const DONE: ChatEvent = { type: "turnEnded", reason: "done" };
const STOPPED: ChatEvent = { type: "turnEnded", reason: "cancelled" };
const BEGUN: ChatEvent[] = [
  STARTED,
  { type: "contextInjected", ...by("house-rules"), text: "" },
  text("Hello."),
];
const BLOCKED: ChatEvent[] = [
  ...BEGUN,
  { type: "hookBlocked", ...by("command-guard"), reason: "" },
];
const TIDYING = [...BLOCKED, call("run_shell_command", "python3 tidy.py")];
const ENDED = [call("replace"), text("That is the tour. Goodbye."), DONE];

/** Returns all that the guide shows, as one line with the buttons in brackets. */
function shown(events: ChatEvent[], state: Partial<TourState> = {}): string {
  const turns = events.map((event) => ({ turnId: "first", ...event })).reduce(reduce, []);
  const { title, facts, next, buttons } = guidanceOf(turns, {
    server: running("trusted"),
    choice: { model: TOUR_MODEL },
    sending: [],
    projectQuestions: [],
    ...state,
  });
  return [`${title}.`, ...facts, next, ...buttons.map(({ label }) => `[${label}]`)].join(" ");
}

test("each point at which the tour waits is a step", () => {
  expect(shown([])).toMatch(/^Step 1 of 5.*Press Enter/);
  expect(shown([STARTED, ask("trust")])).toMatch(/^Step 2 of 5.*first answer declines/);
  expect(shown([...BLOCKED, ask("hook", says("command-guard"))])).toMatch(
    /^Step 3 of 5.*blocked `rm -r`.*Allow or Deny/,
  );
  expect(shown([...TIDYING, ask("changes", says("price-lock"))])).toMatch(/^Step 4 of 5.*Put back/);
  expect(shown([...TIDYING, ...ENDED])).toMatch(/^Step 5.*\[Use a Real Model\] \[Play Again\]$/);
});

test("before the server runs, the guide says what it waits for", () => {
  const failed = (action: "trustWorkspace" | "tryAgain"): ServerState => ({
    phase: "failed",
    problem: { message: "", buttons: [{ label: "", action }] },
  });
  expect(shown([], { server: failed("trustWorkspace") })).toContain("trust this folder");
  expect(shown([], { server: failed("tryAgain") })).toContain("not running");
  expect(shown([], { server: { phase: "starting", step: "" } })).toContain("installed");
});

test("without trust, the guide leads to the review and to a new start", () => {
  const server = running("declined");
  expect(shown([STARTED, text("Hello."), ask("tool")])).toMatch(
    /missing its hooks.*\[Play Again\]$/,
  );
  expect(shown([STARTED, text("Hello."), ...ENDED])).toContain("missing its hooks");
  expect(shown([STARTED, text("Hello.")], { server })).toMatch(/hooks.*\[Review Project Trust\]$/);
  expect(shown([], { server })).toMatch(/declined.*\[Review Project Trust\]$/);
});

test("a turn that ends early, at any step, offers to go on", () => {
  for (const events of [[STARTED, ask("trust")], BLOCKED, TIDYING, [...TIDYING, call("replace")]]) {
    expect(shown([...events, STOPPED])).toMatch(/\[Go On\]$/);
    expect(shown([...events, STOPPED], { sending: [[]] })).not.toContain("[Go On]");
  }
});

test("the guide claims only what happened", () => {
  expect(shown([...BEGUN, STOPPED])).not.toContain("blocked");
  expect(shown([...TIDYING, STOPPED])).not.toContain("prices");
  expect(shown([...TIDYING, tidied(true), DONE])).toContain("were put back");
  expect(shown([...TIDYING, tidied(false), DONE])).toContain("were not put back");
  expect(shown([...TIDYING, ...ENDED])).not.toMatch(/edit-note|tests-must-pass/);
});

test("a question that the mode or another hook asks is not taken for the tour's", () => {
  expect(shown([...BLOCKED, ask("tool")])).toContain("waits for your answer");
  expect(shown([...BLOCKED, ask("hook", says("mine"))])).toContain("waits for your answer");
});

test("a prompt after the end leaves the tour at its end, and an undo takes it to its start", () => {
  const further = [STARTED, DONE].map((event) => ({ ...event, turnId: "second" }));
  const undone: ChatEvent = {
    type: "undone",
    turnId: undefined,
    fromTurnId: "first",
    canRedo: true,
  };
  expect(shown([...TIDYING, ...ENDED, ...further])).toContain("[Play Again]");
  expect(shown([...TIDYING, ...ENDED, undone])).toContain("Step 1 of 5");
});

test("with another model, the guide stops and offers a new start", () => {
  expect(shown(BLOCKED, { choice: { model: "ollama/qwen3" } })).toMatch(/another.*\[Play Again\]$/);
});
