/** The webview's entry point: reduces the host's events to turns, and draws them. */

import { render } from "preact";
import { EMPTY_DRAFT } from "../shared/draft";
import type { ChatEvent, ViewState } from "../shared/messages";
import { App } from "./App";
import { announceReady, onHostMessage, postToHost, setChatId } from "./host";
import { setSilence } from "./log/Working";
import { recheckReferences } from "./markdown/projectFiles";
import { type Announcement, announcementFor } from "./state/announcements";
import { reduce, type Turn } from "./state/reducer";

const MAX_ANNOUNCEMENTS = 20;

const root = document.getElementById("root")!;
let state: ViewState;
let turns: Turn[] = [];
let announcements: Announcement[] = [];
let firstDraft = EMPTY_DRAFT;
let resets = 0;

function draw(): void {
  // After this frame has been laid out and painted.
  setTimeout(() => postToHost({ type: "drawn" }));
  render(<App {...{ resets, turns, announcements, state, firstDraft }} />, root);
}

function applyEvent(event: ChatEvent): void {
  turns = reduce(turns, event);
  const text = announcementFor(event, turns);
  if (!text) return;
  const id = (announcements.at(-1)?.id ?? 0) + 1;
  announcements = [...announcements, { id, text }].slice(-MAX_ANNOUNCEMENTS);
}

function mayChangeFiles(event: ChatEvent): boolean {
  if (event.type === "toolResult") return Boolean(event.uri ?? event.changes?.length);
  return ["turnEnded", "undone", "filesReviewed"].includes(event.type);
}

onHostMessage("update", (update) => {
  const { reset, draft, events } = update;
  const hasStarted = update.state.server.phase === "running" && state?.server.phase !== "running";
  if (reset || hasStarted || events.some(mayChangeFiles)) recheckReferences();
  state = update.state;
  setSilence(state.silentMs);
  if (draft) {
    firstDraft = draft;
    setChatId(state.chatId);
  }
  if (reset) {
    resets++;
    turns = events.reduce(reduce, []);
    announcements = [];
    // At once, since the host's next message may be for the composer.
    draw();
  } else {
    events.forEach(applyEvent);
    requestAnimationFrame(draw);
  }
});
// Meanwhile the user may have added a file, or changed the branch.
window.addEventListener("focus", recheckReferences);
announceReady();
