// @vitest-environment jsdom

import { h, render } from "preact";
import { expect, test, vi } from "vitest";
import { parseBlocks } from "../src/webview/markdown/blocks";
import { Markdown } from "../src/webview/markdown/Markdown";

vi.mock("../src/webview/host", () => ({ postToHost() {}, onHostMessage() {} }));

function draw(text: string, element = document.createElement("div")): Element {
  render(h(Markdown, { text }), element);
  return element.firstElementChild!;
}

function linksIn(drawn: Element) {
  return [...drawn.querySelectorAll("a")].map((a) => [a.textContent, a.getAttribute("href")]);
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
  "[run](command%3Aworkbench.action.files.newUntitledFile)",
  "![run](command:workbench.action.files.newUntitledFile)",
  "[run]: command:workbench.action.files.newUntitledFile",
  "<br onclick=alert(1)>",
  "cart.py, README.md, example.com, www.py, src/www.config.js and me@example.com",
  "ftp://example.invalid/a and //example.invalid/a",
  "[ ] and [x] outside a list",
  "[secret:API_KEY:1]",
  "[secret:API_KEY:1](production) and [secret:_DB_:2](cart.py)",
  "Found![secret:API_KEY:1](production)",
  "[secret:API_KEY:1]: .env",
  "postgres://app:[secret:DB_PASSWORD:2]@db/app",
])("%s stays text", (hostile) => {
  const drawn = draw(hostile);
  expect([...drawn.querySelectorAll("*")].map(({ tagName }) => tagName)).toEqual(["P"]);
  expect(drawn.textContent.trim()).toBe(hostile);
});

test("a placeholder can be part of a link's text", () => {
  expect(linksIn(draw("[Revoke [secret:API_KEY:1]](https://example.invalid/)"))).toEqual([
    ["Revoke [secret:API_KEY:1]", "https://example.invalid/"],
  ]);
});

test.each(["html", "unknown", ""])("markup in a block of '%s' code stays text", (language) => {
  const code = draw(`\`\`\`${language}\n<img src=x>\n\`\`\``).querySelector("code")!;
  expect(code.textContent).toBe("<img src=x>");
  expect(code.querySelector(":not(span)")).toBeNull();
});

test.each([
  ["![A chart](https://example.invalid/x.png)", "A chart", "https://example.invalid/x.png"],
  ["![](https://example.invalid/x)", "https://example.invalid/x", "https://example.invalid/x"],
  ["[![CI](https://example.invalid/x.svg)](https://ci.invalid)", "CI", "https://ci.invalid"],
])("the image %s is one link, and is not loaded", (image, text, address) => {
  const drawn = draw(image);
  expect(drawn.querySelector("img")).toBeNull();
  expect(linksIn(drawn)).toEqual([[text, address]]);
});

test.each([
  ["See https://a.invalid/b.", "https://a.invalid/b"],
  ["See https://a.invalid/b: it helps", "https://a.invalid/b"],
  ["(See https://a.invalid/b?c=1&d=2#e.)", "https://a.invalid/b?c=1&d=2#e"],
  ["(https://a.invalid/Bar_(unit))", "https://a.invalid/Bar_(unit)"],
  ["**https://a.invalid/b**, then", "https://a.invalid/b"],
  ["_https://a.invalid/b_", "https://a.invalid/b"],
  ["~~https://a.invalid/b~~", "https://a.invalid/b"],
  ["https://a.invalid/__init__.py", "https://a.invalid/__init__.py"],
  ['Is it "http://localhost:3000"?', "http://localhost:3000"],
  ["见 https://a.invalid/b。", "https://a.invalid/b"],
  ["<https://a.invalid/b>", "https://a.invalid/b"],
])("%s links to the address alone", (text, address) => {
  expect(linksIn(draw(text))).toEqual([[address, address]]);
});

test("an address that starts with www. is a link", () => {
  expect(linksIn(draw("www.a.invalid/b, (www.c.invalid)."))).toEqual([
    ["www.a.invalid/b", "http://www.a.invalid/b"],
    ["www.c.invalid", "http://www.c.invalid"],
  ]);
});

test("a table's cells are aligned without a style attribute, and can break their lines", () => {
  const drawn = draw("| a | b | c |\n|:-:|--:|---|\n| 1<br>2<BR />3 | `<br>` | x \\| y |");
  const cells = [...drawn.querySelectorAll("td")];
  expect(cells.map(({ dataset }) => dataset.align)).toEqual(["center", "right", undefined]);
  expect(cells.map(({ innerHTML }) => innerHTML)).toEqual([
    "1<br>2<br>3",
    "<code>&lt;br&gt;</code>",
    "x | y",
  ]);
  expect(drawn.querySelector("[style]")).toBeNull();
});

test("tasks have disabled checkboxes, at any depth", () => {
  const drawn = draw("- [x] a\n  1. [ ] b\n\n- [X] c\n- \\[ ] d\n- [x]e");
  const boxes = [...drawn.querySelectorAll<HTMLInputElement>(".task > input:disabled")];
  expect(boxes.map(({ checked }) => checked)).toEqual([true, false, true]);
  expect(drawn.textContent).toBe("abc[ ] d[x]e");
});

test("a quote with a marker is an alert", () => {
  const drawn = draw("> [!WARNING]\n> Hot\n\n> [!OTHER]\n> Cold");
  expect(drawn.querySelector("[data-alert=warning]")?.textContent).toBe("warningHot");
  expect(drawn.lastElementChild?.textContent).toBe("[!OTHER]\nCold");
});

test("footnotes stay where they are written", () => {
  expect(draw("a[^1]\n[^1]: One\n[^2]: Two").innerHTML).toBe(
    "<p>a<sup>[1]</sup></p><p><sup>[1]</sup> One</p><p><sup>[2]</sup> Two</p>",
  );
});

test("a link by label works before and after its definition, and the first definition wins", () => {
  const text = "[A][x] [y] [z]\n\n[x]: https://x.invalid\n[X]: https://no.invalid\n\n[x][]\n\n";
  expect(linksIn(draw(`${text}[y]: https://y.invalid`))).toEqual([
    ["A", "https://x.invalid"],
    ["y", "https://y.invalid"],
    ["x", "https://x.invalid"],
  ]);
});

test("a link's tooltip is its real address", () => {
  const link = draw('[docs](https://example.invalid/a "Somewhere else")').querySelector("a");
  expect(link?.title).toBe("https://example.invalid/a");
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

const LINES = [
  ...["", "", "", "", "Words", "# Title", "#tag", "===", "---", "```", "    code", "a<br>b ~~c~~"],
  ...["- a", "  - [x] b", "- [ ] [one]", "1. c", "2. d", "> q", "> [!NOTE]", ">", "  indented"],
  ...["| a | [two] |", "|:-:|--:|", "See [one], [b][two] and ![c][one].", "www.a.invalid/b."],
  ...["[one]: https://one.invalid", "[ONE]: https://other.invalid", "> [two]: https://q.invalid"],
  ...["[two]:", "https://two.invalid", '"A title', 'that ends"', "x[^1]", "[^1]: Note [one]"],
];

/** Returns a function that gives the same whole numbers below a limit for the same seed. */
function seeded(seed: number) {
  return (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
}

test.each([1, 2, 3, 4])(
  "random replies in random chunks are drawn as if whole: %i",
  (seed) => {
    const below = seeded(seed);
    for (let reply = 0; reply < 15; reply++) {
      const text = Array.from({ length: 25 }, () => LINES[below(LINES.length)]).join("\n");
      const streamed = document.createElement("div");
      for (let length = 1; length < text.length + 20; length += 1 + below(20)) {
        const part = text.slice(0, length);
        expect(draw(part, streamed).innerHTML, JSON.stringify(part)).toBe(draw(part).innerHTML);
      }
    }
  },
  60_000,
);

test("a late definition changes only the blocks that have a label", () => {
  const text = "See [a].\n\nPlain\n\nThree\n\nFour\n\n[a]: https://a.invalid";
  const before = parseBlocks(text);
  const after = parseBlocks(`${text}/b`, before);
  expect(after.settled[0]).not.toBe(before.settled[0]);
  expect(after.settled[1]).toBe(before.settled[1]);
  expect(parseBlocks(`${text}/b\n\nMore`, after).settled[0]).toBe(after.settled[0]);
});

test("settled blocks are not parsed again", () => {
  const before = parseBlocks("One\n\nTwo\n\nThr");
  expect(parseBlocks("One\n\nTwo\n\nThree", before).settled[0]).toBe(before.settled[0]);
  expect(before.settledText).toBe("One\n");
});
