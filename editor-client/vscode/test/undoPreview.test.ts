import { expect, test } from "vitest";
import { describeUndo } from "../src/review/undoPreview";

const nameOf = (path: string) => path.slice(1);

test("a long list is counted and cut, and a name cannot add a line", () => {
  const restored = Array.from({ length: 1200 }, (_, index) => `/${index}`);
  const skipped = [{ path: "/two\nlines", reason: "it has unsaved changes" }];
  const text = describeUndo({ restored, skipped, notes: ["Git's commits stay."] }, nameOf);
  expect(text.split("\n\n").slice(1)).toEqual([
    "1,200 files will be restored:\n• 0\n• 1\n• 2\n• 3\n• 4\n• and 1,195 more",
    "1 file will be skipped:\n• two lines: it has unsaved changes",
    "Git's commits stay.",
  ]);
});

test("an undo that restores nothing says so", () => {
  const text = describeUndo({ restored: [], skipped: [], notes: [] }, nameOf);
  expect(text).toMatch(/\n\nNo file will change\.$/);
});
