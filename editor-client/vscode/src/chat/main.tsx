import { render } from "preact";
import type { ViewState } from "../bridge";
import { App } from "./App";
import { onHost, tellHost } from "./host";
import { reduce, type Turn } from "./reducer";

const root = document.getElementById("root")!;
let turns: Turn[] = [];
let chatNumber = 0;

function draw(state: ViewState): void {
  // After this frame has been laid out and painted.
  setTimeout(() => tellHost({ type: "drawn" }));
  render(<App chatNumber={chatNumber} turns={turns} state={state} />, root);
}

onHost("update", ({ reset, events, state }) => {
  if (reset) chatNumber++;
  turns = events.reduce(reduce, reset ? [] : turns);
  // At once for a whole chat: the host's next message may be for the composer.
  if (reset) draw(state);
  else requestAnimationFrame(() => draw(state));
});
tellHost({ type: "ready" });
