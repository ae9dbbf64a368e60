/** The hooks that ran for a call, each of which opens its run. */

import type * as wire from "../../../protocol";
import { shownName } from "../../../shared/hookNames";
import { revealHidden } from "../../../shared/plainText";
import { RunLink } from "../../components/HookLink";
import { HookIcon } from "../../components/Icon";

type HookRun = wire.HookRun & Pick<wire.PrivateEventFields, "_runId">;

export function HookRuns({ runs }: { runs: HookRun[] }) {
  return (
    <ul class="hook-runs" aria-label="Hooks that ran">
      {folded(runs).map(
        ({ hook, displayName, hookId, event, outcome, durationMs, count, _runId }, index) => (
          <li key={index} data-outcome={outcome}>
            <HookIcon />
            <RunLink hookId={hookId} runId={_runId} hint={event}>
              {revealHidden(shownName({ hook, displayName }))}
              {outcome !== "ok" && <span class="outcome">: {outcome}</span>}
              {count > 1 && ` × ${count}`} · {timeOf(durationMs)}
            </RunLink>
          </li>
        ),
      )}
    </ul>
  );
}

/** Joins a hook's runs that have one outcome, as those on the many files of a call do. */
function folded(runs: HookRun[]): (HookRun & { count: number })[] {
  const joined = new Map<string, HookRun & { count: number }>();
  for (const run of runs) {
    const key = `${run.hookId} ${run.outcome}`;
    const { count = 0, durationMs = 0 } = joined.get(key) ?? {};
    joined.set(key, { ...run, count: count + 1, durationMs: durationMs + run.durationMs });
  }
  return [...joined.values()];
}

function timeOf(milliseconds: number): string {
  return milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}
