import { expect, test, vi } from "vitest";
import { Typing } from "../src/questions/typingTracker";

test("a question is held back until the typing has paused", async () => {
  vi.useFakeTimers();
  const [typing, asked] = [new Typing(), vi.fn()];
  typing.noteKey();
  void typing.untilPause(new AbortController().signal).then(asked);
  for (let key = 0; key < 10; key++) {
    await vi.advanceTimersByTimeAsync(1000);
    typing.noteKey();
  }
  expect(asked).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(2000);
  expect(asked).toHaveBeenCalled();
});
