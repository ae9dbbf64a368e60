import { expect, test, vi } from "vitest";
import { TypingTracker } from "../src/questions/typingTracker";

test("a question is held back until the typing has paused", async () => {
  vi.useFakeTimers();
  const [typing, asked] = [new TypingTracker(), vi.fn()];
  typing.recordInput();
  void typing.untilPause(new AbortController().signal).then(asked);
  for (let key = 0; key < 10; key++) {
    await vi.advanceTimersByTimeAsync(700);
    typing.recordInput();
  }
  expect(asked).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(2000);
  expect(asked).toHaveBeenCalled();
});
