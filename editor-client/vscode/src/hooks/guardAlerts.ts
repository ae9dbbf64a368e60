import type { HookSummary, ListHooksResult } from "../protocol";

/** A reason not to rely on the guards, as a name and the phrase that follows it. */
interface GuardAlert {
  name: string;
  what: string;
}

/** Returns the guards that are broken or gone. Hooks that were not loaded may be guards too. */
export function guardAlerts({ hooks, unloaded, vanished }: ListHooksResult): GuardAlert[] {
  return [
    ...vanished.map(({ displayName }) => ({ name: displayName, what: "is gone" })),
    ...hooks.flatMap((hook) => {
      const what = hook.isGuard && faultOf(hook);
      return what ? [{ name: hook.displayName, what }] : [];
    }),
    ...unloaded
      .filter(({ mayBeGuards }) => mayBeGuards)
      .map(({ title }) => ({ name: title, what: "is not loaded" })),
  ];
}

function faultOf({ state, trust, matchesNothing, lastOutcome }: HookSummary): string | undefined {
  if (state === "off" || trust !== "trusted") return undefined;
  if (state === "invalid") return "cannot run";
  if (matchesNothing) return "never runs";
  return lastOutcome === "failed" ? "failed" : undefined;
}
