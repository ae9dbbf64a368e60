import type { ChatOptions } from "../shared/messages";

/** A chat's model, effort and mode, where they differ from the settings. */
export class Choice {
  /** What the server has for the session. */
  stored: ChatOptions = {};
  /** Goes with the next prompt, and only once, so that a later one cannot undo a change of mode. */
  readonly pending: ChatOptions;

  constructor(pending?: ChatOptions) {
    this.pending = { ...pending };
  }

  /** The mode in force, and the next prompt's model and effort. */
  get shown(): ChatOptions {
    return { ...this.stored, ...this.pending };
  }

  /** Records that the server has taken this. */
  confirm(sent: ChatOptions): void {
    this.stored = { ...this.stored, ...sent };
    this.dropPending(sent);
  }

  /** Forgets what has been sent, but not a choice that was made meanwhile. */
  dropPending({ model, effort, mode }: ChatOptions): void {
    if (this.pending.model === model) delete this.pending.model;
    if (this.pending.effort === effort) delete this.pending.effort;
    if (this.pending.mode === mode) delete this.pending.mode;
  }
}
