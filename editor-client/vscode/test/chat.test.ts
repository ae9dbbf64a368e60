import { beforeEach, expect, test, vi } from "vitest";
import { Chat } from "../src/chats/chat";
import type { PromptNote, SavedChat } from "../src/chats/storage/chatStore";
import type { Connection } from "../src/server/connection";
import type { Content } from "../src/shared/messages";

const envelope = { sessionId: "s1", seq: 1, time: "2026-01-01T00:00:00Z" };
let notes: PromptNote[] = [];
beforeEach(() => void (notes = []));
const words = (text: string): Content => [{ type: "text", text }];

function setUp(
  starts: () => Promise<void> = () => Promise.resolve(),
  events: object[] = [],
  saved: Partial<SavedChat> = {},
) {
  const sent: { method: string; params: object }[] = [];
  const returned: Content[] = [];
  const onRequest = vi.fn();
  const server: Connection = {
    async request(method, params) {
      const turnId = `t${sent.push({ method, params })}`;
      await onRequest();
      return { sessionId: "s1", turnId, events, files: [] };
    },
    close: () => Promise.resolve(),
  };
  const chat = new Chat(
    { id: "c1", ...saved },
    {
      store: { readNotes: () => notes, writeNotes: (_, all) => (notes = all) },
      connection: () => starts().then(() => server),
      changed() {},
      returnPrompt: (content) => returned.push(content),
    },
  );
  return { sent, returned, chat, onRequest };
}

test("two quick prompts share one session", async () => {
  const { chat, sent } = setUp();
  await Promise.all([chat.send(words("One")), chat.send(words("Two"))]);
  expect(sent).toMatchObject([
    { params: { sessionId: undefined } },
    { params: { sessionId: "s1" } },
  ]);
});

test("a chosen mode is sent once, so that it cannot undo an agreed plan", async () => {
  const { chat, sent } = setUp();
  await chat.chooseMode("plan");
  await chat.send(words("Plan it"));
  chat.receive({ ...envelope, type: "modeChanged", mode: "edit" });
  await chat.send(words("More"));
  expect(sent.map(({ params }) => "mode" in params)).toEqual([true, false]);
  expect(chat.choice.shown.mode).toBe("edit");
});

test("a mode that is chosen while the first prompt is on its way follows it", async () => {
  const { chat, sent, onRequest } = setUp();
  onRequest.mockImplementationOnce(() => void chat.chooseMode("plan"));
  await chat.send(words("One"));
  await chat.send(words("Two"));
  expect(sent.map(({ method }) => method)).toEqual([
    "agent/prompt",
    "agent/setMode",
    "agent/prompt",
  ]);
  expect(sent.map(({ params }) => "mode" in params)).toEqual([false, true, false]);
  expect(chat.choice.shown.mode).toBe("plan");
});

test("a mode that the server has not taken is not shown", async () => {
  const starts = vi.fn(() => Promise.resolve());
  const { chat } = setUp(starts);
  await chat.chooseMode("auto");
  await chat.send(words("One"));
  starts.mockRejectedValue(new Error("It cannot start."));

  const choosing = chat.chooseMode("plan");
  expect(chat.choice.shown.mode).toBe("auto");
  await choosing;

  expect(chat.choice.shown.mode).toBe("auto");
  expect(chat.events.at(-1)).toMatchObject({
    message: "The mode was not changed: It cannot start.",
  });
});

test("a prompt that is stopped while the server starts is given back unsent", async () => {
  const { chat, sent, returned } = setUp();
  await Promise.all([chat.send(words("One")), chat.stop()]);
  expect(sent).toEqual([]);
  expect(returned).toEqual([words("One")]);
});

test("a prompt that cannot be sent is given back, with the cause", async () => {
  const { chat, returned } = setUp(() => Promise.reject(new Error("No folder is open.")));
  await chat.send(words("One"));
  expect(chat.isBusy).toBe(false);
  expect(returned).toEqual([words("One")]);
  expect(chat.events).toMatchObject([{ message: "The prompt was not sent: No folder is open." }]);
});

test("a blocked prompt is given back only if it never reached the model", async () => {
  const { chat, returned } = setUp();
  await Promise.all([chat.send(words("Answered")), chat.send(words("Refused"))]);
  for (const turnId of ["t1", "t2"]) {
    chat.receive({
      ...envelope,
      type: "turnEnded",
      turnId,
      reason: "blocked",
      isUnsent: turnId === "t2",
    });
  }
  expect(returned).toEqual([words("Refused")]);
});

test("a death ends just the open turns, and the session goes on", async () => {
  const { chat, sent } = setUp();
  await chat.send(words("One"));
  await chat.send(words("Two"));
  chat.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "done" });

  chat.serverDied();
  expect(chat.events.filter(({ type }) => type === "turnEnded")).toMatchObject([
    { turnId: "t1", reason: "done" },
    { turnId: "t2", reason: "error" },
  ]);
  await chat.send(words("Three"));

  expect(sent.slice(2)).toMatchObject([
    { method: "agent/loadSession" },
    { method: "agent/prompt", params: { sessionId: "s1" } },
  ]);
});

test("a prompt waits for the chat that is being loaded, whose open turn is closed", async () => {
  const { chat, sent } = setUp(undefined, [{ type: "turnStarted", turnId: "old" }], {
    sessionId: "stored",
  });
  await chat.send(words("More"));
  expect(sent[1]?.params).toMatchObject({ sessionId: "stored" });
  expect(chat.events.map(({ type }) => type)).toEqual(["turnStarted", "turnEnded", "turnQueued"]);
});

test("marks that 0.1.0 saved are shown, until the server has a later one", async () => {
  const stored = { type: "filesReviewed", ofTurnId: "t1", uris: ["a"], verdict: "kept" };
  const reviews = ["a", "b"].map((uri) => ({ turnId: "t1", uri, verdict: "reverted" as const }));
  const shown = [stored, { ...stored, uris: ["b"], verdict: "reverted" }];

  const { chat } = setUp(undefined, [stored], { sessionId: "stored", reviews });

  await chat.load();
  expect(chat.events).toEqual(shown);
  await chat.redo();
  expect(chat.events).toEqual(shown);
});

test("an event that comes while the chat loads is drawn once", async () => {
  const notice = (seq: number) =>
    ({ ...envelope, seq, type: "notice", severity: "info", message: `${seq}` }) as const;
  const { chat, onRequest } = setUp(undefined, [notice(1), notice(2)], { sessionId: "s1" });
  onRequest.mockImplementationOnce(() => [2, 3].forEach((seq) => chat.receive(notice(seq))));
  await chat.load();
  expect(chat.events).toEqual([1, 2, 3].map(notice));
});

test("only an idle chat is unloaded, and it is loaded again before its next prompt", async () => {
  const { chat, sent } = setUp();
  await chat.send(words("One"));
  chat.unload();
  expect(chat.events).toHaveLength(1);

  chat.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "done" });
  chat.unload();
  expect(chat.events).toEqual([]);
  await chat.send(words("Two"));

  expect(sent[1]?.method).toBe("agent/loadSession");
});

test.each([
  [-32602, undefined],
  [-32097, "stored"],
])("after the error %i in loading, the chat's session is %s", async (code, sessionId) => {
  const { chat, onRequest } = setUp(undefined, [], { sessionId: "stored" });
  onRequest.mockRejectedValueOnce(Object.assign(new Error("No."), { code }));
  await chat.load();
  expect(chat.sessionId).toBe(sessionId);
  expect(chat.events).toMatchObject([{ message: "Could not open the chat: No." }]);
});

test("a selection in an untitled file is sent as text that its backticks cannot end", async () => {
  const { chat, sent } = setUp();
  const range = { start: { line: 1, character: 0 }, end: { line: 2, character: 3 } };
  const uri = "untitled:Untitled-1";
  await chat.send([{ type: "file", uri, range, _selectedLines: "a\n```\n" }]);
  expect(sent[0]?.params).toMatchObject({
    content: words("From Untitled-1:2-3:\n````\na\n```\n````"),
  });
});

test("after a reload, an unsent prompt has its selected lines, and each says what it lacked", async () => {
  const range = { start: { line: 1, character: 0 }, end: { line: 2, character: 0 } };
  const selection = { type: "file", uri: "file:///a.py", range } as const;
  const before = setUp().chat;
  await before.send([{ ...selection, _selectedLines: "sent\n" }]);
  await before.send([...words("@nowhere"), { ...selection, _selectedLines: "unsent\n" }]);
  before.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "done" });
  before.serverDied();

  const stored = [{ type: "turnStarted", turnId: "t3", content: [selection] }];
  const { chat } = setUp(undefined, stored, { sessionId: "s1" });
  await chat.load();

  expect(chat.promptOf("t3")).toEqual([{ ...selection, _selectedLines: "unsent\n" }]);
  expect(chat.events[0]?.notAttached).toEqual([expect.stringContaining("@nowhere")]);
  expect(notes.map(({ turnId }) => turnId)).toEqual(["t3"]);
});
