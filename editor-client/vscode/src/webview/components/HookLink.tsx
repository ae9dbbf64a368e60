import type { ComponentChildren } from "preact";
import { postToHost } from "../host";

interface Props {
  hookId: string;
  hint?: string;
  children: ComponentChildren;
}

export function HookLink({ hookId, hint, children }: Props) {
  return (
    <button
      class="hook-link"
      title={[hint, "Open the hook in its settings"].filter(Boolean).join("\n")}
      onClick={() => postToHost({ type: "openHook", hookId })}
    >
      {children}
    </button>
  );
}

/** A chat that version 0.1.0 stored names no run, so there it opens the list of the hook's runs. */
export function RunLink({ hookId, runId, hint, children }: Props & { runId?: string }) {
  return (
    <button
      class="hook-link"
      title={[hint, "Show this run"].filter(Boolean).join("\n")}
      onClick={() => postToHost({ type: "showHookRun", hookId, runId })}
    >
      {children}
    </button>
  );
}
