/** An `@name` attaches its file, whether it was completed, typed in full or pasted. */

import type { FileBlock } from "../../protocol";
import type { Request } from "../../server/requests";
import { draftOf, isSameAttachment, mentionsIn } from "../../shared/draft";
import type { Attachment, Content } from "../../shared/messages";
import { pathOf } from "../../shared/paths";

const MAX_MENTIONS = 20;
const MAX_NAMED = 3;

/** Returns the attachment for a path. A folder's URI ends in a slash, which its chip looks for. */
export function pathBlock(uri: string, isFolder: boolean): FileBlock {
  return { type: "file", uri: isFolder ? uri.replace(/\/?$/, "/") : uri };
}

/** Returns an attachment for each `@name` that lacks one, or else a sentence that says why not. */
export async function attachMentions(content: Content, request: Request) {
  const { text, attachments } = draftOf(content);
  const names = mentionsIn(text);
  const attached: Attachment[] = [];
  const problems: string[] = [];
  for (const name of names.slice(0, MAX_MENTIONS)) {
    const match = await attachmentFor(name, request);
    const all = [...attachments, ...attached];
    if (typeof match !== "string") {
      if (!all.some((one) => isSameAttachment(one, match))) attached.push(match);
    } else if (!all.some((one) => isNamedBy(name, one))) {
      problems.push(`@${name} was not attached: ${match}`);
    }
  }
  if (names.length > MAX_MENTIONS)
    problems.push(`Only the first ${MAX_MENTIONS} names were looked up. Attach a folder instead.`);
  return { attached, problems };
}

/**
 * Returns what a name stands for, or why it stands for nothing. It looks only among the files that
 * completion offers, so that pasted text cannot attach an ignored file.
 */
async function attachmentFor(mention: string, request: Request): Promise<Attachment | string> {
  if (mention === "problems") return { type: "problems" };
  const name = mention.replace(/^\.\/|(:|#L)\d+([:-]L?\d+)?$/g, "");
  const { files } = await request("agent/_findFiles", { query: name });
  const byEnding = files.filter(({ label }) => label.endsWith(`/${name}`));
  const onlyOne = byEnding.length === 1 && !byEnding[0]!.isFolder ? byEnding[0] : undefined;
  const match = files.find(({ label }) => label === name) ?? onlyOne;
  if (match) return pathBlock(match.uri, match.isFolder);
  if (byEnding.length === 0) return "the project has no such file, or ignores it.";
  const labels = byEnding.slice(0, MAX_NAMED).map(({ label }) => label);
  const choices = [...labels, ...(byEnding.length > MAX_NAMED ? ["another"] : [])];
  return `it could be ${choices.join(" or ")}. Write the whole path.`;
}

/** Returns whether the name is this attachment's, or its first word. */
function isNamedBy(name: string, attachment: Attachment): boolean {
  if (attachment.type !== "file") return false;
  const path = pathOf(attachment.uri);
  return path.endsWith(`/${name}`) || path.includes(`/${name} `);
}
