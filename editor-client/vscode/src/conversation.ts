/** One chat: its session on the server, and the events from which any webview can draw it. */

import { randomUUID } from "node:crypto";
import type { ChatEvent, Content, Mode } from "./bridge";
import type { Connection } from "./connection";
import { messageOf } from "./plainText";
import type { AgentEvent, TurnEnded } from "./protocol";

const SERVER_DIED =
  "The server stopped unexpectedly. Your next prompt restarts it and continues this chat.";

interface Prompt {
  text: string;
  mode?: Mode;
}

export class Conversation {
  readonly events: ChatEvent[] = [];
  unsent: Prompt[] = [];
  mode?: Mode;
  private sessionId?: string;
  private readonly openTurns = new Set<string>();
  // One request at a time: a second prompt needs the session that the first one gets.
  private requests = Promise.resolve();

  constructor(
    private readonly connection: () => Promise<Connection>,
    private readonly changed: () => void,
  ) {}

  resume(sessionId: string, events: AgentEvent[]): void {
    this.sessionId = sessionId;
    for (const event of events) this.record(event);
  }

  send(prompt: Prompt): Promise<void> {
    this.unsent.push(prompt);
    this.changed();
    return (this.requests = this.requests.then(() => this.deliver(prompt)));
  }

  /** Ends the running turn and all that wait. */
  stop(): Promise<void> {
    this.unsent = [];
    this.changed();
    return (this.requests = this.requests.then(() => this.cancel()));
  }

  receive(event: AgentEvent): void {
    if (event.sessionId === this.sessionId) this.record(event);
  }

  serverDied(): void {
    for (const turnId of this.openTurns) {
      this.record({ type: "turnEnded", turnId, reason: "error", message: SERVER_DIED });
    }
  }

  private async deliver(prompt: Prompt): Promise<void> {
    const content: Content = [{ type: "text", text: prompt.text }];
    try {
      const server = await this.connection();
      if (!this.unsent.includes(prompt)) return this.recordUnsent(content, "cancelled");
      const params = { content, sessionId: this.sessionId, mode: prompt.mode };
      const { sessionId, turnId } = await server.request("agent/prompt", params);
      this.sessionId = sessionId;
      this.mode = prompt.mode ?? this.mode;
      this.openTurns.add(turnId);
      this.record({ type: "turnQueued", turnId, content });
    } catch (error) {
      this.recordUnsent(content, "error", messageOf(error));
    } finally {
      this.unsent = this.unsent.filter((other) => other !== prompt);
    }
  }

  private async cancel(): Promise<void> {
    if (!this.sessionId || this.openTurns.size === 0) return;
    try {
      await (await this.connection()).request("agent/cancel", { sessionId: this.sessionId });
    } catch (error) {
      const message = `Could not stop: ${messageOf(error)}`;
      this.record({ type: "notice", severity: "error", message });
    }
  }

  private recordUnsent(content: Content, reason: TurnEnded["reason"], message?: string): void {
    const turnId = randomUUID();
    this.record({ type: "turnQueued", turnId, content });
    this.record({ type: "turnEnded", turnId, reason, message });
  }

  private record(event: ChatEvent): void {
    if (event.type === "turnEnded" && event.turnId) this.openTurns.delete(event.turnId);
    if (event.type === "modeChanged") this.mode = event.mode;
    this.events.push(event);
    this.changed();
  }
}
