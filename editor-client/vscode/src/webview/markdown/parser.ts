/**
 * The Markdown parser, with the parts of GitHub's syntax that markdown-it lacks. The published
 * plugins for those produce HTML, or need the whole reply at once.
 */

import MarkdownIt, { type StateBlock, type StateCore, type StateInline } from "markdown-it";
import { addresses } from "./addresses";

const TASK = /^\[([ x])\]\s+/i;
const ALERT = /^\[!(note|tip|important|warning|caution)\][ \t]*\n/i;
const LINE_BREAK = /<br ?\/?>/iy;
const FOOTNOTE_MARK = /\[\^(\d+)\](?!\()/y;
const FOOTNOTE = /^\[\^\d+\]:/;
// What stands for a masked value. After a "!" it would else start an image.
const PLACEHOLDER = /(!?\[secret:[\w.-]{1,40}:\d{1,9}\])/y;
const PLACEHOLDER_AS_LABEL = new RegExp(`^${PLACEHOLDER.source}:`);

export const parser = new MarkdownIt({ html: false }).use(addresses);
parser.core.ruler.before("inline", "markers", takeMarkers);
parser.block.ruler.before(
  "reference",
  "footnote",
  lineRule(FOOTNOTE, (text) => text.replace(":", "")),
  { alt: ["paragraph"] },
);
parser.inline.ruler.before("link", "footnote_mark", inlineRule(FOOTNOTE_MARK, "footnote_mark"));
parser.block.ruler.before("reference", "placeholder", lineRule(PLACEHOLDER_AS_LABEL));
parser.inline.ruler.before("link", "placeholder", placeholder);
// It is the only way to break a line in a table's cell.
parser.inline.ruler.push("br", inlineRule(LINE_BREAK, "hardbreak"));

/** Moves a list item's `[x]` or a quote's `[!NOTE]` from its text to its `task` or `alert`. */
function takeMarkers({ tokens }: StateCore): void {
  tokens.forEach((opener, index) => {
    const [paragraph, text] = [tokens[index + 1], tokens[index + 2]];
    if (paragraph?.type !== "paragraph_open" || !text) return;
    const take = (attribute: string, pattern: RegExp) => {
      const match = pattern.exec(text.content);
      if (!match) return;
      opener.attrSet(attribute, match[1]!.toLowerCase());
      text.content = text.content.slice(match[0].length);
    };
    if (opener.type === "list_item_open") take("task", TASK);
    if (opener.type === "blockquote_open") take("alert", ALERT);
  });
}

/**
 * Returns a rule that makes a paragraph of a line such as `[^1]: Source`, which would else define
 * a hidden link.
 */
function lineRule(pattern: RegExp, reword = (text: string) => text) {
  return (state: StateBlock, line: number, _end: number, isProbe: boolean): boolean => {
    const text = state.src.slice(state.bMarks[line]! + state.tShift[line]!, state.eMarks[line]);
    if (!pattern.test(text)) return false;
    if (isProbe) return true;
    state.line = line + 1;
    state.push("paragraph_open", "p", 1).map = [line, state.line];
    Object.assign(state.push("inline", "", 0), { content: reword(text), children: [] });
    state.push("paragraph_close", "p", -1);
    return true;
  };
}

/** Keeps a placeholder whole. A link that probes its own text would take it for a nested link. */
function placeholder(state: StateInline, isProbe: boolean): boolean {
  return !isProbe && inlineRule(PLACEHOLDER, "placeholder")(state, isProbe);
}

/** Returns a rule that makes a token of a sticky pattern's match, with its group as the content. */
function inlineRule(pattern: RegExp, type: string) {
  return (state: StateInline, isProbe: boolean): boolean => {
    pattern.lastIndex = state.pos;
    const match = pattern.exec(state.src);
    if (!match || pattern.lastIndex > state.posMax) return false;
    if (!isProbe) state.push(type, "", 0).content = match[1] ?? "";
    state.pos += match[0].length;
    return true;
  };
}
