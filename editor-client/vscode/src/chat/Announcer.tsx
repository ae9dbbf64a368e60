import { noteFor } from "./NoteRow";
import type { Turn } from "./reducer";

const MAX_CHARS = 1000;

/** Tells a screen reader what hooks do as it happens, and the reply once it is whole. */
export function Announcer({ turns }: { turns: Turn[] }) {
  const turn = turns.findLast(({ phase }) => phase !== "queued");
  return (
    <div class="unseen" role="status">
      {turn && newsOf(turn).slice(0, MAX_CHARS)}
    </div>
  );
}

function newsOf({ items, phase }: Turn): string {
  const item = items.findLast(({ type }) => phase === "ended" || type !== "text");
  const progress = phase === "ended" ? "Done" : "Working";
  if (!item) return progress;
  switch (item.type) {
    case "thought":
    case "steer":
      return progress;
    case "text":
      return item.text;
    case "tool":
      return item.call.title;
    case "question":
      return item.question.title;
    default: {
      const { who = [], what, text } = noteFor(item);
      return [...who.map(({ name }) => name), what, text].filter(Boolean).join(" ");
    }
  }
}
