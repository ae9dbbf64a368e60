import type { Server } from "../server/server";
import type { ServerEvent } from "../shared/messages";
import type { Chat } from "./chat";
import { StatusWatcher } from "./statusWatcher";

const POLL_MS = 2000;

interface Dependencies {
  server: Server;
  onScreen(): Chat[];
  warn(error: unknown): void;
}

/** Keeps the events and the status of the chats on screen up to date, for the life of the window. */
export class ChatUpdater {
  private readonly watchers = new WeakMap<Chat, StatusWatcher>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly deps: Dependencies) {}

  /** Hands a chat its event, and fetches the status again if the event may have changed it. */
  onEvent(chat: Chat, event: ServerEvent): void {
    chat.receive(event);
    const watcher = this.watchers.get(chat) ?? new StatusWatcher(() => this.onNewStatus(chat));
    this.watchers.set(chat, watcher);
    watcher.onEvent(event);
  }

  /** Loads what the chats on screen lack, if the server runs. */
  async update(): Promise<void> {
    if (this.deps.server.state.phase !== "running") return;
    const chats = this.deps.onScreen();
    await Promise.all(
      chats.map(async (chat) => {
        if (chat.loaded !== "yes") await chat.load();
        await this.refreshStatus(chat);
      }),
    );
    // Another process has the turn. After a quick reload that is our own last one, about to end.
    clearTimeout(this.timer);
    if (chats.some(({ loaded }) => loaded === "outdated"))
      this.timer = setTimeout(() => void this.update(), POLL_MS);
  }

  private onNewStatus(chat: Chat): void {
    if (!chat.title) void this.refreshStatus(chat);
    if (this.deps.onScreen().includes(chat)) void this.deps.server.refresh();
  }

  private refreshStatus(chat: Chat): Promise<void> {
    return chat.refreshStatus().catch((error: unknown) => this.deps.warn(error));
  }
}
