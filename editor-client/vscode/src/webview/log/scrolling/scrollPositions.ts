/** Where the user left each chat, for as long as the webview lives. */

import type { PageStart } from "../../state/pages";

/** A row and not a pixel, since rows that were unfolded are folded again on return. */
export interface ScrollPosition {
  start: PageStart;
  row: number;
  /** How far below the top of the view that row starts. */
  offset: number;
}

/** By the chat's id. A chat that was left at its end has none. */
export const scrollPositions = new Map<string, ScrollPosition>();

export function positionIn(scroller: Element, start: PageStart): ScrollPosition {
  const { top } = scroller.getBoundingClientRect();
  const rows = rowsIn(scroller).map((row) => row.getBoundingClientRect());
  const row = rows.findIndex(({ bottom }) => bottom > top);
  return { start, row, offset: (rows[row]?.top ?? top) - top };
}

export function scrollTo(scroller: Element, { row, offset }: ScrollPosition): void {
  const { top } = scroller.getBoundingClientRect();
  const box = rowsIn(scroller)[row]?.getBoundingClientRect();
  if (box) scroller.scrollTop += box.top - top - Math.max(offset, -box.height);
}

function rowsIn(scroller: Element): Element[] {
  return Array.from(scroller.querySelectorAll(".turn > *"));
}
