// @vitest-environment jsdom

import { expect, test } from "vitest";
import { toHtml } from "../src/chat/markdown";

function draw(markdown: string): HTMLElement {
  const element = document.createElement("div");
  element.innerHTML = toHtml(markdown);
  return element;
}

test("Markdown is drawn", () => {
  expect(toHtml("3. **a** `b`").replaceAll("\n", "")).toBe(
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
])("%s stays text", (hostile) => {
  const drawn = draw(hostile);
  expect([...drawn.querySelectorAll("*")].map(({ tagName }) => tagName)).toEqual(["P"]);
  expect(drawn.textContent.trim()).toBe(hostile);
});

test("an image is not loaded", () => {
  expect(draw("![x](https://example.invalid/x.png)").querySelector("img")).toBeNull();
});

test("a link's tooltip is its real address", () => {
  const link = draw('[docs](https://example.invalid/a "Somewhere else")').querySelector("a");
  expect(link?.title).toBe("https://example.invalid/a");
});
