import { expect, test, vi } from "vitest";
import type { Answer, ApproveParams } from "../src/protocol";
import { Questions } from "../src/questions";
import { Typing } from "../src/typing";

const picks = vi.hoisted(() => [] as { title: string; closed: AbortSignal }[]);
vi.mock("vscode", () => ({ workspace: { getConfiguration: () => ({ get: () => true }) } }));
vi.mock("../src/questionPick", () => ({
  pickAnswer: ({ title }: ApproveParams, closed: AbortSignal) =>
    new Promise<Answer | null>((resolve) => {
      picks.push({ title, closed });
      closed.addEventListener("abort", () => resolve(null));
    }),
}));

test("questions take the quick pick in turn, and one that is settled meanwhile skips it", async () => {
  const questions = new Questions({
    typing: new Typing(),
    revealChat: async () => {},
    changed() {},
  });
  const ask = (id: string, withdrawn = new AbortController().signal) =>
    questions.ask(
      { sessionId: "s", questionId: id, title: id, kind: "tool", message: "", options: [] },
      withdrawn,
    );
  const withdrawal = new AbortController();
  const answers = [ask("a"), ask("b"), ask("c", withdrawal.signal), ask("d")];
  await vi.waitFor(() => expect(picks).toMatchObject([{ title: "a" }]));
  expect(questions.waiting).toHaveLength(4);

  questions.answer("b", { optionId: "deny" });
  withdrawal.abort();
  questions.answer("a", { optionId: "allow" });

  await vi.waitFor(() => expect(picks.map(({ title }) => title)).toEqual(["a", "d"]));
  expect(picks.map(({ closed }) => closed.aborted)).toEqual([true, false]);
  expect(await Promise.all(answers.slice(0, 3))).toEqual([
    { optionId: "allow" },
    { optionId: "deny" },
    null,
  ]);
});
