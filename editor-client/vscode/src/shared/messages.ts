/** The messages between the extension host and the chat's webview. */

import type * as wire from "../protocol";

export type Mode = NonNullable<wire.PromptParams["mode"]>;
export type Content = wire.TurnStarted["content"];
export type Attachment = Exclude<Content[number], wire.TextBlock>;
export type ModelAndMode = Pick<wire.PromptParams, "model" | "mode">;

/** A prompt was accepted. The host adds this, since the server sends nothing for a queued turn. */
interface TurnQueued {
  type: "turnQueued";
  content: Content;
  steer?: boolean;
}

/** An event as the server sends it to this client. */
export type ServerEvent = wire.AgentEvent & wire.PrivateEventFields;

/** An event of a chat, from the server or from the host. */
export type ChatEvent = (wire.Event | TurnQueued) &
  wire.PrivateEventFields &
  Pick<wire.Envelope, "turnId" | "parentCallId">;

/** The commands that a button in the chat can run. */
export type Action =
  | "stop"
  | "redo"
  | "setKey"
  | "chooseModel"
  | "chooseMode"
  | "reviewTrust"
  | "startTour"
  | "newHook"
  | "showLog"
  | "tryAgain"
  | "installUv"
  | "openFolder"
  | "trustWorkspace";

/** What keeps the agent from working, and the buttons that fix it. */
export interface SetupProblem {
  message: string;
  detail?: string;
  buttons: { label: string; action: Action }[];
}

export type ServerState =
  | { phase: "stopped" }
  | { phase: "starting"; step: string }
  | { phase: "running"; status: wire.Status; hooks: wire.HookSummary[] }
  | { phase: "failed"; problem: SetupProblem };

/** What the chat draws beside its events. */
export interface ViewState {
  server: ServerState;
  /** The project's URI. */
  root: string;
  /** True while a stored chat is on its way. */
  isLoading: boolean;
  /** Prompts that the server has not accepted yet. */
  unsent: Content[];
  /** What the user has chosen for this chat. The settings decide the rest. */
  choice: ModelAndMode;
  activeFile?: wire.FileBlock;
  /** Rises when the user moves a selection, and not when an edit does. */
  selectionMoves: number;
  /** Questions that belong to no session, and so have no event. */
  projectQuestions: wire.ApproveParams[];
}

export interface Completion {
  kind: "file" | "folder" | "problems" | "command" | "skill";
  label: string;
  detail: string;
  /** What replaces the typed word. */
  word: string;
  attachment?: Attachment;
}

export type ToWebview =
  /** With `reset`, `events` is the whole chat, not an addition to it. */
  | { type: "update"; reset: boolean; events: ChatEvent[]; state: ViewState }
  | { type: "completions"; word: string; items: Completion[] }
  /** Of `names`, those in `found` stand for a file of the project. */
  | { type: "filesResolved"; names: string[]; found: string[] }
  | { type: "compose"; content: Content }
  /** Empties the prompt box, if it holds just this. */
  | { type: "takeBack"; content: Content }
  /** To that question's card, or else to the prompt box. */
  | { type: "focus"; questionId?: string };

export type FromWebview =
  | { type: "ready" | "drawn" }
  /** The user pressed a key or clicked, anywhere in the chat. */
  | { type: "input" }
  | { type: "focusChanged"; hasFocus: boolean; isInEmptyBox: boolean }
  | { type: "draftImages"; images: wire.ImageBlock[] }
  | { type: "prompt"; content: Content; steer?: boolean }
  | { type: "action"; action: Action }
  | { type: "chooseMode"; mode: Mode }
  | { type: "complete"; word: string }
  | { type: "answer"; questionId: string; answer: wire.Answer | null }
  | { type: "showProposedEdit"; questionId: string }
  | { type: "showDetails"; diff: string }
  | { type: "cancel" | "undo"; turnId: string }
  | { type: "compare" | "revert" | "reapply"; turnId: string; uri: string }
  | { type: "keep"; turnId: string; uris: string[] }
  | { type: "resolveFiles"; names: string[] }
  | { type: "openFile"; path: string; line?: number }
  | { type: "openAttachment"; file: wire.FileBlock }
  | { type: "openHook"; hookId: string }
  | { type: "copy" | "insert"; text: string };
