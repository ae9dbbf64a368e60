/** The row for something that a hook did, or that happened to the turn. */

import { useState } from "preact/hooks";
import { revealHidden, revealReordering } from "../../shared/plainText";
import { HookLink } from "../components/HookLink";
import { Icon } from "../components/Icon";
import { noteFor } from "./eventLayout";
import type { NoteItem } from "../state/reducer";

const SHORT_TEXT = /^(?:.{0,100}\n?){0,4}/;

export function NoteRow({ event }: { event: NoteItem }) {
  const { icon, tone, who, what, aside, text } = noteFor(event);
  return (
    <div class="note" data-type={event.type} data-tone={tone}>
      <Icon name={icon} />
      <div>
        {what && (
          <div class="headline">
            <span>
              {who?.map(({ name, hookId }, index) => (
                <b key={index}>
                  <HookLink hookId={hookId}>{revealHidden(name)}</HookLink>
                  {index < who.length - 1 ? ", " : " "}
                </b>
              ))}
              {what}
            </span>
            {aside && <small>{aside}</small>}
          </div>
        )}
        {text && <Folded text={revealReordering(text.trim())} />}
      </div>
    </div>
  );
}

function Folded({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  const short = SHORT_TEXT.exec(text)![0];
  if (short === text) return <p>{text}</p>;
  return (
    <p>
      {isOpen ? text : `${short.trimEnd()}…`}{" "}
      <button class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Show less" : "Show all"}
      </button>
    </p>
  );
}
