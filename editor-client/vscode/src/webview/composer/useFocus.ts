import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { postToHost, useHostMessage } from "../host";

/**
 * Focuses the prompt box whenever the chat has the focus and nothing in the chat does. It also
 * reports the focus, keys and clicks, by which the host decides whether a question may open.
 */
export function useFocus(box: RefObject<HTMLElement | null>, isBoxEmpty: boolean): void {
  const isEmpty = useRef(isBoxEmpty);
  isEmpty.current = isBoxEmpty;

  function takeIdleFocus() {
    if (document.hasFocus() && document.activeElement === document.body) box.current?.focus();
  }

  function reportFocus() {
    const hasFocus = document.hasFocus();
    const isInEmptyBox = hasFocus && document.activeElement === box.current && isEmpty.current;
    postToHost({ type: "focusChanged", hasFocus, isInEmptyBox });
  }

  // An update may have removed the focused element, such as a card or Stop.
  useLayoutEffect(takeIdleFocus);
  useLayoutEffect(reportFocus, [isBoxEmpty]);
  useEffect(() => {
    const ended = new AbortController();
    const options = { signal: ended.signal, capture: true };
    const reportInput = () => postToHost({ type: "input" });
    window.addEventListener("focus", takeIdleFocus, { signal: ended.signal });
    window.addEventListener("focus", reportFocus, options);
    window.addEventListener("blur", reportFocus, options);
    window.addEventListener("keydown", reportInput, options);
    window.addEventListener("pointerdown", reportInput, options);
    takeIdleFocus();
    reportFocus();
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
