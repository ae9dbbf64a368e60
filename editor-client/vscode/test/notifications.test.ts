import { expect, test } from "vitest";
import { notificationFor } from "../src/notifications";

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
