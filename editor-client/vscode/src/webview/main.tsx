import { render } from "preact";
import type { ChatEvent, ViewState } from "../shared/messages";
import type { News } from "./Announcer";
import { App } from "./App";
import { onHost, tellHost } from "./host";
import { newsOf } from "./state/announcements";
import { reduce, type Turn } from "./state/reducer";

const NEWS_KEPT = 20;

const root = document.getElementById("root")!;
let turns: Turn[] = [];
let news: News[] = [];
let chatNumber = 0;

function draw(state: ViewState): void {
  // After this frame has been laid out and painted.
  setTimeout(() => tellHost({ type: "drawn" }));
  render(<App chatNumber={chatNumber} turns={turns} news={news} state={state} />, root);
}

function takeIn(event: ChatEvent): void {
  turns = reduce(turns, event);
  const text = newsOf(event, turns);
  if (text) news = [...news, { id: (news.at(-1)?.id ?? 0) + 1, text }].slice(-NEWS_KEPT);
}

onHost("update", ({ reset, events, state }) => {
  if (reset) {
    chatNumber++;
    turns = events.reduce(reduce, []);
    news = [];
  } else {
    events.forEach(takeIn);
  }
  // At once for a whole chat: the host's next message may be for the composer.
  if (reset) draw(state);
  else requestAnimationFrame(() => draw(state));
});
tellHost({ type: "ready" });
