/** One chat: its session on the server, and the events from which any webview can draw it. */

import type { ChatEvent, Choice, Content, FileReviewed } from "../shared/messages";
import type { Connection } from "../server/connection";
import { withMentioned } from "./mentions";
import { messageOf } from "../shared/plainText";
import type { AgentEvent } from "../protocol";

const SERVER_DIED = "The server stopped unexpectedly. The chat is saved, and can go on.";
const RUNS_ELSEWHERE = "This turn was still running in another window, which has the rest of it.";

/** What it takes to bring a chat back. The server has the rest. */
export interface Bookmark {
  sessionId: string;
  reviews: FileReviewed[];
}

interface Needs {
  connection(): Promise<Connection>;
  changed(): void;
  remember(bookmark: Bookmark): void;
  /** Puts a prompt back in the composer. */
  giveBack(content: Content): void;
}

export class Conversation {
  events: ChatEvent[] = [];
  unsent: Content[] = [];
  isLoading = false;
  sessionId?: string;
  private sessionChoice: Choice = {};
  // Sent only once, so that a later prompt cannot undo the mode that agreeing to a plan has set.
  private picked: Choice = {};
  private readonly openTurns = new Set<string>();
  private readonly unanswered = new Map<string, Content>();
  // One request at a time: a second prompt needs the session that the first one gets.
  private requests = Promise.resolve();

  constructor(private readonly needs: Needs) {}

  get choice(): Choice {
    return { ...this.sessionChoice, ...this.picked };
  }

  get isBusy(): boolean {
    return this.openTurns.size > 0 || this.unsent.length > 0;
  }

  choose(choice: Choice): void {
    this.picked = { ...this.picked, ...choice };
    this.needs.changed();
  }

  resume(bookmark: Bookmark): Promise<void> {
    this.isLoading = true;
    return this.inOrder(() => this.load(bookmark));
  }

  send(content: Content, steer?: boolean): Promise<void> {
    this.unsent.push(content);
    return this.inOrder(() => this.deliver(content, steer));
  }

  /** Ends one turn, or else the running turn and all that wait. */
  stop(turnId?: string): Promise<void> {
    if (!turnId) this.unsent = [];
    return this.inOrder(() => this.cancel(turnId));
  }

  receive(event: AgentEvent): void {
    if (event.sessionId === this.sessionId) this.record(event);
  }

  markReviewed(review: Omit<FileReviewed, "type">): void {
    this.record({ type: "fileReviewed", ...review });
    this.remember();
  }

  serverDied(): void {
    for (const turnId of this.openTurns) {
      this.record({ type: "turnEnded", turnId, reason: "error", message: SERVER_DIED });
    }
  }

  private inOrder(request: () => Promise<void>): Promise<void> {
    this.needs.changed();
    return (this.requests = this.requests.then(request).then(() => this.needs.changed()));
  }

  private async load({ sessionId, reviews }: Bookmark): Promise<void> {
    try {
      const server = await this.needs.connection();
      const { events, model, mode } = await server.request("agent/loadSession", { sessionId });
      this.sessionId = sessionId;
      this.sessionChoice = { model, mode };
      this.events = [...events, ...endsOfOpenTurns(events), ...reviews];
      this.remember();
    } catch (error) {
      this.report("Could not open the chat", error);
    }
    this.isLoading = false;
  }

  private async deliver(content: Content, steer?: boolean): Promise<void> {
    try {
      const server = await this.needs.connection();
      const whole = await withMentioned(content, server.request);
      if (!this.unsent.includes(content)) return this.needs.giveBack(content);
      const { picked } = this;
      const params = { content: whole, steer, sessionId: this.sessionId, ...picked };
      const { sessionId, turnId } = await server.request("agent/prompt", params);
      this.sessionId = sessionId;
      this.sessionChoice = { ...this.sessionChoice, ...picked };
      if (this.picked === picked) this.picked = {};
      this.openTurns.add(turnId);
      this.unanswered.set(turnId, content);
      this.record({ type: "turnQueued", turnId, content: whole, steer });
      this.remember();
    } catch (error) {
      this.report("The prompt was not sent", error);
      this.needs.giveBack(content);
    } finally {
      this.unsent = this.unsent.filter((other) => other !== content);
    }
  }

  private async cancel(turnId?: string): Promise<void> {
    if (!this.sessionId || this.openTurns.size === 0) return;
    try {
      const server = await this.needs.connection();
      await server.request("agent/cancel", { sessionId: this.sessionId, turnId });
    } catch (error) {
      this.report("Could not stop", error);
    }
  }

  private remember(): void {
    const reviews = this.events.filter((event) => event.type === "fileReviewed");
    if (this.sessionId) this.needs.remember({ sessionId: this.sessionId, reviews });
  }

  private report(what: string, error: unknown): void {
    this.record({ type: "notice", severity: "error", message: `${what}: ${messageOf(error)}` });
  }

  private record(event: ChatEvent): void {
    const { turnId = "" } = event;
    if (event.type === "text" || event.type === "usage") this.unanswered.delete(turnId);
    if (event.type === "modeChanged") this.sessionChoice.mode = event.mode;
    if (event.type === "turnEnded") {
      const prompt = this.unanswered.get(turnId);
      if (prompt && event.reason === "blocked") this.needs.giveBack(prompt);
      this.unanswered.delete(turnId);
      this.openTurns.delete(turnId);
    }
    this.events.push(event);
    this.needs.changed();
  }
}

/** No event of another process will come here, so its turns would seem to run for ever. */
function endsOfOpenTurns(events: AgentEvent[]): ChatEvent[] {
  const open = new Set<string | undefined>();
  for (const { type, turnId } of events) {
    if (type === "turnStarted") open.add(turnId);
    if (type === "turnEnded") open.delete(turnId);
  }
  return [...open].map((turnId) => ({
    type: "turnEnded",
    turnId,
    reason: "error",
    message: RUNS_ELSEWHERE,
  }));
}
