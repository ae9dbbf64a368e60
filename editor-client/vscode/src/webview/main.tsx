/** The webview's entry point: reduces the host's events to turns, and draws them. */

import { render } from "preact";
import type { ChatEvent, ViewState } from "../shared/messages";
import { App } from "./App";
import { onHostMessage, postToHost } from "./host";
import { type Announcement, announcementFor } from "./state/announcements";
import { reduce, type Turn } from "./state/reducer";

const MAX_ANNOUNCEMENTS = 20;

const root = document.getElementById("root")!;
let turns: Turn[] = [];
let announcements: Announcement[] = [];
let chatNumber = 0;

function draw(state: ViewState): void {
  // After this frame has been laid out and painted.
  setTimeout(() => postToHost({ type: "drawn" }));
  render(
    <App chatNumber={chatNumber} turns={turns} announcements={announcements} state={state} />,
    root,
  );
}

function applyEvent(event: ChatEvent): void {
  turns = reduce(turns, event);
  const text = announcementFor(event, turns);
  if (text)
    announcements = [...announcements, { id: (announcements.at(-1)?.id ?? 0) + 1, text }].slice(
      -MAX_ANNOUNCEMENTS,
    );
}

onHostMessage("update", ({ reset, events, state }) => {
  if (reset) {
    chatNumber++;
    turns = events.reduce(reduce, []);
    announcements = [];
  } else {
    events.forEach(applyEvent);
  }
  // At once for a whole chat: the host's next message may be for the composer.
  if (reset) draw(state);
  else requestAnimationFrame(() => draw(state));
});
postToHost({ type: "ready" });
