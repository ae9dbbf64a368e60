import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { revealHidden } from "../plainText";
import type { HookRun } from "../protocol";
import { Icon, type IconName } from "./Icon";
import { awaitsAnswer, type ToolItem } from "./reducer";

const STATUSES: Record<ToolItem["status"], { icon: IconName; label: string }> = {
  running: { icon: "spinner", label: "running" },
  ok: { icon: "check", label: "done" },
  error: { icon: "cross", label: "failed" },
  denied: { icon: "blocked", label: "denied" },
  cancelled: { icon: "stop", label: "stopped" },
  interrupted: { icon: "warning", label: "interrupted" },
};

function lastLines(output: string): string {
  return output.slice(-2000).trimEnd().split("\n").slice(-5).join("\n");
}

/** `children` is a sub-agent's part of the chat. */
export function ToolRow({ tool, children }: { tool: ToolItem; children: ComponentChildren }) {
  const { call, output, hookRuns } = tool;
  const status = tool.status in STATUSES ? tool.status : "error";
  const { icon, label } = STATUSES[status];
  const isAgent = tool.children.length > 0;
  const [wantsOpen, setWantsOpen] = useState<boolean>();
  const isOpen = awaitsAnswer(tool.children) || (wantsOpen ?? (isAgent && status === "running"));

  return (
    <div class="tool" data-status={status}>
      <button
        class="heading"
        aria-expanded={isOpen}
        aria-label={`${call.title}, ${label}`}
        onClick={() => setWantsOpen(!isOpen)}
      >
        <Icon name={icon} />
        <span class="title">{revealHidden(call.title)}</span>
        {status !== "ok" && status !== "running" && <small>{label}</small>}
        <Icon name="chevron" />
      </button>
      {hookRuns.length > 0 && <HookRuns runs={hookRuns} />}
      {!isOpen && status === "running" && output && (
        <pre class="output live">{lastLines(output)}</pre>
      )}
      {isOpen && (
        <div class="inside">
          {call.originalName && (
            <small>
              The model wrote “{call.originalName}”, which was read as “{call.name}”.
            </small>
          )}
          {isAgent ? children : <pre class="arguments">{argumentsOf(call.args)}</pre>}
          {/* A sub-agent's result is its last message, which is drawn already. */}
          {output && !(isAgent && status === "ok") && <pre class="output">{output}</pre>}
        </div>
      )}
    </div>
  );
}

function HookRuns({ runs }: { runs: HookRun[] }) {
  return (
    <ul class="hook-runs" aria-label="Hooks that ran">
      {runs.map(({ hook, event, outcome, durationMs, source }, index) => (
        <li key={index} data-outcome={outcome} title={`${event}, ${durationMs} ms\n${source}`}>
          <Icon name="hook" />
          {outcome === "ok" ? hook : `${hook}: ${outcome}`}
        </li>
      ))}
    </ul>
  );
}

function argumentsOf(args: Record<string, unknown>): string {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}
