import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { scrollsUp } from "./scrollIntent";

const NEAR_BOTTOM_PX = 24;
const RELEASES = ["pointerup", "touchend", "touchcancel", "dragend", "contextmenu", "blur"];

/**
 * Keeps a scroller at its end for as long as the user leaves it there. Writing its position cancels
 * a scroll that has only just begun, so it heeds the user's input and not only the move.
 */
export function useAutoScroll(startsAtEnd: boolean) {
  const scroller = useRef<HTMLDivElement>(null);
  const [isFollowing, setFollowing] = useState(startsAtEnd);
  // A mouse button or a finger is down, and may be about to drag.
  const [isHeld, setHeld] = useState(false);
  const lastTop = useRef(0);
  const keptDistance = useRef<number | undefined>(undefined);

  useLayoutEffect(() => {
    const element = scroller.current!;
    if (keptDistance.current) element.scrollTop = element.scrollHeight - keptDistance.current;
    keptDistance.current = undefined;
    // An empty chat is read from the top.
    if (!isFollowing || isHeld || element.querySelector(".welcome")) return;
    const toEnd = () => {
      element.scrollTop = element.scrollHeight;
      lastTop.current = element.scrollTop;
    };
    toEnd();
    const resizes = new ResizeObserver(toEnd);
    resizes.observe(element);
    return () => resizes.disconnect();
  });

  useEffect(() => {
    const element = scroller.current!;
    const ended = new AbortController();
    const options = { signal: ended.signal, passive: true };
    for (const type of ["keydown", "wheel"] as const) {
      element.addEventListener(
        type,
        (event) => scrollsUp(event, element) && setFollowing(false),
        options,
      );
    }
    element.addEventListener("mousedown", ({ button }) => setHeld(button === 0), options);
    element.addEventListener("touchstart", () => setHeld(true), options);
    for (const type of RELEASES) {
      window.addEventListener(type, () => setHeld(false), options);
    }
    return () => ended.abort();
  }, []);

  return {
    scroller,
    isFollowing,
    follow: () => setFollowing(true),
    /** Keeps the same rows in view. Call it before adding to the top. */
    keepPosition: () => {
      keptDistance.current = scroller.current!.scrollHeight - scroller.current!.scrollTop;
    },
    onScroll: () => {
      const { scrollHeight, scrollTop, clientHeight } = scroller.current!;
      const distance = scrollHeight - scrollTop - clientHeight;
      const moved = scrollTop - lastTop.current;
      lastTop.current = scrollTop;
      const hasShrunk = moved < -1 && distance < 1;
      if (hasShrunk || (moved > 0 && distance < NEAR_BOTTOM_PX)) setFollowing(true);
      // Growing content also moves the end away, so only a move upward counts as the user's.
      else if (moved < 0 && (isHeld || distance >= NEAR_BOTTOM_PX)) setFollowing(false);
    },
  };
}
