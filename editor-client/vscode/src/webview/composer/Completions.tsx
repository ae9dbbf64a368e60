import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Completion } from "../../shared/messages";
import { Icon } from "../components/Icon";
import { postToHost, useHostMessage } from "../host";

const ICONS: Record<Completion["kind"], string> = {
  file: "file",
  folder: "folder",
  problems: "warning",
  command: "terminal",
  skill: "mortar-board",
};

/** Asks the host what `word` could become, and works the list by keyboard. */
export function useCompletions(word: string | undefined, accept: (item: Completion) => void) {
  const [result, setResult] = useState<{ word: string; items: Completion[] }>();
  const [active, setActive] = useState(0);
  const [dismissed, setDismissed] = useState<string>();
  const items = word && word !== dismissed ? (result?.items ?? []) : [];

  useLayoutEffect(() => {
    setDismissed(undefined);
    if (word) postToHost({ type: "complete", word });
    else setResult(undefined);
  }, [word]);
  useHostMessage("completions", (answer) => {
    if (answer.word !== word) return;
    setResult(answer);
    setActive(0);
  });

  /** Handles a key that belongs to the list, and returns whether it did. */
  function handleKey({ key, shiftKey }: KeyboardEvent): boolean {
    const item = items[active];
    if (!item || shiftKey) return false;
    if (key === "ArrowDown") setActive((active + 1) % items.length);
    else if (key === "ArrowUp") setActive((active + items.length - 1) % items.length);
    else if (key === "Escape") setDismissed(word);
    else if (key !== "Enter" && key !== "Tab") return false;
    // A command that is typed in full is ready to be sent.
    else if (key === "Enter" && !item.attachment && items.some((one) => one.word === word))
      return false;
    // A list for fewer letters is still on screen, and its first row may be another file.
    else if (result?.word === word) accept(item);
    return true;
  }

  return { items, active, accept, handleKey };
}

export function Completions({ items, active, accept }: ReturnType<typeof useCompletions>) {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active, items]);
  if (items.length === 0) return null;
  return (
    // The prompt box keeps the focus.
    <ul
      id="completions"
      ref={list}
      role="listbox"
      aria-label="Completions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, index) => (
        <li
          key={index}
          id={`completion-${index}`}
          role="option"
          aria-selected={index === active}
          title={item.detail}
          onClick={() => accept(item)}
        >
          <Icon name={ICONS[item.kind]} />
          <span class="clipped">
            {item.label} <small>{item.detail}</small>
          </span>
        </li>
      ))}
    </ul>
  );
}
