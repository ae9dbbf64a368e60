import type { Memento } from "vscode";
import type { Connection } from "../server/connection";
import type { Content } from "../shared/messages";
import { Chat, type SavedChat } from "./chat";

const SAVED_CHAT_KEY = "chat";

interface Dependencies {
  workspaceState: Memento;
  connection(): Promise<Connection>;
  changed(): void;
  returnPrompt(content: Content): void;
}

/**
 * Owns the chat that is on screen, for the life of the window. It stores which one that is, so that
 * a reload brings it back.
 */
export class ChatManager {
  current = this.createChat();
  private toRestore?: SavedChat;

  constructor(private readonly deps: Dependencies) {
    this.toRestore = deps.workspaceState.get<SavedChat>(SAVED_CHAT_KEY);
  }

  get isLoading(): boolean {
    return this.toRestore !== undefined || this.current.isLoading;
  }

  /** Reopens the stored chat. Call it once the server runs; only the first call counts. */
  restore(): void {
    const saved = this.toRestore;
    this.toRestore = undefined;
    if (saved) void this.current.resume(saved);
  }

  /** Sends a prompt. One that comes before the server runs belongs to the stored chat too. */
  send(content: Content, steer?: boolean): Promise<void> {
    this.restore();
    return this.current.send(content, steer);
  }

  /** Stops the current chat and shows an empty one. */
  startNew(): void {
    void this.current.stop();
    this.toRestore = undefined;
    this.current = this.createChat();
    void this.deps.workspaceState.update(SAVED_CHAT_KEY, undefined);
    this.deps.changed();
  }

  /** Shows a stored session in place of the current chat. */
  async open(sessionId: string): Promise<void> {
    const last = this.deps.workspaceState.get<SavedChat>(SAVED_CHAT_KEY);
    const isSameChat = sessionId === last?.sessionId;
    if (isSameChat && this.current.isBusy) return;
    this.startNew();
    await this.current.resume(isSameChat ? last : { sessionId });
  }

  private createChat(): Chat {
    const chat: Chat = new Chat({
      connection: () => this.deps.connection(),
      changed: () => this.deps.changed(),
      returnPrompt: (content) => this.deps.returnPrompt(content),
      save: (saved) => {
        if (chat === this.current) void this.deps.workspaceState.update(SAVED_CHAT_KEY, saved);
      },
    });
    return chat;
  }
}
