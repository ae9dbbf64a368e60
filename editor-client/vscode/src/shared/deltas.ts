/** Joins the streamed pieces of a reply or a thought. */

import type { TextDelta, ThoughtDelta } from "../protocol";
import type { ChatEvent } from "./messages";

export type Delta = TextDelta | ThoughtDelta;

/** Returns whether `other` is a piece of the same message as `delta`. */
export function isSameMessage(other: { type: string }, delta: Delta): other is Delta {
  return other.type === delta.type && (other as Delta).messageId === delta.messageId;
}

/** Returns one delta that has the effect of both. */
export function joinDelta(earlier: Delta, delta: Delta): Delta {
  return delta.replace ? delta : { ...earlier, text: earlier.text + delta.text };
}

/** Returns the same chat in fewer events, so that a burst of tiny chunks is cheap to send. */
export function joinAdjacentDeltas(events: ChatEvent[]): ChatEvent[] {
  const joined: ChatEvent[] = [];
  for (const event of events) {
    const last = joined.at(-1);
    if (last && "messageId" in event && isSameMessage(last, event)) {
      joined[joined.length - 1] = joinDelta(last, event);
    } else {
      joined.push(event);
    }
  }
  return joined;
}
