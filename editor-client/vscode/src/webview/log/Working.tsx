import { useEffect, useState } from "preact/hooks";
import { Activity } from "../components/Activity";

const SHOWN_FROM_SECONDS = 3;

// Not a prop, which would draw every turn again at each update.
let lastEventAt = 0;

export function setSilence(milliseconds: number): void {
  lastEventAt = Date.now() - milliseconds;
}

/** The spinner of a running turn. Once nothing has come for a while, it says for how long. */
export function Working() {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 500);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.floor((Date.now() - lastEventAt) / 1000);
  const time = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return (
    <Activity label="Working" aside={seconds >= SHOWN_FROM_SECONDS ? `silent for ${time}` : ""} />
  );
}
