/** Works out the rows of the Hooks view. All of their text is plain, and is escaped when drawn. */

import type { HookFinding, HookSummary, ListHooksResult, UnloadedHooks } from "../protocol";
import { inactiveReason } from "../shared/hookState";

// A row cannot wrap, and about this much fits in a sidebar of the usual width.
const LINE_CHARS = 32;
const MAX_LINES = 8;

const OFF_NOTES = {
  switch: "Off in this project only.",
  disabledHooks: "Off in all projects by your disabledHooks. A tick turns it on in this one only.",
  otherSetting: "Turned off in a settings file.",
};

export type Health = "off" | "broken" | "untrusted" | "doubtful" | "healthy" | "notRun";

export interface Row {
  id?: string;
  label: string;
  description?: string;
  tooltip?: string;
  health?: Health;
  /** Where a click goes. */
  target?: { path: string; line: number };
  hook?: HookSummary;
  /** The words that choose its actions in package.json. */
  context?: string;
  children?: Row[];
}

/** Returns a heading for what is gone, one for what is not loaded, and one for each event. */
export function rowsOf({ hooks, unloaded, vanished }: ListHooksResult): Row[] {
  const gone = vanished.map<Row>(({ displayName, event, source }) => ({
    label: displayName,
    description: event,
    tooltip: `It was in ${source}`,
    health: "broken",
  }));
  const events = [...new Set(hooks.map(({ event }) => event))].map((event) => ({
    label: event,
    children: hooks.filter((hook) => hook.event === event).map((hook) => hookRow(hook, hooks)),
  }));
  return [
    { label: "Gone since the last turn", context: "vanished", children: gone },
    { label: "Not loaded", children: unloaded.map(unloadedRow) },
    ...events,
  ].filter(({ children }) => children.length > 0);
}

function unloadedRow({ title, source, finding }: UnloadedHooks): Row {
  return {
    label: title,
    tooltip: `${finding.message}\n${source}:${finding.line}`,
    health: finding.severity === "error" ? "broken" : "doubtful",
    target: { path: source, line: finding.line },
    children: findingRows(finding, source),
  };
}

function hookRow(hook: HookSummary, every: HookSummary[]): Row {
  const { source, scope, runCount, failureCount, lastOutcome, lastDurationMs, offBy } = hook;
  const runs = `${runCount} ${runCount === 1 ? "run" : "runs"}`;
  const failures = failureCount > 0 && `${failureCount} failed`;
  const time = lastDurationMs !== undefined && `${lastDurationMs} ms`;
  const findings = offBy ? [] : hook.findings;
  const details = [
    ...findings.map(({ message }) => message),
    hook.action,
    hook.matcher && `Matches: ${hook.matcher}`,
    lastOutcome && `Last outcome: ${lastOutcome}`,
    `${source}:${hook.line} (${hook.dialect})`,
  ];
  const health = healthOf(hook);
  const line = (health === "broken" && findings[0]?.line) || hook.line;
  const canTest = hook.state !== "neverFired";
  const children = offBy
    ? textRows(OFF_NOTES[offBy])
    : findings.flatMap((finding) => findingRows(finding, source));
  return {
    // VS Code leaves a row that it knows collapsed when that row gains children.
    id: `${every.indexOf(hook)}:${hook.hookId}:${children.length}`,
    label: labelOf(hook, every),
    description: [inactiveReason(hook), scope, runs, failures, time].filter(Boolean).join(" · "),
    tooltip: details.filter(Boolean).join("\n"),
    health,
    target: { path: source, line },
    hook,
    context: ["hook", canTest && "canTest", hook.canTryOnPastCalls && "canTry"]
      .filter(Boolean)
      .join(" "),
    children,
  };
}

/** Returns the hook's name, with the first detail that tells it from others of that name. */
function labelOf(hook: HookSummary, every: HookSummary[]): string {
  const { displayName, event } = hook;
  const same = every.filter((each) => each.displayName === displayName && each.event === event);
  if (same.length === 1) return displayName;
  const details: ((each: HookSummary) => string)[] = [
    ({ matcher }) => matcher || "*",
    ({ scope }) => scope,
    ({ source }) => source.split(/[\\/]/).slice(-2).join("/"),
    ({ line }) => `line ${line}`,
  ];
  const detail = details.find((of) => new Set(same.map(of)).size === same.length);
  return `${displayName} (${detail ? detail(hook) : same.indexOf(hook) + 1})`;
}

function healthOf(hook: HookSummary): Health {
  const { state, lastOutcome } = hook;
  if (state === "off") return "off";
  if (state === "invalid" || hook.matchesNothing || lastOutcome === "failed") return "broken";
  if (hook.trust !== "trusted") return "untrusted";
  if (state === "neverFired" || hook.findings.length || hook.failureCount) return "doubtful";
  return lastOutcome ? "healthy" : "notRun";
}

function findingRows({ message, line }: HookFinding, path: string): Row[] {
  // The row above has said this much, and a long path would push out the file's name.
  const cause = message
    .replace(/^The hook .*? cannot run[.:] /, "")
    .replace(/(?<= script )(?:[A-Z]:)?[\\/].*[\\/]/, "");
  const sentence = cause.replace(/^(the|no|it) /, (word) => word[0]?.toUpperCase() + word.slice(1));
  return textRows(sentence).map((row) => ({ ...row, tooltip: message, target: { path, line } }));
}

function textRows(text: string): Row[] {
  const line = new RegExp(`\\S.{0,${LINE_CHARS - 1}}(?=\\s|$)|\\S{${LINE_CHARS}}`, "gu");
  const lines = text.match(line) ?? [];
  const shown = [...lines.slice(0, MAX_LINES - 1), lines.slice(MAX_LINES - 1).join(" ")];
  return shown.filter(Boolean).map((description) => ({ label: "", description, tooltip: text }));
}
