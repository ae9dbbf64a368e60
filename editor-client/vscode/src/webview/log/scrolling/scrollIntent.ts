/** Tells from a key or the wheel, before anything has moved, that the user is scrolling up. */

/** Returns whether the event will scroll `scroller` up, and not something inside it. */
export function scrollsUp(event: KeyboardEvent | WheelEvent, scroller: Element): boolean {
  const isUpward = "key" in event ? isUpwardKey(event) : -event.deltaY > Math.abs(event.deltaX);
  if (!isUpward || event.defaultPrevented) return false;
  const canGoUp = (target: EventTarget) => target instanceof Element && target.scrollTop > 0;
  return event.composedPath().find(canGoUp) === scroller;
}

function isUpwardKey({ key, shiftKey, target }: KeyboardEvent): boolean {
  if (key === "PageUp") return true;
  if (target instanceof HTMLInputElement) return false;
  if (key === " ") return shiftKey && !(target as Element).matches("button, summary");
  return !shiftKey && (key === "Home" || key === "ArrowUp");
}
