import { expect, test } from "vitest";
import { revealReordering } from "../src/shared/plainText";

test("in prose, a control that reorders is spelled out, and an emoji stays whole", () => {
  expect(revealReordering("[a\u202eb] 👩\u200d💻")).toBe("[a\\u{202e}b] 👩\u200d💻");
});
