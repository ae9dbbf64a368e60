import { expect, test } from "vitest";
import {
  draftOf,
  holdsOnly,
  withContent,
  withoutAttachment,
  withRecalled,
  wordToComplete,
} from "../src/shared/draft";
import { labelOf } from "../src/shared/paths";
import { hasSelectionChanged } from "../src/webview/composer/useActiveFile";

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

test("a recalled prompt brings its chips and takes them away, but not the user's own", () => {
  const own = { text: "", attachments: [file] };
  const blank = { text: "", attachments: [] };
  const earlier = { text: "Fix", attachments: [{ ...file }, { type: "problems" as const }] };
  const recalled = withRecalled(own, blank, earlier);
  expect(recalled).toEqual(earlier);
  expect(withRecalled(recalled, earlier, blank)).toEqual(own);
});

test("a chip that is removed is no longer mentioned", () => {
  const chip = { type: "file", uri: "file:///project/src/a.py" } as const;
  const draft = { text: "See @src/a.py, not @b.py or `x @a.py`", attachments: [chip] };
  expect(withoutAttachment(draft, chip)).toEqual({
    text: "See src/a.py, not @b.py or `x @a.py`",
    attachments: [],
  });
});

test("a selection is offered again if the user moves it, and not if an edit does", () => {
  const at = (line: number, selectionMoves: number) => {
    const range = { start: { line, character: 0 }, end: { line, character: 5 } };
    return { activeFile: { ...file, range }, selectionMoves };
  };
  expect([at(2, 0), at(1, 1), at(2, 1)].map((now) => hasSelectionChanged(at(1, 0), now))).toEqual([
    false,
    false,
    true,
  ]);
});

test("a prompt counts as untouched only with its own text and attachments", () => {
  const content = [{ type: "text", text: "Go" } as const, file];
  const drafts = [
    draftOf(content),
    { text: "Go on", attachments: [file] },
    { text: "Go", attachments: [] },
    { text: "Go", attachments: [file, { ...file, uri: "file:///b" }] },
  ];
  expect(drafts.map((draft) => holdsOnly(draft, content))).toEqual([true, false, false, false]);
});

test("lines that are attached again are sent as they are now", () => {
  const lines = (_selectedLines: string) =>
    ({ type: "file", uri: "file:///a", _selectedLines }) as const;
  const draft = withContent({ text: "", attachments: [lines("old")] }, [lines("new")]);
  expect(draft.attachments).toEqual([lines("new")]);
});
