import { expect, test } from "vitest";
import { guardAlerts } from "../src/hooks/guardAlerts";
import { rowsOf } from "../src/hooks/hookRows";
import type { HookSummary, ListHooksResult } from "../src/protocol";

const GUARD: HookSummary = {
  hookId: "a",
  name: "guard",
  displayName: "guard",
  event: "PreToolUse",
  matcher: "Bash",
  action: "true",
  source: "/p/.agent-ls/settings.json",
  line: 1,
  scope: "project",
  dialect: "claude-code",
  trust: "trusted",
  state: "on",
  matchesNothing: false,
  findings: [],
  isGuard: true,
  canTryOnPastCalls: true,
  runCount: 3,
  failureCount: 0,
  lastOutcome: "allow",
};

function listing(...changes: Partial<HookSummary>[]): ListHooksResult {
  return { hooks: changes.map((each) => ({ ...GUARD, ...each })), unloaded: [], vanished: [] };
}

const rows = (...changes: Partial<HookSummary>[]) => rowsOf(listing(...changes))[0]?.children ?? [];

test.each<[Partial<HookSummary>, string]>([
  [{ matcher: "Edit" }, "guard (Edit)"],
  [{ scope: "user" }, "guard (user)"],
  [{ source: "/p/.claude/settings.json" }, "guard (.claude/settings.json)"],
  [{ line: 9 }, "guard (line 9)"],
  [{}, "guard (2)"],
])("tells two hooks of one name apart by %o", (change, label) => {
  expect(rows({}, change)[1]?.label).toBe(label);
});

test("does not show a hook with earlier failures as healthy", () => {
  expect(rows({}, { failureCount: 1 }).map(({ health }) => health)).toEqual([
    "healthy",
    "doubtful",
  ]);
});

test("raises an alert only for a broken guard that should be in force", () => {
  const hooks = listing(
    { lastOutcome: "failed" },
    { lastOutcome: "failed", state: "off" },
    { state: "invalid", isGuard: false },
    { state: "invalid", trust: "undecided" },
  );
  expect(guardAlerts(hooks)).toEqual([{ name: "guard", what: "failed" }]);
});
