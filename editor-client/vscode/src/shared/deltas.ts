import type { ChatEvent } from "./messages";

/** The same chat in fewer events, so that a burst of tiny chunks costs the webview one update. */
export function joinDeltas(events: ChatEvent[]): ChatEvent[] {
  const joined: ChatEvent[] = [];
  for (const event of events) {
    const last = joined.at(-1);
    if (last && "messageId" in last && "messageId" in event && !event.replace) {
      if (last.type === event.type && last.messageId === event.messageId) {
        joined[joined.length - 1] = { ...last, text: last.text + event.text };
        continue;
      }
    }
    joined.push(event);
  }
  return joined;
}
