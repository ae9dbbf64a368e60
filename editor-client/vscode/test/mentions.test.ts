import { expect, test } from "vitest";
import { attachMentions } from "../src/chats/prompts/mentions";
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
  ["See @./src/a.py:12 and @lib/b.py#L3-L5", [file("src/a.py"), file("lib/b.py")]],
  ["@src/ has @problems.", [file("src/"), { type: "problems" }]],
  ["Either @b.py, or @.env, or me@src", []],
  ["```\n@src\n``` and ` @src `", []],
])("%j attaches what it names beyond doubt", async (text, attached) => {
  expect((await attachMentions([{ type: "text", text }], request)).attached).toEqual(attached);
});

test.each([
  ["@src", "src/"],
  ["@b.py", "lib/b.py"],
  ["@my notes.txt", "my%20notes.txt"],
])("%j with its chip attaches nothing more, and is no problem", async (text, path) => {
  const content = [{ type: "text" as const, text }, file(path)];
  expect(await attachMentions(content, request)).toEqual({ attached: [], problems: [] });
});

test("a name that attaches nothing gets a reason", async () => {
  const { problems } = await attachMentions([{ type: "text", text: "@b.py @.env" }], request);
  expect(problems).toEqual([
    "@b.py was not attached: it could be src/b.py or lib/b.py. Write the whole path.",
    "@.env was not attached: the project has no such file, or ignores it.",
  ]);
});
