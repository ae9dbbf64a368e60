/** Decides which events raise an editor notification, and words it. */

import { defuse } from "./plainText";
import type { Event, Notice } from "./protocol";

const MAX_CHARS = 400;

export type Notification = Pick<Notice, "severity" | "message">;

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
