import { isSameAttachment } from "../../shared/draft";
import type { Attachment, ChatEvent, Content } from "../../shared/messages";
import type { ChatStore, PromptNote } from "./chatStore";

export type NoteStore = Pick<ChatStore, "readNotes" | "writeNotes">;

/**
 * Keeps what the server's log lacks about one chat's prompts. The log has no selected text, since
 * the model could read it there after a guard had withheld it.
 */
export class PromptNotes {
  private notes: PromptNote[];

  constructor(
    private readonly chatId: string,
    private readonly store: NoteStore,
  ) {
    this.notes = store.readNotes(chatId);
  }

  add(turnId: string, content: Content, notAttached: string[]): void {
    const kept = content.filter(
      (block): block is Attachment => "_selectedLines" in block || "_chosen" in block,
    );
    this.set({ turnId, kept, notAttached });
  }

  /** Drops the selected text of a prompt that will not be sent again. */
  dropKept(turnId: string): void {
    const note = this.noteOf(turnId);
    if (note) this.set({ ...note, kept: [] });
  }

  /** Returns a stored prompt with the text that its selections had. */
  withKept(turnId: string, content: Content): Content {
    const kept = this.noteOf(turnId)?.kept ?? [];
    return content.map((block) =>
      block.type === "text" ? block : (kept.find((one) => isSameAttachment(one, block)) ?? block),
    );
  }

  /** Returns a stored event with the reasons why names in its prompt attached nothing. */
  withReasons(event: ChatEvent): ChatEvent {
    const note = event.type === "turnStarted" ? this.noteOf(event.turnId) : undefined;
    return note ? { ...event, notAttached: note.notAttached } : event;
  }

  private noteOf(turnId?: string): PromptNote | undefined {
    return this.notes.find((note) => note.turnId === turnId);
  }

  private set(note: PromptNote): void {
    const others = this.notes.filter(({ turnId }) => turnId !== note.turnId);
    this.notes = note.kept?.length || note.notAttached?.length ? [...others, note] : others;
    this.store.writeNotes(this.chatId, this.notes);
  }
}
