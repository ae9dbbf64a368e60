import type { Content } from "../../shared/messages";
import { labelOf } from "../../shared/paths";

/**
 * Returns the prompt with each selection in an untitled file as text.
 * No tool can read those, so it is the prompt hooks that judge them.
 */
export function withQuotedSelections(content: Content): Content {
  return content.map((block) => {
    if (block.type !== "file" || !block.uri.startsWith("untitled:")) return block;
    const lines = block._selectedLines ?? "";
    const longest = (lines.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = "`".repeat(longest + 1);
    const text = `From ${labelOf(block)}:\n${fence}\n${lines.replace(/\r?\n$/, "")}\n${fence}`;
    return { type: "text", text };
  });
}
