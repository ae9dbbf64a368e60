import type { ModelAndMode } from "../shared/messages";

/** A chat's model and mode, where they differ from the settings. */
export class Choice {
  /** What the server has for the session. */
  stored: ModelAndMode = {};
  /** Goes with the next prompt, and only once, so that a later one cannot undo a change of mode. */
  readonly pending: ModelAndMode;

  constructor(pending?: ModelAndMode) {
    this.pending = { ...pending };
  }

  /** The mode in force, and the next prompt's model. */
  get shown(): ModelAndMode {
    return { ...this.stored, ...this.pending };
  }

  /** Records that the server has taken this. */
  confirm(sent: ModelAndMode): void {
    this.stored = { ...this.stored, ...sent };
    this.dropPending(sent);
  }

  /** Forgets what has been sent, but not a choice that was made meanwhile. */
  dropPending({ model, mode }: ModelAndMode): void {
    if (this.pending.model === model) delete this.pending.model;
    if (this.pending.mode === mode) delete this.pending.mode;
  }
}
