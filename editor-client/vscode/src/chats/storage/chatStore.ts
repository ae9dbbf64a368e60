import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Draft } from "../../shared/draft";
import type { Attachment, ChatOptions, Unread } from "../../shared/messages";
import type { OldReview } from "./oldReviews";

// As Base64, which makes this 15 MB of images.
const MAX_IMAGE_CHARS = 20_000_000;
const NOTES = ".notes.json";

/** What the window stores to reopen a chat. The server stores the rest. */
export interface SavedChat {
  id: string;
  sessionId?: string;
  title?: string;
  isInSidebar?: boolean;
  unread?: Unread;
  /** The model, effort and mode that were chosen, and that the server does not have yet. */
  pending?: ChatOptions;
  reviews?: OldReview[];
}

/** What the server does not store about a prompt. */
export interface PromptNote {
  turnId: string;
  /** The attachments that carry their own text, for as long as the prompt may be sent again. */
  kept?: Attachment[];
  notAttached?: string[];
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

  readNotes(chatId: string): PromptNote[] {
    return readList<PromptNote>(join(this.folder, `${chatId}${NOTES}`)) ?? [];
  }

  writeNotes(chatId: string, notes: PromptNote[]): void {
    this.write(`${chatId}${NOTES}`, notes.length ? JSON.stringify(notes) : "");
  }

  /** Removes the notes of the chats that are no longer stored. */
  removeNotesExcept(chatIds: string[]): void {
    for (const name of existsSync(join(this.folder, "chats.json")) ? readdirSync(this.folder) : [])
      if (name.endsWith(NOTES) && !chatIds.includes(name.slice(0, -NOTES.length)))
        this.write(name, "");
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
