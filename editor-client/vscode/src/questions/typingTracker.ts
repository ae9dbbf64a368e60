const PAUSE_MS = 1500;

/**
 * Knows whether the user is typing, for the life of the window. A quick pick takes the keyboard, so
 * one that opened amid typing would get the next keys.
 */
export class TypingTracker {
  private lastKey = -Infinity;

  recordKey(): void {
    this.lastKey = Date.now();
  }

  reset(): void {
    this.lastKey = -Infinity;
  }

  /** Resolves once no key has come for a while, or `signal` aborts. */
  async untilPause(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && Date.now() - this.lastKey < PAUSE_MS) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}
