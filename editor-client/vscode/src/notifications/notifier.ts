import type { Notice } from "../protocol";
import type { ServerEvent } from "../shared/messages";
import { escapeMarkup } from "../shared/plainText";

const MAX_CHARS = 400;
const BURST_MS = 700;
const REPEAT_MS = 60_000;
const MAX_QUOTED = 3;
const RANKS = { info: 0, warning: 1, error: 2 };
const LOWEST_RANKS = { all: 0, warnings: 1, errors: 2, off: 3 };
const NOTIFIED_HOOK_EVENTS = new Set<ServerEvent["type"]>([
  "hookBlocked",
  "contextInjected",
  "stopContinued",
  "hookMessage",
]);

type SummarizedEvent = Pick<ServerEvent, "type" | "_summary">;

export type Level = keyof typeof LOWEST_RANKS;

export type Notification = Pick<Notice, "severity" | "message">;

/**
 * Raises editor notifications for events, for the life of the window. To keep them few, it joins a
 * burst into one, and shows the same text at most once a minute.
 */
export class Notifier {
  private burst: Notification[] = [];
  private readonly recent = new Set<string>();

  constructor(
    private readonly level: () => Level,
    private readonly show: (notification: Notification) => void,
  ) {}

  onEvent(event: SummarizedEvent): void {
    const notification = notificationFor(event);
    if (!notification || rankOf(notification) < LOWEST_RANKS[this.level()]) return;
    if (this.recent.has(notification.message)) return;
    this.recent.add(notification.message);
    setTimeout(() => this.recent.delete(notification.message), REPEAT_MS);
    if (this.burst.push(notification) === 1) setTimeout(() => this.showBurst(), BURST_MS);
  }

  private showBurst(): void {
    const bySeverity = this.burst.splice(0).sort((a, b) => rankOf(b) - rankOf(a));
    const parts = bySeverity.slice(0, MAX_QUOTED).map(({ message }) => message);
    const more = bySeverity.length - parts.length;
    if (more) parts.push(`and ${more} more in the chat`);
    this.show({ severity: bySeverity[0]!.severity, message: parts.join(" · ") });
  }
}

function rankOf({ severity }: Notification): number {
  return RANKS[severity] ?? RANKS.info;
}

/** Returns the server's summary on one short line, if the event is worth a notification. */
export function notificationFor({ type, _summary }: SummarizedEvent): Notification | undefined {
  if (!_summary) return undefined;
  const { severity } = _summary;
  const isProblem = type === "notice" && (severity === "warning" || severity === "error");
  if (!isProblem && !NOTIFIED_HOOK_EVENTS.has(type)) return undefined;
  const text = _summary.text.trim();
  const short = text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS)}…` : text;
  return { severity, message: escapeMarkup(short.replace(/\s*\n\s*/g, " · ")) };
}
