/** The messages between the extension host and the chat's webview. */

import type { Envelope, Event, PromptParams, Status, TurnStarted } from "./protocol";

export type Mode = NonNullable<PromptParams["mode"]>;
export type Content = TurnStarted["content"];

/** The server sends nothing for a turn while it is queued, so the host adds this. */
interface TurnQueued {
  type: "turnQueued";
  content: Content;
}

export type ChatEvent = (Event | TurnQueued) & Pick<Envelope, "turnId" | "parentCallId">;

/** What a button in the chat can do. */
export type Action =
  "stop" | "setKey" | "showLog" | "tryAgain" | "installUv" | "openFolder" | "trustWorkspace";

/** Why the server cannot start, and the buttons that mend it. */
export interface Problem {
  message: string;
  detail?: string;
  cures: { label: string; action: Action }[];
}

export type ServerState =
  | { phase: "stopped" }
  | { phase: "starting"; step: string }
  | { phase: "running"; status: Status }
  | { phase: "failed"; problem: Problem };

/** What the chat draws beside its events. */
export interface ViewState {
  server: ServerState;
  /** Prompts that the server has not accepted yet. */
  unsent: string[];
  /** The mode that was last sent. The session keeps it until it is sent another. */
  sessionMode?: Mode;
}

export interface ToChat {
  /** True if `events` is the whole chat, not an addition to it. */
  reset: boolean;
  events: ChatEvent[];
  state: ViewState;
}

export type FromChat =
  | { type: "ready" }
  | { type: "prompt"; text: string; mode?: Mode }
  | { type: "action"; action: Action };
