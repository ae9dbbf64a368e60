import { beforeEach, expect, test, vi } from "vitest";
import type { ApproveParams } from "../src/protocol";
import { QuestionQueue } from "../src/questions/questionQueue";
import type { Picked } from "../src/questions/quickPick";
import { TypingTracker } from "../src/questions/typingTracker";

const picks = vi.hoisted(
  () => [] as { title: string; closed: AbortSignal; end(picked: Picked): void }[],
);
vi.mock("vscode", () => ({ workspace: { getConfiguration: () => ({ get: () => true }) } }));
vi.mock("../src/questions/quickPick", () => ({
  pickAnswer: ({ title }: ApproveParams, closed: AbortSignal) =>
    new Promise<Picked>((end) => {
      picks.push({ title, closed, end });
      closed.addEventListener("abort", () => end({ answer: null, isAccepted: false }));
    }),
}));
beforeEach(() => void picks.splice(0));

const untilPicks = (...titles: string[]) =>
  vi.waitFor(() => expect(picks.map(({ title }) => title)).toEqual(titles), 10_000);

function setUp(hasFocus = false) {
  const chat = { hasFocus, reveal: vi.fn(), focus: vi.fn(), focusOn: vi.fn() };
  const questions = new QuestionQueue({
    typing: new TypingTracker(),
    chat: () => chat,
    changed() {},
  });
  const ask = (id: string, withdrawn = new AbortController().signal) =>
    questions.ask(
      { sessionId: "s", questionId: id, title: id, kind: "tool", message: "", options: [] },
      withdrawn,
    );
  return { chat, questions, ask };
}

test("questions take the quick pick in turn, and one that is settled meanwhile skips it", async () => {
  const { questions, ask } = setUp();
  const withdrawal = new AbortController();
  const answers = [ask("a"), ask("b"), ask("c", withdrawal.signal), ask("d")];
  await untilPicks("a");
  expect(questions.waiting).toHaveLength(4);

  questions.answer("b", { optionId: "deny" });
  withdrawal.abort();
  questions.answer("a", { optionId: "allow" });

  await untilPicks("a", "d");
  expect(picks.map(({ closed }) => closed.aborted)).toEqual([true, false]);
  expect(await Promise.all(answers.slice(0, 3))).toEqual([
    { optionId: "allow" },
    { optionId: "deny" },
    null,
  ]);
});

test("a question that is reviewed in the chat stays open, and holds back the next", async () => {
  const { chat, questions, ask } = setUp();
  const [answer] = [ask("a"), ask("b")];
  await untilPicks("a");

  picks[0]!.end("review");

  await vi.waitFor(() => expect(chat.focusOn).toHaveBeenCalledWith("a"));
  expect(questions.waiting).toHaveLength(2);
  questions.answer("a", { optionId: "allow" });
  expect(await answer).toEqual({ optionId: "allow" });
  await untilPicks("a", "b");
});

test.each([
  { hadFocus: true, isAccepted: true, times: 1 },
  { hadFocus: true, isAccepted: false, times: 0 },
  { hadFocus: false, isAccepted: true, times: 0 },
])("the chat gets back only a focus that is its own and free: %o", async (given) => {
  const { chat, ask } = setUp(given.hadFocus);
  const answer = ask("a");
  await untilPicks("a");
  picks[0]!.end({ answer: null, isAccepted: given.isAccepted });
  await answer;
  expect(chat.focus).toHaveBeenCalledTimes(given.times);
});
