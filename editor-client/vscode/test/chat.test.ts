import { expect, test, vi } from "vitest";
import { Chat } from "../src/chats/chat";
import type { Connection } from "../src/server/connection";
import type { Content } from "../src/shared/messages";

const envelope = { sessionId: "s1", seq: 1, time: "" };
const words = (text: string): Content => [{ type: "text", text }];

function setUp(starts: () => Promise<void> = () => Promise.resolve(), events: object[] = []) {
  const sent: { method: string; params: object }[] = [];
  const returned: Content[] = [];
  const onRequest = vi.fn();
  const server: Connection = {
    request(method, params) {
      sent.push({ method, params });
      onRequest();
      return Promise.resolve({ sessionId: "s1", turnId: `t${sent.length}`, events });
    },
    close: () => Promise.resolve(),
  };
  const chat = new Chat({
    connection: () => starts().then(() => server),
    changed() {},
    save() {},
    returnPrompt: (content) => returned.push(content),
  });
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
  expect(chat.choice.mode).toBe("edit");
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
  expect(chat.choice.mode).toBe("plan");
});

test("a mode that the server has not taken is not shown", async () => {
  const starts = vi.fn(() => Promise.resolve());
  const { chat } = setUp(starts);
  await chat.chooseMode("auto");
  await chat.send(words("One"));
  starts.mockRejectedValue(new Error("It cannot start."));

  const choosing = chat.chooseMode("plan");
  expect(chat.choice.mode).toBe("auto");
  await choosing;

  expect(chat.choice.mode).toBe("auto");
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

test("a blocked prompt is given back only if the model never answered it", async () => {
  const { chat, returned } = setUp();
  await Promise.all([chat.send(words("Answered")), chat.send(words("Refused"))]);
  const delta = { messageId: "m", text: "Hi", isContinuation: false };
  chat.receive({ ...envelope, type: "text", turnId: "t1", ...delta });
  for (const turnId of ["t1", "t2"]) {
    chat.receive({ ...envelope, type: "turnEnded", turnId, reason: "blocked" });
  }
  expect(returned).toEqual([words("Refused")]);
});

test("a death ends just the open turns, and the session goes on", async () => {
  const { chat, sent } = setUp();
  await chat.send(words("One"));
  await chat.send(words("Two"));
  chat.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "done" });

  chat.serverDied();
  await chat.send(words("Three"));

  expect(chat.events.filter(({ type }) => type === "turnEnded")).toMatchObject([
    { turnId: "t1", reason: "done" },
    { turnId: "t2", reason: "error" },
  ]);
  expect(sent.at(-1)?.params).toMatchObject({ sessionId: "s1" });
});

test("a prompt waits for the chat that is being loaded, whose open turn is closed", async () => {
  const { chat, sent } = setUp(undefined, [{ type: "turnStarted", turnId: "old" }]);
  await Promise.all([chat.resume({ sessionId: "stored" }), chat.send(words("More"))]);
  expect(sent[1]?.params).toMatchObject({ sessionId: "stored" });
  expect(chat.events.map(({ type }) => type)).toEqual(["turnStarted", "turnEnded", "turnQueued"]);
});

test("marks that 0.1.0 saved are shown, until the server has a later one", async () => {
  const stored = { type: "filesReviewed", ofTurnId: "t1", uris: ["a"], verdict: "kept" };
  const { chat } = setUp(undefined, [stored]);
  const reviews = ["a", "b"].map((uri) => ({ turnId: "t1", uri, verdict: "reverted" as const }));
  const shown = [stored, { ...stored, uris: ["b"], verdict: "reverted" }];

  await chat.resume({ sessionId: "stored", reviews });
  expect(chat.events).toEqual(shown);
  await chat.redo();
  expect(chat.events).toEqual(shown);
});

test("the last events of an earlier chat are not drawn in this one", () => {
  const { chat } = setUp();
  chat.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "cancelled" });
  expect(chat.events).toEqual([]);
});
