import { render } from "preact";
import type { ToChat } from "../bridge";
import { App } from "./App";
import { tellHost } from "./host";
import { reduce, type Turn } from "./reducer";

const root = document.getElementById("root")!;
let turns: Turn[] = [];
let chatNumber = 0;

window.addEventListener("message", ({ data }: MessageEvent<ToChat>) => {
  if (data.reset) chatNumber++;
  turns = data.events.reduce(reduce, data.reset ? [] : turns);
  render(<App key={chatNumber} turns={turns} state={data.state} />, root);
});
tellHost({ type: "ready" });
