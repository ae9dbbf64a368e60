import { render } from "preact";
import type { ViewState } from "../bridge";
import { App } from "./App";
import { onHost, tellHost } from "./host";
import { reduce, type Turn } from "./reducer";

const root = document.getElementById("root")!;
let turns: Turn[] = [];
let chatNumber = 0;
let frame = 0;

function draw(state: ViewState): void {
  render(<App chatNumber={chatNumber} turns={turns} state={state} />, root);
}

onHost("update", ({ reset, events, state }) => {
  if (reset) chatNumber++;
  turns = events.reduce(reduce, reset ? [] : turns);
  cancelAnimationFrame(frame);
  // At once for a whole chat: the host's next message may be for the composer.
  if (reset) draw(state);
  else frame = requestAnimationFrame(() => draw(state));
});
tellHost({ type: "ready" });
