import type { Notice } from "../protocol";
import { inChat } from "../shared/chatStates";
import { type Named, shownName, speakersIn } from "../shared/hookNames";
import type { ServerEvent } from "../shared/messages";
import { asLabel, escapeMarkup } from "../shared/plainText";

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

type SummarizedEvent = Pick<ServerEvent, "type" | "_summary" | "_noticeId"> & {
  hook?: string;
  displayName?: string;
  hooks?: (Named & { message: string })[];
};

export type Level = keyof typeof LOWEST_RANKS;

export type Notification = Pick<Notice, "severity" | "message">;

/**
 * Raises editor notifications for events, for the life of the window. To keep them few, it joins a
 * burst into one, and shows the same text at most once a minute.
 */
export class Notifier {
  private burst: (Notification & { hooks: string[] })[] = [];
  private readonly recent = new Set<string>();

  constructor(
    private readonly level: () => Level,
    private readonly show: (notification: Notification) => void,
  ) {}

  /** `otherChat` is the title of the event's chat, if the user is in another. */
  onEvent(event: SummarizedEvent, otherChat?: string): void {
    const notification = notificationFor(event, otherChat);
    if (!notification || rankOf(notification) < LOWEST_RANKS[this.level()]) return;
    const key = event._noticeId ?? notification.message;
    if (this.recent.has(key)) return;
    this.recent.add(key);
    setTimeout(() => this.recent.delete(key), REPEAT_MS);
    const count = this.burst.push({ ...notification, hooks: hooksOf(event) });
    if (count === 1) setTimeout(() => this.showBurst(), BURST_MS);
  }

  private showBurst(): void {
    const bySeverity = this.burst.splice(0).sort((a, b) => rankOf(b) - rankOf(a));
    const parts = bySeverity.slice(0, MAX_QUOTED).map(({ message }) => message);
    const rest = bySeverity.slice(MAX_QUOTED);
    const names = [...new Set(rest.flatMap(({ hooks }) => hooks))].join(", ");
    if (rest.length)
      parts.push(`and ${rest.length} more in the chat${names && `, from ${asLabel(names)}`}`);
    this.show({ severity: bySeverity[0]!.severity, message: parts.join(" · ") });
  }
}

/** Returns the names of the hooks that speak in an event. */
function hooksOf({ hook, displayName, hooks = [] }: SummarizedEvent): string[] {
  return hook ? [shownName({ hook, displayName })] : speakersIn(hooks).map(shownName);
}

function rankOf({ severity }: Notification): number {
  return RANKS[severity] ?? RANKS.info;
}

/** Returns the server's summary on one short line, if the event is worth a notification. */
export function notificationFor(
  { type, _summary }: SummarizedEvent,
  otherChat?: string,
): Notification | undefined {
  if (!_summary) return undefined;
  const { severity } = _summary;
  const isProblem = type === "notice" && (severity === "warning" || severity === "error");
  if (!isProblem && !NOTIFIED_HOOK_EVENTS.has(type)) return undefined;
  const text = inChat(otherChat, _summary.text.trim());
  const short = text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS)}…` : text;
  return { severity, message: escapeMarkup(short.replace(/\s*\n\s*/g, " · ")) };
}
