/** Splits a chat into pages. Drawing only the last at first lets a long chat open at once. */

import type { Turn } from "./reducer";

const ROWS_A_PAGE = 60;

/** The first row that is drawn. Row 0 of a turn is its prompt, and its items follow. */
export interface PageStart {
  turn: number;
  row: number;
}

/** Returns the start of the page that ends at `end`, by default the last page. */
export function pageBefore(
  turns: Turn[],
  end: PageStart = { turn: turns.length, row: 0 },
): PageStart {
  let { turn, row } = end;
  row -= ROWS_A_PAGE;
  while (row < 0 && turn > 0) row += 1 + turns[--turn]!.items.length;
  return { turn, row: Math.max(0, row) };
}
