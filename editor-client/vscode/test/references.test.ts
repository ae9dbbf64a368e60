// @vitest-environment jsdom

import { h, render } from "preact";
import { act } from "preact/test-utils";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { FromWebview } from "../src/shared/messages";
import { Markdown } from "../src/webview/markdown/Markdown";
import { recheckReferences } from "../src/webview/markdown/projectFiles";

const posted = vi.hoisted(() => {
  const messages: FromWebview[] = [];
  const postMessage = (message: FromWebview) => messages.push(message);
  vi.stubGlobal("acquireVsCodeApi", () => ({ postMessage }));
  return messages;
});
const FILES = ["Makefile", "build", ".env", "cart.py", "./cart.py", "src/größe.ts", "my notes.md"];
const page = document.createElement("div");

const draw = (text: string) => act(() => render(h(Markdown, { text }), page));
const links = () => [...page.querySelectorAll("a")];

/** Answers as a project with these files would. Returns the names in each request. */
async function answer(files = FILES): Promise<string[][]> {
  vi.runAllTimers();
  const requests = posted.splice(0).flatMap((sent) => ("names" in sent ? [sent.names] : []));
  for (const names of requests) {
    const found = names.filter((name) => files.includes(name));
    const data = { type: "filesResolved", names, found };
    await act(() => void window.dispatchEvent(new MessageEvent("message", { data })));
  }
  return requests;
}

beforeEach(() => {
  vi.useFakeTimers();
  recheckReferences();
});

afterEach(async () => {
  await act(() => render(null, page));
  await answer();
});

test.each([
  ["See Makefile:2.", "Makefile:2", "Makefile", 2],
  ["The Makefile, then", "Makefile", "Makefile", undefined],
  ["In cart.py...", "cart.py", "cart.py", undefined],
  ["(cart.py:12:5)", "cart.py:12:5", "cart.py", 12],
  ["**cart.py:3-9**: fixed", "cart.py:3-9", "cart.py", 3],
  ["cart.py#L12-L14", "cart.py#L12-L14", "cart.py", 12],
  ['"./cart.py"', "./cart.py", "./cart.py", undefined],
  ["Your .env's key", ".env", ".env", undefined],
  ["src/größe.ts:7", "src/größe.ts:7", "src/größe.ts", 7],
  ["build:4", "build:4", "build", 4],
  ["`build`", "build", "build", undefined],
  ["`my notes.md:3`", "my notes.md:3", "my notes.md", 3],
  ["[a](<my notes.md>)", "a", "my notes.md", undefined],
  ["[a](my%20notes.md#usage)", "a", "my notes.md", undefined],
  ["[a](Makefile:2)", "a", "Makefile", 2],
  ["[a](cart.py:12:5)", "a", "cart.py", 12],
  ["[`cart.py`](src/größe.ts#L2)", "cart.py", "src/größe.ts", 2],
  ["[a]\n\n[a]: cart.py:8", "a", "cart.py", 8],
])("%j has one link, which opens its file", async (text, label, path, line) => {
  await draw(text);
  await answer();
  expect(links().map(({ textContent }) => textContent)).toEqual([label]);
  links()[0]!.click();
  expect(posted).toEqual([{ type: "openFile", path, line }]);
});

test("what names no file is plain text, and so is an ordinary word", async () => {
  await draw("We build Node.js in missing.py:3, `os.path`, [this](gone.md) and [that](#top).");
  expect(await answer()).toEqual([["Node.js", "missing.py", "os.path", "gone.md"]]);
  expect(links()).toEqual([]);
  expect(page.textContent).toBe("We build Node.js in missing.py:3, os.path, this and that.");
});

test("a placeholder is no link, even if its kind or what follows it names a file", async () => {
  const text = "[secret:build:1], [secret:cart.py:2] and [secret:API_KEY:3](.env)";
  await draw(text);
  await answer();
  expect(links().map(({ textContent }) => textContent)).toEqual([".env"]);
  expect(page.textContent).toBe(text);
});

test("a streamed reply asks in batches, and about each name once", async () => {
  const text = "See cart.py:1 and cart.py:2 and .env";
  for (let length = 1; length <= text.length; length++) await draw(text.slice(0, length));
  expect(await answer()).toEqual([["cart.py", ".env"]]);
  await draw(`${text}\n\nAgain, cart.py`);
  expect(links()).toHaveLength(4);
  expect(await answer()).toEqual([]);
});

test("no request has more names than the server takes", async () => {
  await draw(Array.from({ length: 501 }, (_, number) => `a${number}.py`).join(" "));
  expect((await answer()).map(({ length }) => length)).toEqual([500, 1]);
});

test("links follow the files that are created and deleted", async () => {
  await draw("old.py and new.py");
  await answer(["old.py"]);
  recheckReferences();
  expect(links().map(({ title }) => title)).toEqual(["Open old.py"]);
  await answer(["new.py"]);
  expect(links().map(({ title }) => title)).toEqual(["Open new.py"]);
});
