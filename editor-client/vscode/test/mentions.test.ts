import { expect, test } from "vitest";
import { attachMentions } from "../src/chats/mentions";
import type { Request } from "../src/server/requests";
import type { Attachment } from "../src/shared/messages";

const files = ["src/", "src/a.py", "src/b.py", "lib/b.py"].map((path) => {
  const label = path.replace(/\/$/, "");
  return { uri: `file:///${label}`, label, isFolder: label !== path };
});
const request = (() => Promise.resolve({ files })) as Request;
const file = (path: string): Attachment => ({ type: "file", uri: `file:///${path}` });

test.each([
  ["Is @src/a.py like @lib/b.py?", [file("src/a.py"), file("lib/b.py")]],
  ["@a.py and @src/a.py", [file("src/a.py")]],
  ["@src/ has @problems.", [file("src/"), { type: "problems" }]],
  ["Either @b.py, or @.env, or me@src", []],
  ["```\n@src\n``` and ` @src `", []],
])("%j attaches what it names beyond doubt", async (text, attached) => {
  expect((await attachMentions([{ type: "text", text }], request)).slice(1)).toEqual(attached);
});

test("a mention that has its chip is not attached twice", async () => {
  const content = [{ type: "text" as const, text: "@src" }, file("src/")];
  expect(await attachMentions(content, request)).toEqual(content);
});
