/** A prompt while it is being written. */

import type { Attachment, Content } from "./messages";
import { pathOf } from "./paths";

// Code is matched too, so that a decorator in it is passed over.
const CODE_OR_MENTION = /```[^]*?```|`[^`\n]*`|(?<!\S)@(\S{1,200})/g;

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

/** Returns the draft with `content` added, and loses nothing that the user has typed. */
export function withContent(draft: Draft, content: Content): Draft {
  const added = draftOf(content);
  const fresh = added.attachments.filter(
    (one) => !draft.attachments.some((other) => isSameAttachment(one, other)),
  );
  // The same lines may have been edited, and then attached again.
  const newest = (one: Attachment) =>
    added.attachments.find((other) => "_selectedLines" in other && isSameAttachment(one, other)) ??
    one;
  return {
    text: [...new Set([added.text, draft.text])].filter(Boolean).join("\n\n"),
    attachments: [...draft.attachments.map(newest), ...fresh],
  };
}

/** Returns whether the draft is that prompt, with nothing added, removed or changed. */
export function holdsOnly(draft: Draft, content: Content): boolean {
  const { text, attachments } = draftOf(content);
  return (
    draft.text === text &&
    draft.attachments.length === attachments.length &&
    attachments.every((one, index) => isSameAttachment(one, draft.attachments[index]))
  );
}

export function isSameAttachment(one?: Attachment, other?: Attachment): boolean {
  if (one?.type === "image" && other?.type === "image") return one.data === other.data;
  if (one?.type !== "file" || other?.type !== "file") return one?.type === other?.type;
  return one.uri === other.uri && JSON.stringify(one.range) === JSON.stringify(other.range);
}

/** Replaces the prompt that is shown with an earlier one, and keeps the user's own attachments. */
export function withRecalled(draft: Draft, shown: Draft, next: Draft): Draft {
  const own = draft.attachments.filter((one) => !shown.attachments.includes(one));
  return withContent({ text: "", attachments: own }, contentOf(next));
}

/** Returns the name in each `@mention` outside code. */
export function mentionsIn(text: string): string[] {
  const names = [...text.matchAll(CODE_OR_MENTION)].map(([, word]) => nameIn(word));
  return [...new Set(names)].filter(Boolean);
}

/** Removes an attachment, and the `@` of its mentions, which would attach it again. */
export function withoutAttachment(draft: Draft, removed: Attachment): Draft {
  const path = removed.type === "file" ? !removed.range && pathOf(removed.uri) : `/${removed.type}`;
  const text = draft.text.replace(CODE_OR_MENTION, (match, word?: string) =>
    word && path && path.endsWith(`/${nameIn(word)}`) ? word : match,
  );
  return { text, attachments: draft.attachments.filter((other) => other !== removed) };
}

function nameIn(word = ""): string {
  return word.replace(/[.,;:!?)"'/]+$/, "");
}

/** Returns the name of the command if the prompt is just `/help` or `/clear`, which need no turn. */
export function viewCommandIn(content: Content): string | undefined {
  return /^\s*\/(help|clear)\s*$/.exec(draftOf(content).text)?.[1];
}

/** Returns the `@mention`, or the `/command` at the very start, that ends at the caret. */
export function wordToComplete(text: string, caret: number): string | undefined {
  const before = text.slice(0, caret);
  return (/^\/[\w:.-]*$/.exec(before) ?? /(?<!\S)@\S{0,200}$/.exec(before))?.[0];
}
