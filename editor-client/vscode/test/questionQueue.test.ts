import { beforeEach, expect, test, vi } from "vitest";
import type { ApproveParams } from "../src/protocol";
import { QuestionQueue } from "../src/questions/questionQueue";
import type { Picked } from "../src/questions/quickPick";
import { TypingTracker } from "../src/questions/typingTracker";

const { picks, notices } = vi.hoisted(() => ({
  picks: [] as { title: string; end(picked: Picked): void }[],
  notices: [] as { title: string; done: AbortSignal }[],
}));
vi.mock("vscode", () => ({}));
vi.mock("../src/questions/quickPick", () => ({
  pickAnswer: ({ title }: ApproveParams, closed: AbortSignal) =>
    new Promise<Picked>((end) => {
      picks.push({ title, end });
      closed.addEventListener("abort", () => end({ type: "closed" }));
    }),
}));
vi.mock("../src/questions/notification", () => ({
  notifyOfQuestion: ({ title }: ApproveParams, done: AbortSignal) => notices.push({ title, done }),
}));
beforeEach(() => {
  vi.useFakeTimers();
  picks.length = notices.length = 0;
});

const ALLOWED: Picked = { type: "answer", answer: { optionId: "allow" } };
const titlesOf = (shown: { title: string }[]) => shown.map(({ title }) => title);
const afterPause = () => vi.advanceTimersByTimeAsync(2000);

function setUp({ hasFocus = true, isInEmptyBox = hasFocus }: Record<string, boolean> = {}) {
  const calls = { reveal: vi.fn(), focus: vi.fn(), focusOn: vi.fn(), compose: vi.fn() };
  const focusedView = () => (chat.hasFocus ? calls : undefined);
  const chat = { hasFocus, isInEmptyBox, focusedView, ...calls };
  const otherChat = { ...chat, hasFocus: false, isInEmptyBox: false, otherChat: "Other" };
  const place = (sessionId: string) => (sessionId === "other" ? otherChat : chat);
  const typing = new TypingTracker();
  const questions = new QuestionQueue({ typing, place, changed() {} });
  const ask = (id: string, withdrawn = new AbortController().signal, sessionId = "s") =>
    questions.ask(
      { sessionId, questionId: id, title: id, kind: "tool", message: "", options: [] },
      withdrawn,
    );
  return { chat, typing, questions, ask };
}

test("questions take the quick pick in turn, and one that is settled meanwhile skips it", async () => {
  const { questions, ask } = setUp();
  const withdrawal = new AbortController();
  const answers = [ask("a"), ask("b"), ask("c", withdrawal.signal), ask("d")];
  await afterPause();
  expect(titlesOf(picks)).toEqual(["a"]);

  questions.withId("b")!.settle({ optionId: "deny" });
  withdrawal.abort();
  picks[0]!.end(ALLOWED);
  await vi.advanceTimersByTimeAsync(500);
  expect(titlesOf(picks)).toEqual(["a"]);
  await afterPause();

  expect(titlesOf(picks)).toEqual(["a", "d"]);
  expect(await Promise.all(answers.slice(0, 3))).toEqual([
    { optionId: "allow" },
    { optionId: "deny" },
    null,
  ]);
});

test.each<Picked>([{ type: "closed" }, { type: "review" }, { type: "text", text: "al" }])(
  "a question waits after %o, and opens again only on request",
  async (picked) => {
    const { questions, ask } = setUp();
    const [answer] = [ask("a"), ask("b")];
    await afterPause();

    picks[0]!.end(picked);
    await afterPause();
    expect(titlesOf(picks)).toEqual(["a"]);
    void questions.next()!.show();
    picks[1]!.end(ALLOWED);

    expect(await answer).toEqual({ optionId: "allow" });
  },
);

test.each([{ hasFocus: false }, { hasFocus: true, isInEmptyBox: false }])(
  "with %o there is only a notification, until the question is closed",
  async (focus) => {
    const { chat, questions, ask } = setUp(focus as Record<string, boolean>);
    void ask("a");
    await afterPause();
    expect([titlesOf(picks), titlesOf(notices)]).toEqual([[], ["a"]]);
    expect(chat.reveal).not.toHaveBeenCalled();

    questions.withId("a")!.settle({ optionId: "deny" });

    expect(notices[0]!.done.aborted).toBe(true);
  },
);

test("a key that takes the user out of the chat keeps the quick pick shut", async () => {
  const { chat, typing, ask } = setUp();
  typing.recordInput();
  void ask("a");
  await vi.advanceTimersByTimeAsync(500);
  chat.hasFocus = chat.isInEmptyBox = false;
  await afterPause();
  expect([titlesOf(picks), titlesOf(notices)]).toEqual([[], ["a"]]);
});

test("another chat's question names it, takes no keyboard and holds up no other", async () => {
  const { questions, ask } = setUp();
  void ask("theirs", undefined, "other");
  void ask("ours");
  await afterPause();
  expect([titlesOf(picks), titlesOf(notices)]).toEqual([["ours"], ["In “Other”: theirs"]]);
  expect(questions.next("s")?.title).toBe("ours");

  void questions.withId("theirs")!.show();

  expect(picks[1]?.title).toBe("In “Other”: theirs");
});

test("a review of trust that is left open does not hide a turn's question", async () => {
  const { questions, ask } = setUp({ hasFocus: false });
  void ask("trust", undefined, "");
  void ask("a");
  await afterPause();
  expect(titlesOf(questions.waiting)).toEqual(["a", "trust"]);
  expect(titlesOf(notices)).toContain("a");
});

test.each<{ hasFocus: boolean; picked: Picked; times: number }>([
  { hasFocus: true, picked: ALLOWED, times: 1 },
  { hasFocus: true, picked: { type: "closed" }, times: 0 },
  { hasFocus: false, picked: ALLOWED, times: 0 },
])("the chat gets back only a focus that is its own and free: %o", async (given) => {
  const { chat, questions, ask } = setUp({ hasFocus: given.hasFocus });
  void ask("a");
  const shown = questions.next()!.show();
  picks[0]!.end(given.picked);
  await shown;
  expect(chat.focus).toHaveBeenCalledTimes(given.times);
});
