import { randomUUID } from "node:crypto";
import type { Connection } from "../server/connection";
import { contentOf, type Draft, EMPTY_DRAFT } from "../shared/draft";
import type { Content } from "../shared/messages";
import { Chat } from "./chat";
import type { ChatStore, SavedChat } from "./storage/chatStore";

// A tab that VS Code restores names its chat only when it is first shown, so recent ones are kept.
const KEPT_RECENT = 20;

interface Dependencies {
  store: ChatStore;
  connection(): Promise<Connection>;
  changed(): void;
  returnPrompt(chat: Chat, content: Content): void;
}

/** Owns the window's chats and their drafts, and stores them so that a reload brings them back. */
export class ChatManager {
  /** The one that was last on screen comes first. */
  all: Chat[] = [];
  /** The chat that the sidebar had before the reload, or else a new one. */
  readonly first: Chat;
  private readonly drafts = new Map<Chat, Draft>();
  private lastSaved?: string;

  constructor(private readonly deps: Dependencies) {
    const saved = deps.store.readChats() ?? [];
    deps.store.removeNotesExcept(saved.map(({ id }) => id));
    this.all = saved.map((one) => this.build(one));
    this.first = this.all[saved.findIndex(({ isInSidebar }) => isInSidebar)] ?? this.create();
  }

  /** Returns a new chat, which has no session until its first prompt. */
  create(saved?: Pick<SavedChat, "sessionId" | "title" | "pending">): Chat {
    const chat = this.build({ ...saved, id: randomUUID() });
    this.all = [chat, ...this.all];
    return chat;
  }

  withId(id?: string): Chat | undefined {
    return this.all.find((chat) => chat.id === id);
  }

  withSession(sessionId: string): Chat | undefined {
    return this.all.find((chat) => chat.sessionId === sessionId);
  }

  markUsed(chat: Chat): void {
    this.all = [chat, ...this.all.filter((other) => other !== chat)];
  }

  remove(chat: Chat): void {
    this.setDraft(chat, EMPTY_DRAFT);
    this.drafts.delete(chat);
    this.deps.store.writeNotes(chat.id, []);
    this.all = this.all.filter((other) => other !== chat);
  }

  draftOf(chat: Chat): Draft {
    if (!this.drafts.has(chat)) this.drafts.set(chat, this.deps.store.readDraft(chat.id));
    return this.drafts.get(chat)!;
  }

  hasDraft(chat: Chat): boolean {
    return contentOf(this.draftOf(chat)).length > 0;
  }

  /** Returns whether the chat has no session, no prompt on its way and no draft. */
  isBlank(chat: Chat): boolean {
    return !chat.sessionId && !chat.isBusy && !this.hasDraft(chat);
  }

  /** Takes the parts of a draft that have changed. */
  setDraft(chat: Chat, change: Partial<Draft>): void {
    const earlier = this.draftOf(chat);
    const { text = earlier.text, attachments = earlier.attachments } = change;
    this.drafts.set(chat, { text, attachments });
    this.deps.store.writeDraft(chat.id, change);
  }

  /** Stores the list, if it has changed. A turn that is running now will not outlast a reload. */
  save(inSidebar: Chat): void {
    const isNeeded = (chat: Chat, index: number) =>
      index < KEPT_RECENT ||
      [chat === inSidebar, chat.isBusy, chat.unread, chat.oldReviews].some(Boolean) ||
      this.hasDraft(chat);
    const saved = this.all.filter(isNeeded).map((chat): SavedChat => ({
      id: chat.id,
      sessionId: chat.sessionId,
      title: chat.title,
      isInSidebar: chat === inSidebar || undefined,
      unread: chat.isBusy && chat.sessionId ? "interrupted" : chat.unread,
      pending: chat.choice.pending,
      reviews: chat.oldReviews,
    }));
    const text = JSON.stringify(saved);
    if (text !== this.lastSaved) this.deps.store.writeChats(saved);
    this.lastSaved = text;
  }

  private build(saved: SavedChat): Chat {
    const chat: Chat = new Chat(saved, {
      store: this.deps.store,
      connection: () => this.deps.connection(),
      changed: () => this.deps.changed(),
      returnPrompt: (content) => this.deps.returnPrompt(chat, content),
    });
    return chat;
  }
}
