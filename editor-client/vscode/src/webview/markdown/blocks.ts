/** Parses a growing reply without parsing again what can no longer change. */

import MarkdownIt, { type Token } from "markdown-it";
import { referenceIn } from "./references";

export interface Parsed {
  /** The text of the settled blocks. */
  settledText: string;
  /** The tokens of each top-level block. A settled one keeps its identity. */
  settled: Token[][];
  open: Token[][];
}

// The next line can still merge the last block into the one before it, as in a list.
const OPEN_BLOCKS = 2;
const NOTHING: Parsed = { settledText: "", settled: [], open: [] };

// An image would be fetched unasked, and its address could carry the user's code away.
// A reference could change a block that is settled.
const parser = new MarkdownIt({ html: false }).disable(["image", "reference"]);
parser.validateLink = (address) =>
  /^https?:\/\//i.test(address) || referenceIn(address) !== undefined;

export function parseBlocks(markdown: string, earlier = NOTHING): Parsed {
  const text = markdown.replace(/\r\n?/g, "\n");
  const { settledText, settled } = text.startsWith(earlier.settledText) ? earlier : NOTHING;
  const rest = text.slice(settledText.length);
  const blocks: Token[][] = [];
  for (const token of parser.parse(rest, {})) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)!.push(token);
  }
  const open = blocks.splice(-OPEN_BLOCKS);
  const settledLines = rest.split("\n", open[0]?.[0]?.map?.[0] ?? 0);
  return {
    settledText: settledText + settledLines.map((line) => `${line}\n`).join(""),
    settled: [...settled, ...blocks],
    open,
  };
}
