import { expect, test } from "vitest";
import { UpKeyTracker } from "../src/questions/upKeyTracker";

test.each([
  { moves: [0], isByUp: false },
  { moves: [0, 1, 2, 1], isByUp: false },
  { moves: [0, 4], isByUp: true },
  { moves: [4, 3, 3, 2, 1], isByUp: true },
  { moves: [4, 3, 2, 1, 0], isByUp: true },
  { moves: [4, 0, 1], isByUp: false },
  { moves: [4, 1], isByUp: false },
])("of five rows, $moves ends on one reached by Up alone: $isByUp", ({ moves, isByUp }) => {
  const tracker = new UpKeyTracker(5);
  for (const index of moves) tracker.moveTo(index);
  expect(tracker.isReachedByUp).toBe(isByUp);
});
