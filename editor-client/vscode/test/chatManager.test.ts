import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ChatManager } from "../src/chats/chatManager";
import { ChatStore } from "../src/chats/storage/chatStore";
import { migrateOldState } from "../src/chats/storage/oldState";
import { summariesOf } from "../src/chats/summaries";
import { switcherRows } from "../src/pickers/switcherRows";
import { EMPTY_DRAFT } from "../src/shared/draft";

const image = (data: string) => ({ type: "image", mimeType: "image/png", data }) as const;

function setUp() {
  const scratch = mkdtempSync(join(tmpdir(), "chats-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const folder = join(scratch, "not yet there");
  const warn = vi.fn();
  const store = new ChatStore(folder, warn);
  const connection = () => new Promise<never>(() => {});
  const openWindow = () => new ChatManager({ store, connection, changed() {}, returnPrompt() {} });
  return { scratch, folder, store, warn, openWindow };
}

test("each chat's draft outlasts a reload with the images that fit, and a sent one does not", () => {
  const { folder, openWindow } = setUp();
  const before = openWindow();
  const [one, two] = [before.first, before.create()];
  const images = [image("A"), image("B".repeat(20_000_000)), image("C")];
  before.setDraft(one, { attachments: images });
  before.setDraft(one, { text: "Half \ud83d a thought" });
  before.setDraft(two, { text: "Sent", attachments: [image("D")] });
  before.setDraft(two, EMPTY_DRAFT);
  before.save(two);

  const after = openWindow();

  expect(after.first.id).toBe(two.id);
  expect(after.all.map((chat) => after.draftOf(chat))).toEqual([
    EMPTY_DRAFT,
    { text: "Half \ud83d a thought", attachments: [image("A"), image("C")] },
  ]);
  expect(readdirSync(folder).filter((name) => name.startsWith(two.id))).toEqual([]);
});

test("a mode that was chosen before the first prompt outlasts a reload", () => {
  const { openWindow } = setUp();
  const before = openWindow();
  void before.first.chooseMode("plan");
  before.save(before.first);
  expect(openWindow().first.choice.shown).toEqual({ mode: "plan" });
});

test("a chat that was running at a reload is listed as cut short, however old", () => {
  const { openWindow } = setUp();
  const before = openWindow();
  void before.create({ sessionId: "busy", title: "Busy" }).send([{ type: "text", text: "Go" }]);
  for (let count = 0; count < 50; count++) before.create({ sessionId: `s${count}` });
  before.save(before.first);

  const summaries = summariesOf(openWindow(), []);

  expect(summaries.filter(({ state }) => state)).toMatchObject([
    { title: "Busy", state: "interrupted" },
  ]);
  expect(summaries.length).toBeLessThan(30);
});

test("a folder that cannot be written, or a damaged list, leaves the chat working", () => {
  const { folder, warn, openWindow } = setUp();
  writeFileSync(folder, "");
  const chats = openWindow();
  chats.setDraft(chats.first, { text: "Kept in memory" });
  expect(chats.draftOf(chats.first).text).toBe("Kept in memory");
  expect(warn).toHaveBeenCalled();

  rmSync(folder);
  chats.save(chats.first);
  writeFileSync(join(folder, "chats.json"), '[{"id": "cut');
  expect(openWindow().all).toHaveLength(1);
});

test("the chat, marks and images that 0.1.0 stored are taken over once", () => {
  const { scratch, store, openWindow } = setUp();
  const reviews = [{ turnId: "t1", uri: "file:///a", verdict: "kept" }];
  const state = { get: () => ({ sessionId: "old", reviews }) };
  writeFileSync(join(scratch, "draft-images.json"), JSON.stringify([image("A")]));

  migrateOldState(store, state, scratch);
  const chats = openWindow();

  expect(chats.first).toMatchObject({ sessionId: "old", oldReviews: reviews });
  expect(chats.draftOf(chats.first).attachments).toEqual([image("A")]);
  expect(existsSync(join(scratch, "draft-images.json"))).toBe(false);
  chats.save(chats.create());
  migrateOldState(store, state, scratch);
  expect(openWindow().first.sessionId).toBeUndefined();
});

test("the switcher leads with what needs the user, and a search keeps the server's order", () => {
  const stored = ["current", "idle", "running", "waiting"].map((title) => ({
    sessionId: title,
    title,
    updatedAt: "",
  }));
  const open = [
    { id: "1", sessionId: "current" },
    { id: "2", sessionId: "running", state: "running" as const },
    { id: "3", sessionId: "waiting", state: "waiting" as const },
    { id: "4", draft: "Two words" },
    { id: "5" },
  ];
  const listed = (query: string) =>
    switcherRows(open, stored, { query, currentId: "1" }).map((row) => row.title ?? row.draft);

  expect(listed("")).toEqual(["waiting", "current", "running", "Two words", "idle"]);
  expect(listed("words two")).toEqual(["Two words", "current", "idle", "running", "waiting"]);
  expect(listed("other")).not.toContain("Two words");
});
