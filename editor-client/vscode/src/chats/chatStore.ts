import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Draft } from "../shared/draft";
import type { Attachment, Unread } from "../shared/messages";
import type { OldReview } from "./oldReviews";

// As Base64, which makes this 15 MB of images.
const MAX_IMAGE_CHARS = 20_000_000;

/** What the window stores to reopen a chat. The server stores the rest. */
export interface SavedChat {
  id: string;
  sessionId?: string;
  title?: string;
  isInSidebar?: boolean;
  unread?: Unread;
  reviews?: OldReview[];
}

/**
 * Stores one workspace's open chats and their drafts in files, each at once. VS Code's own state is
 * saved some time later, so a quick reload would bring back a prompt that has been sent.
 */
export class ChatStore {
  constructor(
    private readonly folder: string,
    private readonly warn: (error: unknown) => void,
  ) {}

  /** Returns undefined if this workspace has never stored any. */
  readChats(): SavedChat[] | undefined {
    return readList<SavedChat>(join(this.folder, "chats.json"));
  }

  writeChats(chats: SavedChat[]): void {
    this.write("chats.json", JSON.stringify(chats));
  }

  readDraft(chatId: string): Draft {
    const text = readList<string>(join(this.folder, `${chatId}.text.json`))?.join("") ?? "";
    const attachments = readList<Attachment>(join(this.folder, `${chatId}.attachments.json`));
    return { text, attachments: attachments ?? [] };
  }

  /** The text has a file of its own, since it is written at each key and images are large. */
  writeDraft(chatId: string, { text, attachments }: Partial<Draft>): void {
    if (text !== undefined) this.write(`${chatId}.text.json`, text && JSON.stringify([text]));
    if (!attachments) return;
    const kept = thoseThatFit(attachments);
    this.write(`${chatId}.attachments.json`, kept.length ? JSON.stringify(kept) : "");
  }

  /** Writes a file, or removes it if it would be empty. The chat works on without it. */
  private write(name: string, text: string): void {
    const path = join(this.folder, name);
    try {
      if (!text) return rmSync(path, { force: true });
      mkdirSync(this.folder, { recursive: true });
      writeFileSync(path, text, { mode: 0o600 });
    } catch (error) {
      this.warn(error);
    }
  }
}

/** Returns the list in a JSON file, or undefined if the file is missing or damaged. */
export function readList<Item>(path: string): Item[] | undefined {
  try {
    const list: unknown = JSON.parse(readFileSync(path, "utf8"));
    return Array.isArray(list) ? (list as Item[]) : undefined;
  } catch {
    return undefined;
  }
}

function thoseThatFit(attachments: Attachment[]): Attachment[] {
  let room = MAX_IMAGE_CHARS;
  return attachments.filter((attachment) => {
    const size = attachment.type === "image" ? attachment.data.length : 0;
    if (size > room) return false;
    room -= size;
    return true;
  });
}
