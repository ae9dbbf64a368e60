const PAUSE_MS = 1000;

/**
 * Knows when the user last pressed a key or clicked in the chat, or answered a question. It lives as
 * long as the window. Whatever opened right after that would get the next key or click.
 */
export class TypingTracker {
  private lastInput = -Infinity;

  recordInput(): void {
    this.lastInput = Date.now();
  }

  /** Resolves once no key or click has come for a while, or `signal` aborts. */
  async untilPause(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && Date.now() - this.lastInput < PAUSE_MS) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}
