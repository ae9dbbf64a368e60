// @vitest-environment jsdom

import { h, render } from "preact";
import { expect, test, vi } from "vitest";
import { parseBlocks } from "../src/webview/markdown/blocks";
import { Markdown } from "../src/webview/markdown/Markdown";
import { referenceIn } from "../src/webview/markdown/references";

vi.mock("../src/webview/host", () => ({ postToHost() {} }));

function draw(text: string, element = document.createElement("div")): Element {
  render(h(Markdown, { text }), element);
  return element.firstElementChild!;
}

test("Markdown is drawn", () => {
  expect(draw("3. **a** `b`").innerHTML).toBe(
    '<ol start="3"><li><strong>a</strong> <code>b</code></li></ol>',
  );
});

test.each([
  "<img src=x onerror=alert(1)>",
  "<script>alert(1)</script>",
  "[run](command:workbench.action.files.newUntitledFile)",
  "<command:workbench.action.files.newUntitledFile>",
  "[run](javascript:alert(1))",
  "[open](vscode://settings)",
  "[open](file:///tmp/x)",
  "[share](//example.invalid/a.py)",
])("%s stays text", (hostile) => {
  const drawn = draw(hostile);
  expect([...drawn.querySelectorAll("*")].map(({ tagName }) => tagName)).toEqual(["P"]);
  expect(drawn.textContent.trim()).toBe(hostile);
});

test.each(["html", "unknown", ""])("markup in a block of '%s' code stays text", (language) => {
  const code = draw(`\`\`\`${language}\n<img src=x>\n\`\`\``).querySelector("code")!;
  expect(code.textContent).toBe("<img src=x>");
  expect(code.querySelector(":not(span)")).toBeNull();
});

test("an image is not loaded", () => {
  expect(draw("![x](https://example.invalid/x.png)").querySelector("img")).toBeNull();
});

test("a link's tooltip is its real address", () => {
  const link = draw('[docs](https://example.invalid/a "Somewhere else")').querySelector("a");
  expect(link?.title).toBe("https://example.invalid/a");
});

test("files are links in code, in prose and as a link's target", () => {
  const links = draw("`a.py`, (src/b.ts:12) and [c](c.md#L3), not `os.path`").querySelectorAll("a");
  expect([...links].map(({ title }) => title)).toEqual([
    "Open a.py",
    "Open src/b.ts:12",
    "Open c.md#L3",
  ]);
  expect(referenceIn("src/b.ts:12-14")).toEqual({ path: "src/b.ts", line: 12 });
});

test("a reply that arrives letter by letter is drawn as if it had come whole", () => {
  const text =
    "Title\r\n===\r\n\r\n1. a\n\n2. b\n   - c\n\n```py\nx = 1\n\ny\n```\n> q\nr\n\n| a |\n|---|\n| 1 |\n\n    code\n\nEnd";
  const streamed = document.createElement("div");
  for (let length = 1; length <= text.length; length++) {
    const part = text.slice(0, length);
    expect(draw(part, streamed).innerHTML).toBe(draw(part).innerHTML);
  }
  expect(draw("Replaced", streamed).textContent).toBe("Replaced");
});

test("settled blocks are not parsed again", () => {
  const before = parseBlocks("One\n\nTwo\n\nThr");
  expect(parseBlocks("One\n\nTwo\n\nThree", before).settled[0]).toBe(before.settled[0]);
  expect(before.settledText).toBe("One\n\n");
});
