const PAUSE_MS = 1500;

/** A quick pick takes the keyboard, so one that opened amid typing would get the next keys. */
export class Typing {
  private lastKey = -Infinity;

  noteKey(): void {
    this.lastKey = Date.now();
  }

  noteEnd(): void {
    this.lastKey = -Infinity;
  }

  async untilPause(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && Date.now() - this.lastKey < PAUSE_MS) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}
