import { useEffect, useState } from "preact/hooks";
import { onFirstClick } from "../components/clicks";

// A card may appear under a pointer that is about to click on something else.
const IGNORE_CLICKS_MS = 500;

/** Returns a function that gives the props of a button which ignores early and double clicks. */
export function useDeliberateClick() {
  const [ignoresClicks, setIgnoresClicks] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setIgnoresClicks(false), IGNORE_CLICKS_MS);
    return () => clearTimeout(timer);
  }, []);
  return (action: () => void) => ({
    "aria-disabled": ignoresClicks,
    onClick: onFirstClick(() => {
      if (!ignoresClicks) action();
    }),
  });
}
