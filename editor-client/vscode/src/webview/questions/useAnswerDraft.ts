import { useState } from "preact/hooks";

// A card is drawn anew when the user comes back from another chat.
const drafts = new Map<string, string>();

/** Returns what the user has typed on a question's card, and its setter. */
export function useAnswerDraft(questionId: string): [string, (text: string) => void] {
  const [text, setText] = useState(drafts.get(questionId) ?? "");
  function keep(typed: string) {
    drafts.set(questionId, typed);
    setText(typed);
  }
  return [text, keep];
}
