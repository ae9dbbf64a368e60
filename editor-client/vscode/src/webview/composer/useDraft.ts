import { useRef, useState } from "preact/hooks";
import type { Draft } from "../../shared/draft";
import { postToHost } from "../host";

/** Holds the draft, and tells the host of each change at once, since another chat may come next. */
export function useDraft(first: Draft) {
  const [draft, setShown] = useState(first);
  const latest = useRef(first);

  function setDraft(next: Draft | ((now: Draft) => Draft)): void {
    const before = latest.current;
    const after = (latest.current = typeof next === "function" ? next(before) : next);
    setShown(after);
    // Images are too large to go with each key.
    const attachments = after.attachments === before.attachments ? undefined : after.attachments;
    postToHost({ type: "draft", change: { text: after.text, attachments } });
  }

  return [draft, setDraft] as const;
}
