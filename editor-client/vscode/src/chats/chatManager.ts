/** Which chat is on screen. It is remembered, so that a reload brings it back. */

import type { Memento } from "vscode";
import type { Content } from "../shared/messages";
import type { Connection } from "../server/connection";
import { type Bookmark, Conversation } from "./chat";

const BOOKMARK = "chat";

interface Needs {
  memory: Memento;
  connection(): Promise<Connection>;
  changed(): void;
  giveBack(content: Content): void;
}

export class Chats {
  current = this.blank();
  private toRestore?: Bookmark;

  constructor(private readonly needs: Needs) {
    this.toRestore = needs.memory.get<Bookmark>(BOOKMARK);
  }

  get isLoading(): boolean {
    return this.toRestore !== undefined || this.current.isLoading;
  }

  /** Call it once the server runs. Only the first call counts. */
  restore(): void {
    const bookmark = this.toRestore;
    this.toRestore = undefined;
    if (bookmark) void this.current.resume(bookmark);
  }

  /** A prompt that comes before the server runs belongs to the remembered chat too. */
  send(content: Content, steer?: boolean): Promise<void> {
    this.restore();
    return this.current.send(content, steer);
  }

  startNew(): void {
    void this.current.stop();
    this.toRestore = undefined;
    this.current = this.blank();
    void this.needs.memory.update(BOOKMARK, undefined);
    this.needs.changed();
  }

  async open(sessionId: string): Promise<void> {
    const last = this.needs.memory.get<Bookmark>(BOOKMARK);
    const isSame = sessionId === last?.sessionId;
    if (isSame && this.current.isBusy) return;
    this.startNew();
    await this.current.resume(isSame ? last : { sessionId, reviews: [] });
  }

  private blank(): Conversation {
    const chat: Conversation = new Conversation({
      connection: () => this.needs.connection(),
      changed: () => this.needs.changed(),
      giveBack: (content) => this.needs.giveBack(content),
      remember: (bookmark) => {
        if (chat === this.current) void this.needs.memory.update(BOOKMARK, bookmark);
      },
    });
    return chat;
  }
}
