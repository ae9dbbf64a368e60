import type { CostSummary, Status, TurnEnded } from "../protocol";
import type { Connection } from "../server/connection";
import { messageOf } from "../shared/errors";
import type { ChatEvent, Content, Effort, Mode, ServerEvent, Unread } from "../shared/messages";
import { Choice } from "./choice";
import { endsAfterDeath, endsOfTurnsElsewhere, errorNotice } from "./hostEvents";
import { attachMentions } from "./prompts/mentions";
import { withQuotedSelections } from "./prompts/quotedSelections";
import type { SavedChat } from "./storage/chatStore";
import { eventsOfOldReviews, type OldReview } from "./storage/oldReviews";
import { type NoteStore, PromptNotes } from "./storage/promptNotes";

// JSON-RPC's "invalid params", by which the server says that it cannot open a session.
const NO_SUCH_SESSION = -32602;

interface Dependencies {
  store: NoteStore;
  connection(): Promise<Connection>;
  changed(): void;
  /** Puts a prompt back in this chat's draft. */
  returnPrompt(content: Content): void;
}

/**
 * One chat: its session on the server, and the events from which any webview can draw it. Its turns
 * go on whether or not it is on screen, and it lives as long as the window.
 */
export class Chat {
  readonly id: string;
  readonly choice: Choice;
  readonly oldReviews?: OldReview[];
  sessionId?: string;
  title?: string;
  /** How its last turn ended, until the user has seen that. */
  unread?: Unread;
  /** The server's status for this session, which may have its own mode and trust. */
  status?: Status;
  /** The server's count, since `events` lacks the undone turns. */
  cost?: CostSummary;
  /** The list only grows, so another list means that the chat must be drawn again. */
  events: ChatEvent[] = [];
  /** The prompts that the server has not accepted yet. */
  sending: Content[] = [];
  lastEventAt = 0;
  modelChosenAt = 0;
  /** `outdated`: the log may have more than `events`, as after a crash or in another window. */
  loaded: "no" | "outdated" | "yes";
  /** The prompt of each turn that has not ended, by the turn's id. */
  private readonly openTurns = new Map<string, Content>();
  private readonly notes: PromptNotes;
  private lastStoredSeq?: number;
  private cameWhileLoading?: ServerEvent[];
  // One request at a time: a second prompt needs the session that the first one gets.
  private requests = Promise.resolve();
  private requestCount = 0;
  private statusRequests = 0;

  constructor(
    saved: SavedChat,
    private readonly deps: Dependencies,
  ) {
    this.id = saved.id;
    this.choice = new Choice(saved.pending);
    this.notes = new PromptNotes(saved.id, deps.store);
    this.sessionId = saved.sessionId;
    this.title = saved.title;
    this.unread = saved.unread;
    this.oldReviews = saved.reviews;
    this.loaded = saved.sessionId ? "no" : "yes";
  }

  get isBusy(): boolean {
    return this.openTurns.size > 0 || this.sending.length > 0;
  }

  /** Returns a turn's prompt. One that was never sent has the text that its selections had. */
  promptOf(turnId: string): Content | undefined {
    const start = this.events.find((event) => event.turnId === turnId && "content" in event);
    return start && "content" in start ? this.notes.withKept(turnId, start.content) : undefined;
  }

  chooseModel(model: string): void {
    this.choice.pending.model = model;
    this.modelChosenAt = Date.now();
    this.deps.changed();
  }

  chooseEffort(effort: Effort): void {
    this.choice.pending.effort = effort;
    this.deps.changed();
  }

  /** Changes the mode, also in a running turn. With a session, `choice` has it once the server does. */
  chooseMode(mode: Mode): Promise<void> {
    if (!this.sessionId) this.choice.pending.mode = mode;
    return this.enqueue("The mode was not changed", () => this.sendMode(mode));
  }

  /** Loads the stored events, unless those in `events` are up to date. */
  load(): Promise<void> {
    return this.enqueue("Could not open the chat", () => this.loadIfNeeded());
  }

  /** Frees the events of an idle chat. The server has them, and may get more from elsewhere. */
  unload(): void {
    if (!this.sessionId || this.isBusy || this.requestCount > 0 || this.loaded === "no") return;
    this.loaded = "no";
    this.events = [];
  }

  /** Takes back the last undo, and loads the events again. A prompt waits until both are done. */
  redo(): Promise<void> {
    return this.enqueue("Could not redo", async () => {
      const server = await this.deps.connection();
      await server.request("agent/_redo", { sessionId: this.sessionId! });
      await this.loadEvents();
    });
  }

  /** Sends a prompt after any earlier request. One that cannot be sent returns to the draft. */
  send(content: Content, steer?: boolean): Promise<void> {
    this.sending.push(content);
    return this.enqueue("The prompt was not sent", () => this.deliver(content, steer));
  }

  /** Ends one turn, or else the running turn and all that wait. */
  stop(turnId?: string): Promise<void> {
    if (!turnId) this.sending = [];
    return this.enqueue("Could not stop", async () => {
      if (!this.sessionId || this.openTurns.size === 0) return;
      const server = await this.deps.connection();
      await server.request("agent/cancel", { sessionId: this.sessionId, turnId });
    });
  }

  /** Fetches the session's status and title. */
  async refreshStatus(): Promise<void> {
    if (!this.sessionId) return;
    const server = await this.deps.connection();
    const number = ++this.statusRequests;
    const status = await server.request("agent/_status", { sessionId: this.sessionId });
    // A later request may have overtaken this one.
    if (number < this.statusRequests && this.status) return;
    this.status = status;
    this.title = status.title ?? this.title;
    this.deps.changed();
  }

  /** Records an event of this chat's session. */
  receive(event: ServerEvent): void {
    this.cameWhileLoading?.push(event);
    if (this.loaded !== "no") this.record(event);
  }

  /** Ends the open turns, since no event will come for them. The log knows how far each got. */
  serverDied(): void {
    if (this.openTurns.size === 0) return;
    for (const event of endsAfterDeath(this.openTurns.keys())) this.record(event);
    this.unread = "interrupted";
    this.loaded = "outdated";
  }

  /** Runs a request after the earlier ones. If it fails, the chat shows `failure` and the cause. */
  private enqueue(failure: string, request: () => Promise<void>): Promise<void> {
    this.requestCount++;
    this.deps.changed();
    return (this.requests = this.requests
      .then(request)
      .catch((error: unknown) => {
        this.unread = "failed";
        this.record(errorNotice(`${failure}: ${messageOf(error)}`));
      })
      .then(() => {
        this.requestCount--;
        this.deps.changed();
      }));
  }

  private async loadIfNeeded(): Promise<void> {
    if (this.loaded !== "yes" && this.openTurns.size === 0) await this.loadEvents();
  }

  private async loadEvents(): Promise<void> {
    const server = await this.deps.connection();
    const late: ServerEvent[] = (this.cameWhileLoading = []);
    const { events, model, effort, mode, _costSummary } = await server
      .request("agent/loadSession", { sessionId: this.sessionId! })
      .catch((error: { code?: number }) => this.giveUpSession(error))
      .finally(() => (this.cameWhileLoading = undefined));
    const lastSeq = events.at(-1)?.seq ?? 0;
    const elsewhere = endsOfTurnsElsewhere(events);
    if (this.loaded === "outdated" && elsewhere.length && lastSeq === this.lastStoredSeq) return;
    this.lastStoredSeq = lastSeq;
    this.loaded = elsewhere.length ? "outdated" : "yes";
    this.choice.stored = { model, effort, mode };
    const newer = late.filter(({ seq }) => seq > lastSeq);
    this.cost = newer.findLast((event) => event._costSummary)?._costSummary ?? _costSummary;
    this.events = [
      ...events.map((event) => this.notes.withReasons(event)),
      ...newer,
      ...elsewhere,
      ...eventsOfOldReviews(this.oldReviews ?? [], events),
    ];
  }

  /** Throws the error again. If the session is gone, the next prompt starts another. */
  private giveUpSession(error: { code?: number }): never {
    if (error.code === NO_SUCH_SESSION) {
      this.sessionId = this.title = this.status = this.cost = undefined;
      this.loaded = "yes";
    }
    throw error as Error;
  }

  private async deliver(content: Content, steer?: boolean): Promise<void> {
    try {
      const server = await this.deps.connection();
      await this.loadIfNeeded();
      const { attached, problems } = await attachMentions(content, server.request);
      if (!this.sending.includes(content)) return this.deps.returnPrompt(content);
      const whole = withQuotedSelections([...content, ...attached]);
      const sent = { ...this.choice.pending };
      const params = { content: whole, steer, sessionId: this.sessionId, ...sent };
      const { sessionId, turnId } = await server.request("agent/prompt", params);
      this.sessionId = sessionId;
      this.choice.confirm(sent);
      this.openTurns.set(turnId, content);
      this.notes.add(turnId, whole, problems);
      this.record({ type: "turnQueued", turnId, content: whole, steer, notAttached: problems });
    } catch (error) {
      this.deps.returnPrompt(content);
      throw error;
    } finally {
      this.sending = this.sending.filter((other) => other !== content);
    }
  }

  private async sendMode(mode: Mode): Promise<void> {
    // The first prompt will carry it.
    if (!this.sessionId) return;
    try {
      const server = await this.deps.connection();
      await server.request("agent/setMode", { sessionId: this.sessionId, mode });
      this.choice.confirm({ mode });
    } finally {
      this.choice.dropPending({ mode });
    }
  }

  private record(event: ChatEvent): void {
    if (event.type === "modeChanged") this.choice.stored.mode = event.mode;
    if (event.type === "usage") this.cost = event._costSummary;
    if (event.type === "turnEnded") this.onTurnEnded(event);
    this.lastEventAt = Date.now();
    this.events.push(event);
    this.deps.changed();
  }

  private onTurnEnded({
    turnId = "",
    time,
    reason,
    isUnsent,
    _remedy,
  }: TurnEnded & ChatEvent): void {
    const prompt = this.openTurns.get(turnId);
    this.openTurns.delete(turnId);
    // Only the server's endings have a time, and only those know whether the prompt was sent.
    if (time && !isUnsent) this.notes.dropKept(turnId);
    const needsRewording = isUnsent && reason !== "cancelled" && !_remedy;
    if (prompt && needsRewording) this.deps.returnPrompt(prompt);
    if (reason === "done") this.unread = "finished";
    else if (reason !== "cancelled") this.unread = "failed";
    else if (_remedy) this.unread = "interrupted";
  }
}
