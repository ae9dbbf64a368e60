import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { diffLines, withoutFileNames } from "../../../shared/diffLines";
import { revealHidden } from "../../../shared/plainText";
import { Diff } from "../../components/Diff";
import { Icon, IconButton } from "../../components/Icon";
import { postToHost } from "../../host";
import { answerOf, QuestionRecord } from "../../questions/QuestionCard";
import { confinementOf } from "../../state/confinement";
import { awaitsAnswer, type ToolItem } from "../../state/reducer";
import { isAboutWholeCall } from "../../state/selectors";
import { HookRuns } from "./HookRuns";
import { ToolChanges } from "./ToolChanges";
import { Refusals, SandboxMark } from "./ToolSandbox";

const SMALL_DIFF_LINES = 8;
const MAX_ORIGINAL_CHARS = 500;
const MAKE_RULE = "Make a rule or guard for this";
const STATUSES: Record<ToolItem["status"], { icon: string; label: string }> = {
  running: { icon: "loading", label: "running" },
  ok: { icon: "check", label: "done" },
  error: { icon: "close", label: "failed" },
  denied: { icon: "circle-slash", label: "denied" },
  cancelled: { icon: "stop-circle", label: "stopped" },
  interrupted: { icon: "warning", label: "interrupted" },
};

function lastLines(output: string): string {
  return output.slice(-2000).trimEnd().split("\n").slice(-5).join("\n");
}

function withFrame({ output, frame }: ToolItem): string {
  // An unfinished line of the output is the frame's own first state.
  return frame ? output.slice(0, output.lastIndexOf("\n") + 1) + frame : output;
}

interface Props {
  tool: ToolItem;
  root: string;
  /** A sub-agent's part of the chat. */
  children: ComponentChildren;
}

/** A tool call, which opens to show its details. */
export function ToolRow({ tool, root, children }: Props) {
  const { call, hookRuns, questions } = tool;
  const output = withFrame(tool);
  const status = tool.status in STATUSES ? tool.status : "error";
  const { icon, label } = STATUSES[status];
  const isAgent = tool.children.length > 0;
  const [wantsOpen, setWantsOpen] = useState<boolean>();
  const isOpen = awaitsAnswer(tool.children) || (wantsOpen ?? (isAgent && status === "running"));
  const diff = tool.diff ? withoutFileNames(diffLines(tool.diff)) : [];
  const changed = diff.filter(({ kind }) => kind === "added" || kind === "removed");
  const isDiffSmall = changed.length > 0 && changed.length <= SMALL_DIFF_LINES;
  const path = call.args.file_path;
  const confinement = confinementOf(tool);
  const makeRule = () => postToHost({ type: "makeRule", callId: call.callId });

  return (
    <div class="tool" data-status={status}>
      <button
        class="heading"
        aria-expanded={isOpen}
        aria-label={`${call.title}, ${label}${tool.sandbox && confinement ? `. ${confinement}` : ""}`}
        title={confinement}
        onClick={() => setWantsOpen(!isOpen)}
      >
        <Icon name={icon} />
        <span class="title">{revealHidden(call.title)}</span>
        {status !== "ok" && status !== "running" && <small>{label}</small>}
        <SandboxMark sandbox={tool.sandbox} />
        <Icon name="chevron-right" />
      </button>
      {!isOpen && <IconButton icon="law" label={MAKE_RULE} class="make-rule" onClick={makeRule} />}
      {hookRuns.length > 0 && <HookRuns runs={hookRuns} />}
      {questions.map((item, index) => (
        <small key={index} class="answer">
          {!isAboutWholeCall(item, tool) && `${revealHidden(item.question.title)} `}
          {answerOf(item)}
        </small>
      ))}
      <Refusals refusals={tool.refusals} />
      {!isOpen && status === "running" && output && (
        <pre class="output live">{lastLines(output)}</pre>
      )}
      {!isOpen && isDiffSmall && <Diff lines={changed} />}
      {isOpen && (
        <div class="inside">
          <button class="link make-rule" onClick={makeRule}>
            {MAKE_RULE}
          </button>
          {confinement && <small>{confinement}</small>}
          {call.originalName && (
            <small>
              The model wrote “{call.originalName}”, which was read as “{call.name}”.
            </small>
          )}
          {call.originalArgs && (
            <small>
              The arguments were repaired. The model wrote{" "}
              {JSON.stringify(call.originalArgs).slice(0, MAX_ORIGINAL_CHARS)}
            </small>
          )}
          {questions.map(({ question }, index) => (
            <QuestionRecord
              key={index}
              question={tool.diff ? { ...question, diff: undefined } : question}
            />
          ))}
          {isAgent && children}
          {diff.length > 0 && <Diff lines={diff} />}
          {!isAgent && diff.length === 0 && <pre class="arguments">{argumentsOf(call.args)}</pre>}
          {/* A sub-agent's result is its last message, which is drawn already. */}
          {output && !(isAgent && status === "ok") && (
            <pre class="output" tabIndex={0}>
              {output}
            </pre>
          )}
          {status === "ok" && typeof path === "string" && (
            <button class="link" onClick={() => postToHost({ type: "openFile", path })}>
              Open file
            </button>
          )}
        </div>
      )}
      <ToolChanges tool={tool} root={root} />
    </div>
  );
}

function argumentsOf(args: Record<string, unknown>): string {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}
