/** An `@name` attaches its file, whether it was completed, typed in full or pasted. */

import type { FileBlock } from "../protocol";
import type { Request } from "../server/requests";
import { draftOf, isSameAttachment, mentionsIn } from "../shared/draft";
import type { Attachment, Content } from "../shared/messages";

const MAX_MENTIONS = 20;

/** Returns the attachment for a path. A folder's URI ends in a slash, which its chip looks for. */
export function pathBlock(uri: string, isFolder: boolean): FileBlock {
  return { type: "file", uri: isFolder ? uri.replace(/\/?$/, "/") : uri };
}

/** Returns the prompt with an attachment for each `@name` that lacks one. */
export async function attachMentions(content: Content, request: Request): Promise<Content> {
  const { text, attachments } = draftOf(content);
  const added: Attachment[] = [];
  for (const name of mentionsIn(text).slice(0, MAX_MENTIONS)) {
    const match = await attachmentFor(name, request);
    if (match && ![...attachments, ...added].some((one) => isSameAttachment(one, match)))
      added.push(match);
  }
  return [...content, ...added];
}

/**
 * Resolves a name among the files that completion offers, so that pasted text cannot attach an
 * ignored file.
 */
async function attachmentFor(name: string, request: Request): Promise<Attachment | undefined> {
  if (name === "problems") return { type: "problems" };
  const { files } = await request("agent/_findFiles", { query: name });
  const byEnding = files.filter(({ label, isFolder }) => !isFolder && label.endsWith(`/${name}`));
  const onlyOne = byEnding.length === 1 ? byEnding[0] : undefined;
  const match = files.find(({ label }) => label === name) ?? onlyOne;
  return match && pathBlock(match.uri, match.isFolder);
}
