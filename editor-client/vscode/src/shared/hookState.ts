import type { HookSummary } from "../protocol";

/** Returns why a hook does not run, or undefined if it does. */
export function inactiveReason({ state, trust, matchesNothing }: HookSummary): string | undefined {
  if (state === "off") return "off";
  if (state === "invalid") return "invalid";
  if (matchesNothing) return "never runs";
  if (trust !== "trusted") return "not trusted";
  return state === "neverFired" ? "never fires" : undefined;
}
