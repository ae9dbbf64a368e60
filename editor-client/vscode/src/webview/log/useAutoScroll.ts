import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_BOTTOM_PX = 24;

/** Keeps a scroller at its end for as long as the user leaves it there. */
export function useAutoScroll() {
  const scroller = useRef<HTMLDivElement>(null);
  const [isFollowing, setFollowing] = useState(true);
  const lastTop = useRef(0);
  const keptDistance = useRef<number | undefined>(undefined);

  useLayoutEffect(() => {
    const element = scroller.current!;
    if (keptDistance.current) element.scrollTop = element.scrollHeight - keptDistance.current;
    keptDistance.current = undefined;
    // An empty chat is read from the top.
    if (!isFollowing || element.querySelector(".welcome")) return;
    const toEnd = () => (element.scrollTop = element.scrollHeight);
    toEnd();
    const resizes = new ResizeObserver(toEnd);
    resizes.observe(element);
    return () => resizes.disconnect();
  });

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
      if (scrollHeight - scrollTop - clientHeight < NEAR_BOTTOM_PX) setFollowing(true);
      // Growing content also moves the end away, so only a move upward counts as the user's.
      else if (scrollTop < lastTop.current) setFollowing(false);
      lastTop.current = scrollTop;
    },
  };
}
