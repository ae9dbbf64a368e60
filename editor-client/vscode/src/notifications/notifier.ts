/** Decides which events raise an editor notification, words it, and keeps them few. */

import { defuse } from "../shared/plainText";
import type { Event, Notice } from "../protocol";

const MAX_CHARS = 400;
const BURST_MS = 700;
const REPEAT_MS = 60_000;
const QUOTED_OF_A_BURST = 3;
const RANKS = { info: 0, warning: 1, error: 2 };
const LOWEST_RANKS = { all: 0, warnings: 1, errors: 2, off: 3 };

export type Level = keyof typeof LOWEST_RANKS;

export type Notification = Pick<Notice, "severity" | "message">;

export class Notifier {
  private burst: Notification[] = [];
  private readonly recent = new Set<string>();

  constructor(
    private readonly level: () => Level,
    private readonly show: (notification: Notification) => void,
  ) {}

  consider(event: Event): void {
    const notification = notificationFor(event);
    if (!notification || rankOf(notification) < LOWEST_RANKS[this.level()]) return;
    if (this.recent.has(notification.message)) return;
    this.recent.add(notification.message);
    setTimeout(() => this.recent.delete(notification.message), REPEAT_MS);
    if (this.burst.push(notification) === 1) setTimeout(() => this.showBurst(), BURST_MS);
  }

  private showBurst(): void {
    const gravestFirst = this.burst.splice(0).sort((a, b) => rankOf(b) - rankOf(a));
    const parts = gravestFirst.slice(0, QUOTED_OF_A_BURST).map(({ message }) => message);
    const more = gravestFirst.length - parts.length;
    if (more) parts.push(`and ${more} more in the chat`);
    this.show({ severity: gravestFirst[0]!.severity, message: parts.join(" · ") });
  }
}

function rankOf({ severity }: Notification): number {
  return RANKS[severity] ?? RANKS.info;
}

export function notificationFor(event: Event): Notification | undefined {
  switch (event.type) {
    case "hookBlocked":
      return of("warning", `Blocked by ${event.hook} (${event.event})`, event.reason);
    case "contextInjected":
      return of("info", `${event.hook} added context`, event.text);
    case "stopContinued": {
      const count = `${event.count} of ${event.limit}`;
      return of("info", `${event.hook} sent the agent back (${count})`, event.reason);
    }
    case "hookMessage":
      // A message from several hooks already has a name on each line.
      return of(event.severity, event.hooks.length === 1 && event.hooks[0]?.name, event.message);
    case "notice":
      if (event.severity !== "warning" && event.severity !== "error") return undefined;
      return of(event.severity, event.message);
    default:
      return undefined;
  }
}

function of(severity: Notice["severity"], ...parts: (string | false | undefined)[]): Notification {
  const text = parts.filter(Boolean).join(": ").trim();
  const short = text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS)}…` : text;
  return { severity, message: defuse(short.replace(/\s*\n\s*/g, " · ")) };
}
