import { memo } from "preact/compat";
import { useState } from "preact/hooks";
import { onFirstClick } from "../components/clicks";
import { Icon, IconButton } from "../components/Icon";
import { NotAttached } from "../components/NotAttached";
import { postToHost, runAction } from "../host";
import { Markdown } from "../markdown/Markdown";
import { QuestionCard } from "../questions/QuestionCard";
import { awaitsAnswer, type Item, type Turn } from "../state/reducer";
import { isUnsent, type RemedyButton } from "../state/remedies";
import { ChangedFiles } from "./ChangedFiles";
import { EventRow } from "./EventRow";
import { Prompt } from "./Prompt";
import { ToolRow } from "./tool/ToolRow";
import { Working } from "./Working";

interface Props {
  turn: Turn;
  firstRow: number;
  root: string;
  canUndo: boolean;
  remedies?: RemedyButton[];
  /** It stands for the latest undo. */
  offersRedo: boolean;
}

export const TurnView = memo(({ turn, firstRow, root, canUndo, remedies, offersRedo }: Props) => {
  const { turnId = "", phase, content, items } = turn;
  const isToolRunning = items.some((item) => item.type === "tool" && item.status === "running");
  const waiting = turn.isSteering ? "Steering" : "Queued";
  const label = phase === "queued" ? waiting : isUnsent(turn) ? "Not sent" : undefined;
  return (
    <section class="turn" data-phase={phase} data-unsent={isUnsent(turn) || undefined}>
      {content.length > 0 && firstRow === 0 && (
        <Prompt content={content} label={label}>
          {phase === "queued" && (
            <IconButton
              icon="close"
              label="Take out of the queue"
              onClick={() => postToHost({ type: "cancel", turnId })}
            />
          )}
          {phase === "ended" && (
            <IconButton
              class="on-hover"
              icon="discard"
              label="Undo from here"
              disabled={!canUndo}
              onClick={onFirstClick(() => postToHost({ type: "undo", turnId }))}
            />
          )}
        </Prompt>
      )}
      {firstRow === 0 && <NotAttached problems={turn.notAttached} />}
      <Items items={items} root={root} from={Math.max(0, firstRow - 1)} />
      {phase === "running" && !isToolRunning && !awaitsAnswer(items) && <Working />}
      {remedies && (
        <div class="remedies">
          {remedies.map(({ label, message }) => (
            <button key={label} class="secondary" onClick={onFirstClick(() => postToHost(message))}>
              {label}
            </button>
          ))}
        </div>
      )}
      {offersRedo && (
        <button
          class="secondary redo"
          title="Take this undo back"
          disabled={!canUndo}
          onClick={onFirstClick(() => runAction("redo"))}
        >
          Redo
        </button>
      )}
      {phase === "ended" && <ChangedFiles turn={turn} root={root} isIdle={canUndo} />}
    </section>
  );
});

function Items({ items, root, from = 0 }: { items: Item[]; root: string; from?: number }) {
  return (
    <>
      {items.slice(from).map((item, index) => (
        // A card must not inherit the focus, or the readiness, of the one whose place it takes.
        <ItemView
          key={item.type === "question" ? item.question.questionId : from + index}
          item={item}
          root={root}
        />
      ))}
    </>
  );
}

const ItemView = memo(({ item, root }: { item: Item; root: string }) => {
  switch (item.type) {
    case "text":
      return <Markdown text={item.text} />;
    case "thought":
      return <Thought text={item.text} />;
    case "tool":
      return (
        <ToolRow tool={item} root={root}>
          <Items items={item.children} root={root} />
        </ToolRow>
      );
    case "question":
      return <QuestionCard question={item.question} answer={item.answer} />;
    case "steer":
      return (
        <>
          <Prompt content={item.content} label="Steered" />
          <NotAttached problems={item.notAttached} />
        </>
      );
    case "turnEnded":
      // The prompt's own label says all there is to say.
      if (item.isUnsent && item.reason === "cancelled" && !item.message) return null;
      return <EventRow event={item} />;
    default:
      return <EventRow event={item} />;
  }
});

function Thought({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="thought" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron-right" />
        Thought
      </summary>
      {isOpen && <Markdown text={text} />}
    </details>
  );
}
