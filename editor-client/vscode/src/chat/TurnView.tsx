import { memo } from "preact/compat";
import type { Content } from "../bridge";
import { Icon } from "./Icon";
import { toHtml } from "./markdown";
import { NoteRow } from "./NoteRow";
import { QuestionCard } from "./QuestionCard";
import { awaitsAnswer, type Item, type Turn } from "./reducer";
import { Activity } from "./ServerNews";
import { ToolRow } from "./ToolRow";

export const TurnView = memo(({ turn }: { turn: Turn }) => (
  <section class="turn" data-phase={turn.phase}>
    {turn.content.length > 0 && (
      <Prompt
        text={textOf(turn.content)}
        waiting={turn.phase === "queued" ? "Queued" : undefined}
      />
    )}
    <Items items={turn.items} />
    {turn.phase === "running" && !awaitsAnswer(turn.items) && <Activity label="Working" />}
  </section>
));

export function Prompt({ text, waiting }: { text: string; waiting?: string }) {
  return (
    <div class="prompt">
      {waiting && <small>{waiting}</small>}
      {text}
    </div>
  );
}

function textOf(content: Content): string {
  return content
    .map((block) => (block.type === "text" ? block.text : "uri" in block ? block.uri : "(image)"))
    .join("\n");
}

function Items({ items }: { items: Item[] }) {
  return (
    <>
      {items.map((item, index) => (
        <ItemView key={index} item={item} />
      ))}
    </>
  );
}

const ItemView = memo(({ item }: { item: Item }) => {
  switch (item.type) {
    case "text":
      return <Markdown text={item.text} />;
    case "thought":
      return (
        <details class="thought">
          <summary>
            <Icon name="chevron" />
            Thought
          </summary>
          <Markdown text={item.text} />
        </details>
      );
    case "tool":
      return (
        <ToolRow tool={item}>
          <Items items={item.children} />
        </ToolRow>
      );
    case "question":
      return <QuestionCard {...item} />;
    default:
      return <NoteRow event={item} />;
  }
});

function Markdown({ text }: { text: string }) {
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: toHtml(text) }} />;
}
