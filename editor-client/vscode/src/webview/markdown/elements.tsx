/** The parts of a reply that take more than a plain HTML element to look as on GitHub. */

import type { ComponentChildren } from "preact";
import { Icon } from "../components/Icon";

const MAX_SHORT_CELL_CHARS = 30;
const ALERT_ICONS: Record<string, string> = {
  note: "info",
  tip: "light-bulb",
  important: "report",
  warning: "warning",
  caution: "error",
};

interface Props {
  children: ComponentChildren;
}

/** A table in a box that scrolls sideways, with the arrow keys too. */
export function Table({ children }: Props) {
  return (
    <div class="table-box" role="group" aria-label="Table" tabIndex={0}>
      <table>{children}</table>
    </div>
  );
}

interface CellProps extends Props {
  tag: "th" | "td";
  align?: string;
  chars: number;
}

/** A table's cell. A long one asks for room, or a wide table would give it one word a line. */
export function Cell({ tag: Tag, align, chars, children }: CellProps) {
  return (
    <Tag data-align={align} class={chars > MAX_SHORT_CELL_CHARS ? "long" : "short"}>
      {children}
    </Tag>
  );
}

export function Task({ isDone, children }: Props & { isDone: boolean }) {
  return (
    <li class="task">
      <input type="checkbox" checked={isDone} disabled aria-label="Done" />
      {children}
    </li>
  );
}

/** A quote that starts with a marker such as `[!NOTE]`. */
export function Alert({ kind, children }: Props & { kind: string }) {
  return (
    <blockquote data-alert={kind}>
      <p class="alert-title">
        <Icon name={ALERT_ICONS[kind]!} />
        {kind}
      </p>
      {children}
    </blockquote>
  );
}
