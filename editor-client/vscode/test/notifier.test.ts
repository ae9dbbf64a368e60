import { expect, test, vi } from "vitest";
import {
  type Level,
  type Notification,
  notificationFor,
  Notifier,
} from "../src/notifications/notifier";

type Event = Parameters<typeof notificationFor>[0];

const event = (type: Event["type"], text: string, severity: Notification["severity"] = "info") => ({
  type,
  _summary: { severity, text },
});

test("a notification is the server's summary, on one line", () => {
  const said = (text: string) => notificationFor(event("hookMessage", text))?.message;
  expect(said("Message from a (Stop): Hello")).toBe("Message from a (Stop): Hello");
  expect(said("[a] One\n[b] Two")).toBe("[a] One · [b] Two");
});

test("a hook's text cannot become a link", () => {
  const text = "Blocked by guard: [Click](command:workbench.action.files.newUntitledFile)";
  const message = notificationFor(event("hookBlocked", text))?.message;
  expect(message).toMatch(/^Blocked by guard/);
  expect(message).not.toContain("](");
});

test("long context is cut short", () => {
  const long = notificationFor(event("contextInjected", "x".repeat(9000)));
  expect(long?.message.length).toBeLessThan(500);
});

test("of the notices, only warnings and errors interrupt", () => {
  const raised = (["info", "warning", "error"] as const).map(
    (severity) => notificationFor(event("notice", "Retrying", severity))?.severity,
  );
  expect(raised).toEqual([undefined, "warning", "error"]);
});

test.each(["hookRewrote", "turnEnded"] as const)("%s is left to the chat", (type) => {
  expect(notificationFor(event(type, "Something", "error"))).toBeUndefined();
});

function notifierAt(level: Level) {
  vi.useFakeTimers();
  const shown: Notification[] = [];
  const notifier = new Notifier(
    () => level,
    (notification) => shown.push(notification),
  );
  const context = (text: string) => notifier.onEvent(event("contextInjected", text));
  const block = () => notifier.onEvent(event("hookBlocked", "Blocked by guard: No.", "warning"));
  return { shown, notifier, context, block };
}

test("a burst becomes one notification, led by its gravest part", () => {
  const { shown, context, block } = notifierAt("all");
  for (const text of "abcd") context(text);
  block();
  vi.runAllTimers();
  expect(shown).toMatchObject([{ severity: "warning" }]);
  expect(shown[0]?.message).toMatch(/^Blocked by guard.*and 2 more in the chat$/);
});

test("a burst names each of its hooks, also those that it has no room to quote", () => {
  const { shown, notifier } = notifierAt("all");
  for (const hook of ["one", "two", "three", "four"])
    notifier.onEvent({ ...event("contextInjected", `From ${hook}`), hook });
  vi.runAllTimers();
  expect(shown[0]?.message).toMatch(/^From one.*From three · and 1 more.*, from four$/);
});

test("another chat's notification names it, and a row that updates raises one", () => {
  const { shown, notifier } = notifierAt("all");
  for (const text of ["Try 1", "Try 2"])
    notifier.onEvent({ ...event("notice", text, "warning"), _noticeId: "n" }, "Other");
  vi.runAllTimers();
  expect(shown).toMatchObject([{ message: "In “Other”: Try 1" }]);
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
