import type { Connection } from "../server/connection";
import { messageOf } from "../shared/errors";
import type { ChatEvent, Content, Mode, ModelAndMode, ServerEvent } from "../shared/messages";
import { attachMentions } from "./mentions";
import { eventsOfOldReviews, type OldReview } from "./oldReviews";

const SERVER_DIED = "The server stopped unexpectedly. The chat is saved, and can go on.";
const RUNS_ELSEWHERE = "This turn was still running in another window, which has the rest of it.";

/** What the window stores to reopen a chat. The server stores the rest. */
export interface SavedChat {
  sessionId: string;
  reviews?: OldReview[];
}

interface Dependencies {
  connection(): Promise<Connection>;
  changed(): void;
  save(saved: SavedChat): void;
  /** Puts a prompt back in the composer. */
  returnPrompt(content: Content): void;
}

/**
 * One chat: its session on the server, and the events from which any webview can draw it. It lives
 * until another chat takes its place.
 */
export class Chat {
  events: ChatEvent[] = [];
  /** The prompts that the server has not accepted yet. */
  unsent: Content[] = [];
  isLoading = false;
  sessionId?: string;
  private oldReviews?: OldReview[];
  private sessionChoice: ModelAndMode = {};
  // Goes with the next prompt, and only once, so that a later one cannot undo a change of mode.
  private pendingChoice: ModelAndMode = {};
  private readonly openTurns = new Set<string>();
  private readonly unanswered = new Map<string, Content>();
  // One request at a time: a second prompt needs the session that the first one gets.
  private requests = Promise.resolve();

  constructor(private readonly deps: Dependencies) {}

  /** The mode in force and the next prompt's model, where they differ from the settings. */
  get choice(): ModelAndMode {
    return { ...this.sessionChoice, ...this.pendingChoice };
  }

  get isBusy(): boolean {
    return this.openTurns.size > 0 || this.unsent.length > 0;
  }

  chooseModel(model: string): void {
    this.pendingChoice.model = model;
    this.deps.changed();
  }

  /** Changes the mode, also in a running turn. With a session, `choice` has it once the server does. */
  chooseMode(mode: Mode): Promise<void> {
    if (!this.sessionId) this.pendingChoice.mode = mode;
    return this.enqueue(() => this.sendMode(mode));
  }

  /** Loads a stored session into this chat. */
  resume(saved: SavedChat): Promise<void> {
    this.isLoading = true;
    return this.enqueue(() => this.load(saved));
  }

  /** Takes back the last undo, and loads the events again. A prompt waits until both are done. */
  redo(): Promise<void> {
    return this.enqueue(() => this.sendRedo());
  }

  /** Sends a prompt after any earlier request. One that cannot be sent returns to the composer. */
  send(content: Content, steer?: boolean): Promise<void> {
    this.unsent.push(content);
    return this.enqueue(() => this.deliver(content, steer));
  }

  /** Ends one turn, or else the running turn and all that wait. */
  stop(turnId?: string): Promise<void> {
    if (!turnId) this.unsent = [];
    return this.enqueue(() => this.cancel(turnId));
  }

  /** Records an event from the server, if it belongs to this chat. */
  receive(event: ServerEvent): void {
    if (event.sessionId === this.sessionId) this.record(event);
  }

  /** Ends the open turns, since no event will come for them. */
  serverDied(): void {
    for (const turnId of this.openTurns) {
      this.record(failedTurn(turnId, SERVER_DIED));
    }
  }

  private enqueue(request: () => Promise<void>): Promise<void> {
    this.deps.changed();
    return (this.requests = this.requests.then(request).then(() => this.deps.changed()));
  }

  private async load({ sessionId, reviews }: SavedChat): Promise<void> {
    try {
      const server = await this.deps.connection();
      const { events, model, mode } = await server.request("agent/loadSession", { sessionId });
      this.sessionId = sessionId;
      this.sessionChoice = { model, mode };
      this.oldReviews = reviews;
      this.events = [
        ...events,
        ...endsOfOpenTurns(events),
        ...eventsOfOldReviews(reviews ?? [], events),
      ];
      this.save();
    } catch (error) {
      this.recordError("Could not open the chat", error);
    }
    this.isLoading = false;
  }

  private async deliver(content: Content, steer?: boolean): Promise<void> {
    try {
      const server = await this.deps.connection();
      const withMentions = await attachMentions(content, server.request);
      if (!this.unsent.includes(content)) return this.deps.returnPrompt(content);
      const sent = { ...this.pendingChoice };
      const params = { content: withMentions, steer, sessionId: this.sessionId, ...sent };
      const { sessionId, turnId } = await server.request("agent/prompt", params);
      this.sessionId = sessionId;
      this.sessionChoice = { ...this.sessionChoice, ...sent };
      this.dropPending(sent);
      this.openTurns.add(turnId);
      this.unanswered.set(turnId, content);
      this.record({ type: "turnQueued", turnId, content: withMentions, steer });
      this.save();
    } catch (error) {
      this.recordError("The prompt was not sent", error);
      this.deps.returnPrompt(content);
    } finally {
      this.unsent = this.unsent.filter((other) => other !== content);
    }
  }

  private async sendMode(mode: Mode): Promise<void> {
    // The first prompt will carry it.
    if (!this.sessionId) return;
    try {
      const server = await this.deps.connection();
      await server.request("agent/setMode", { sessionId: this.sessionId, mode });
      this.sessionChoice.mode = mode;
    } catch (error) {
      this.recordError("The mode was not changed", error);
    }
    this.dropPending({ mode });
  }

  /** Forgets what has been sent, but not a choice that was made meanwhile. */
  private dropPending({ model, mode }: ModelAndMode): void {
    if (this.pendingChoice.model === model) delete this.pendingChoice.model;
    if (this.pendingChoice.mode === mode) delete this.pendingChoice.mode;
  }

  private async sendRedo(): Promise<void> {
    const sessionId = this.sessionId!;
    try {
      const server = await this.deps.connection();
      await server.request("agent/_redo", { sessionId });
      await this.load({ sessionId, reviews: this.oldReviews });
    } catch (error) {
      this.recordError("Could not redo", error);
    }
  }

  private async cancel(turnId?: string): Promise<void> {
    if (!this.sessionId || this.openTurns.size === 0) return;
    try {
      const server = await this.deps.connection();
      await server.request("agent/cancel", { sessionId: this.sessionId, turnId });
    } catch (error) {
      this.recordError("Could not stop", error);
    }
  }

  private save(): void {
    if (this.sessionId) this.deps.save({ sessionId: this.sessionId, reviews: this.oldReviews });
  }

  private recordError(what: string, error: unknown): void {
    const text = `${what}: ${messageOf(error)}`;
    const severity = "error";
    this.record({ type: "notice", severity, message: text, _summary: { severity, text } });
  }

  private record(event: ChatEvent): void {
    const { turnId = "" } = event;
    if (event.type === "text" || event.type === "usage") this.unanswered.delete(turnId);
    if (event.type === "modeChanged") this.sessionChoice.mode = event.mode;
    if (event.type === "turnEnded") {
      const prompt = this.unanswered.get(turnId);
      if (prompt && event.reason === "blocked") this.deps.returnPrompt(prompt);
      this.unanswered.delete(turnId);
      this.openTurns.delete(turnId);
    }
    this.events.push(event);
    this.deps.changed();
  }
}

/**
 * Returns a `turnEnded` for each stored turn that has none. No event of another process comes here,
 * so such a turn would seem to run for ever.
 */
function endsOfOpenTurns(events: ServerEvent[]): ChatEvent[] {
  const open = new Set<string | undefined>();
  for (const { type, turnId } of events) {
    if (type === "turnStarted") open.add(turnId);
    if (type === "turnEnded") open.delete(turnId);
  }
  return [...open].map((turnId) => failedTurn(turnId, RUNS_ELSEWHERE));
}

function failedTurn(turnId: string | undefined, text: string): ChatEvent {
  const _summary = { severity: "error", text } as const;
  return { type: "turnEnded", turnId, reason: "error", message: text, _summary };
}
