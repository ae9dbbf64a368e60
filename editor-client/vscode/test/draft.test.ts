import { expect, test } from "vitest";
import { labelOf } from "../src/chat/paths";
import { withContent, wordToComplete } from "../src/chat/composer/draft";

const file = { type: "file", uri: "file:///my%20project/a%20b.py" } as const;

test.each([
  ["/rev", "/rev"],
  ["See @src/a", "@src/a"],
  ["@", "@"],
  ["See /usr", undefined],
  ["/review now", undefined],
  ["me@example", undefined],
])("after %s, the word to complete is %s", (text, word) => {
  expect(wordToComplete(text, text.length)).toBe(word);
});

test("a prompt that comes back keeps what was typed meanwhile, and doubles no chip", () => {
  const draft = { text: "Newer", attachments: [file] };
  expect(withContent(draft, [{ type: "text", text: "Blocked" }, { ...file }])).toEqual({
    text: "Blocked\n\nNewer",
    attachments: [file],
  });
});

test("a chip names the lines that the server will read", () => {
  const start = { line: 1, character: 0 };
  const upTo = (line: number, character: number) =>
    labelOf({ ...file, range: { start, end: { line, character } } });
  expect([upTo(2, 0), upTo(2, 1)]).toEqual(["a b.py:2", "a b.py:2-3"]);
});
