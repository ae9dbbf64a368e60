import { expect, test, vi } from "vitest";
import {
  type Level,
  type Notification,
  notificationFor,
  Notifier,
} from "../src/notifications/notifier";

const guard = { hook: "guard", hookId: "h", event: "PreToolUse" };

function said(message: string, ...names: string[]) {
  const blank = { hookId: "", decision: "none", message: "", reason: "" } as const;
  const hooks = names.map((name) => ({ ...blank, name }));
  return notificationFor({ type: "hookMessage", event: "Stop", severity: "info", message, hooks });
}

test("a message names each hook once", () => {
  expect(said("Hello", "a")?.message).toBe("a: Hello");
  expect(said("[a] One\n[b] Two", "a", "b")?.message).toBe("[a] One · [b] Two");
});

test("a hook's text cannot become a link", () => {
  const reason = "[Click](command:workbench.action.files.newUntitledFile)";
  const message = notificationFor({ type: "hookBlocked", ...guard, reason })?.message;
  expect(message).toMatch(/^Blocked by guard/);
  expect(message).not.toContain("](");
});

test("long context is cut short", () => {
  const long = notificationFor({ type: "contextInjected", ...guard, text: "x".repeat(9000) });
  expect(long?.message.length).toBeLessThan(500);
});

test("of the notices, only warnings and errors interrupt", () => {
  const raised = (["info", "warning", "error"] as const).map(
    (severity) => notificationFor({ type: "notice", severity, message: "News" })?.severity,
  );
  expect(raised).toEqual([undefined, "warning", "error"]);
});

function notifierAt(level: Level) {
  vi.useFakeTimers();
  const shown: Notification[] = [];
  const notifier = new Notifier(
    () => level,
    (notification) => shown.push(notification),
  );
  const context = (text: string) => notifier.consider({ type: "contextInjected", ...guard, text });
  const block = () => notifier.consider({ type: "hookBlocked", ...guard, reason: "No." });
  return { shown, context, block };
}

test("a burst becomes one notification, led by its gravest part", () => {
  const { shown, context, block } = notifierAt("all");
  for (const text of "abcd") context(text);
  block();
  vi.runAllTimers();
  expect(shown).toMatchObject([{ severity: "warning" }]);
  expect(shown[0]?.message).toMatch(/^Blocked by guard.*and 2 more in the chat$/);
});

test("a repeat is dropped, until a while has passed", () => {
  const { shown, block } = notifierAt("all");
  for (const pause of [5000, 60_000, 5000]) {
    block();
    vi.advanceTimersByTime(pause);
  }
  expect(shown).toHaveLength(2);
});

test.each([
  ["warnings", 1],
  ["errors", 0],
  ["off", 0],
] as const)("at %s, %i of them is shown", (level, count) => {
  const { shown, context, block } = notifierAt(level);
  context("Some");
  vi.runAllTimers();
  block();
  vi.runAllTimers();
  expect(shown).toHaveLength(count);
});
