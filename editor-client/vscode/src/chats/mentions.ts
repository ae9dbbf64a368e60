/** An `@name` attaches its file, whether it was completed, typed in full or pasted. */

import type { Attachment, Content } from "../shared/messages";
import { draftOf, isSame, mentionsIn } from "../shared/draft";
import type { Request } from "../server/connection";
import type { FileBlock } from "../protocol";

const MAX_MENTIONS = 20;

/** A folder's URI ends in a slash, by which its chip knows it. */
export function pathBlock(uri: string, isFolder: boolean): FileBlock {
  return { type: "file", uri: isFolder ? uri.replace(/\/?$/, "/") : uri };
}

export async function withMentioned(content: Content, request: Request): Promise<Content> {
  const { text, attachments } = draftOf(content);
  const added: Attachment[] = [];
  for (const name of mentionsIn(text).slice(0, MAX_MENTIONS)) {
    const found = await attachmentFor(name, request);
    if (found && ![...attachments, ...added].some((one) => isSame(one, found))) added.push(found);
  }
  return [...content, ...added];
}

/** Only what completion would offer, so that pasted text cannot attach an ignored file. */
async function attachmentFor(name: string, request: Request): Promise<Attachment | undefined> {
  if (name === "problems") return { type: "problems" };
  const { files } = await request("agent/_findFiles", { query: name });
  const byEnding = files.filter(({ label, isFolder }) => !isFolder && label.endsWith(`/${name}`));
  const onlyOne = byEnding.length === 1 ? byEnding[0] : undefined;
  const found = files.find(({ label }) => label === name) ?? onlyOne;
  return found && pathBlock(found.uri, found.isFolder);
}
