import { expect, test } from "vitest";
import type { Connection } from "../src/connection";
import { Conversation } from "../src/conversation";

function setUp(starts: () => Promise<void> = () => Promise.resolve()) {
  const sent: { method: string; params: object }[] = [];
  const server: Connection = {
    request(method, params) {
      sent.push({ method, params });
      return Promise.resolve({ sessionId: "s1", turnId: `t${sent.length}` });
    },
    close: () => Promise.resolve(),
  };
  const connection = () => starts().then(() => server);
  return { sent, chat: new Conversation(connection, () => {}) };
}

const envelope = { sessionId: "s1", seq: 1, time: "" };

test("two quick prompts share one session", async () => {
  const { chat, sent } = setUp();
  await Promise.all([chat.send({ text: "One" }), chat.send({ text: "Two", mode: "plan" })]);
  expect(sent.map(({ params }) => params)).toMatchObject([
    { sessionId: undefined, mode: undefined },
    { sessionId: "s1", mode: "plan" },
  ]);
});

test("a prompt that is stopped while the server starts is never sent", async () => {
  const { chat, sent } = setUp();
  await Promise.all([chat.send({ text: "One" }), chat.stop()]);
  expect(sent).toEqual([]);
  expect(chat.events.at(-1)).toMatchObject({ type: "turnEnded", reason: "cancelled" });
});

test("a prompt that cannot be sent stays in the chat, with the cause", async () => {
  const { chat } = setUp(() => Promise.reject(new Error("No folder is open.")));
  await chat.send({ text: "One" });
  expect(chat.unsent).toEqual([]);
  expect(chat.events).toMatchObject([
    { content: [{ text: "One" }] },
    { reason: "error", message: "No folder is open." },
  ]);
});

test("a death ends just the open turns, and the session goes on", async () => {
  const { chat, sent } = setUp();
  await chat.send({ text: "One" });
  await chat.send({ text: "Two" });
  chat.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "done" });

  chat.serverDied();
  await chat.send({ text: "Three" });

  expect(chat.events.filter(({ type }) => type === "turnEnded")).toMatchObject([
    { turnId: "t1", reason: "done" },
    { turnId: "t2", reason: "error" },
  ]);
  expect(sent.at(-1)?.params).toMatchObject({ sessionId: "s1" });
});

test("the last events of an earlier chat are not drawn in this one", () => {
  const { chat } = setUp();
  chat.receive({ ...envelope, type: "turnEnded", turnId: "t1", reason: "cancelled" });
  expect(chat.events).toEqual([]);
});
