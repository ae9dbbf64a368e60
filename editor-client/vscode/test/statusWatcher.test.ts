import { expect, test, vi } from "vitest";
import { StatusWatcher } from "../src/chats/statusWatcher";

test("the status is fetched until a turn's mode is settled, and again at its end", () => {
  const refresh = vi.fn();
  const watcher = new StatusWatcher(refresh);
  const settling = ["turnStarted", "hookRun", "questionAnswered", "thought"] as const;
  const working = ["text", "toolCall", "questionAnswered", "turnEnded"] as const;

  const fetchedAfter = [...settling, ...working].filter((type) => {
    refresh.mockClear();
    watcher.onEvent({ type });
    return refresh.mock.calls.length > 0;
  });

  expect(fetchedAfter).toEqual(["turnStarted", "questionAnswered", "thought", "turnEnded"]);
});
