/** Parses a growing reply without parsing again what can no longer change. */

import type { Env, Token } from "markdown-it";
import { parser } from "./parser";

/** The links that lines such as `[label]: address` define, by label. */
type Definitions = NonNullable<Env["references"]>;

export interface Parsed {
  /** The text of the settled blocks. */
  settledText: string;
  /** The tokens of each top-level block. A settled one keeps its identity, if its links do. */
  settled: Token[][];
  open: Token[][];
  settledDefinitions: Definitions;
  allDefinitions: Definitions;
}

// The next line can still merge the last block into the one before it, as in a list.
const OPEN_BLOCKS = 2;
const NOTHING: Parsed = {
  settledText: "",
  settled: [],
  open: [],
  settledDefinitions: {},
  allDefinitions: {},
};

/** Parses the reply, reusing the result for an earlier start of it. */
export function parseBlocks(markdown: string, earlier = NOTHING): Parsed {
  const text = markdown.replace(/\r\n?/g, "\n");
  const known = text.startsWith(earlier.settledText) ? earlier : NOTHING;
  const rest = text.slice(known.settledText.length);
  const { blocks, definitions } = parse(rest, known.settledDefinitions);
  const open = blocks.splice(-OPEN_BLOCKS);
  // The definitions after the last settled block stay open: what follows may be a title of theirs.
  const settledLines = rest.split("\n", blocks.at(-1)?.[0]?.map?.[1] ?? 0);
  const newlySettled = settledLines.map((line) => `${line}\n`).join("");
  const isSame = JSON.stringify(definitions) === JSON.stringify(known.allDefinitions);
  const settled = isSame ? known.settled : known.settled.map((old) => relink(old, definitions));
  return {
    settledText: known.settledText + newlySettled,
    settled: [...settled, ...blocks],
    open,
    settledDefinitions: newlySettled.includes("]:")
      ? parse(newlySettled, known.settledDefinitions).definitions
      : known.settledDefinitions,
    allDefinitions: definitions,
  };
}

function parse(text: string, earlier: Definitions) {
  const definitions = { ...earlier };
  const blocks: Token[][] = [];
  for (const token of parser.parse(text, { references: definitions })) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)!.push(token);
  }
  return { blocks, definitions };
}

/** Parses again only the text in a block that could use a definition. */
function relink(block: Token[], references: Definitions): Token[] {
  const hasLabel = ({ type, content }: Token) => type === "inline" && content.includes("]");
  if (!block.some(hasLabel)) return block;
  return block.flatMap((token) =>
    hasLabel(token) ? parser.parseInline(token.content, { references }) : token,
  );
}
