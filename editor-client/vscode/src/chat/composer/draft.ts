/** A prompt while it is being written. */

import type { Attachment, Content } from "../../bridge";

export interface Draft {
  text: string;
  attachments: Attachment[];
}

export const EMPTY_DRAFT: Draft = { text: "", attachments: [] };

export function draftOf(content: Content): Draft {
  return {
    text: content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n"),
    attachments: content.filter((block) => block.type !== "text"),
  };
}

export function contentOf({ text, attachments }: Draft): Content {
  return text.trim() ? [{ type: "text", text }, ...attachments] : attachments;
}

/** Loses nothing that the user has typed meanwhile. */
export function withContent(draft: Draft, content: Content): Draft {
  const added = draftOf(content);
  const fresh = added.attachments.filter(
    (one) => !draft.attachments.some((other) => isSame(one, other)),
  );
  return {
    text: [...new Set([added.text, draft.text])].filter(Boolean).join("\n\n"),
    attachments: [...draft.attachments, ...fresh],
  };
}

export function isSame(one?: Attachment, other?: Attachment): boolean {
  if (one?.type === "image" && other?.type === "image") return one.data === other.data;
  if (one?.type !== "file" || other?.type !== "file") return one?.type === other?.type;
  return one.uri === other.uri && JSON.stringify(one.range) === JSON.stringify(other.range);
}

/** The `@mention`, or the `/command` at the very start, that ends at the caret. */
export function wordToComplete(text: string, caret: number): string | undefined {
  const before = text.slice(0, caret);
  return (/^\/[\w:.-]*$/.exec(before) ?? /(?<!\S)@\S{0,200}$/.exec(before))?.[0];
}
