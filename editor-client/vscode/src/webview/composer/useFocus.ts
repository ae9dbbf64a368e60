import type { RefObject } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { postToHost, useHostMessage } from "../host";

/** Focuses the prompt box whenever the chat has the focus and nothing in the chat does. */
export function useFocus(box: RefObject<HTMLElement | null>): void {
  function takeIdleFocus() {
    if (document.hasFocus() && document.activeElement === document.body) box.current?.focus();
  }

  // An update may have removed the focused element, such as a card or Stop.
  useLayoutEffect(takeIdleFocus);
  useEffect(() => {
    const reportFocus = () => {
      postToHost({ type: "focusChanged", hasFocus: document.hasFocus() });
      takeIdleFocus();
    };
    reportFocus();
    const ended = new AbortController();
    window.addEventListener("focus", reportFocus, { signal: ended.signal });
    window.addEventListener("blur", reportFocus, { signal: ended.signal });
    return () => ended.abort();
  }, []);
  useHostMessage("focus", ({ questionId = "" }) => {
    // The update that came just before is drawn first in that frame, and may bring the card.
    requestAnimationFrame(() => {
      // The card itself and none of its buttons, so that a further Enter answers nothing.
      const card = document.getElementById(questionId);
      (card ?? box.current)?.focus();
      card?.scrollIntoView({ block: "start" });
    });
  });
}
