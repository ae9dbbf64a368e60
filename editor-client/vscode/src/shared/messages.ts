/** The messages between the extension host and the chat's webview. */

import type * as wire from "../protocol";
import type { Draft } from "./draft";

export type Mode = NonNullable<wire.PromptParams["mode"]>;
export type Effort = NonNullable<wire.PromptParams["effort"]>;
/** In a draft, its URI can also be that of an untitled file. */
export type FileAttachment = wire.FileBlock & Pick<wire.PrivateBlockFields, "_selectedLines">;
type ProblemsAttachment = wire.ProblemsBlock & Pick<wire.PrivateBlockFields, "_chosen">;
export type Attachment = FileAttachment | wire.ImageBlock | ProblemsAttachment;
export type Content = (wire.TextBlock | Attachment)[];
export type ChatOptions = Pick<wire.PromptParams, "model" | "effort" | "mode">;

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
  Partial<Pick<wire.Envelope, "turnId" | "parentCallId" | "time">> & {
    /** With a prompt: a sentence for each `@name` that attached nothing. */
    notAttached?: string[];
  };

/** How a turn ended that the user has not seen. `interrupted`: by a reload or a crash. */
export type Unread = "finished" | "failed" | "interrupted";
export type ChatState = "waiting" | "running" | Unread;

/** One of the window's chats. One that is idle and read has no state. */
export interface ChatSummary {
  id: string;
  sessionId?: string;
  title?: string;
  state?: ChatState;
  /** The start of its draft. */
  draft?: string;
}

/** The commands that a button in the chat can run. */
export type Action =
  | "newChat"
  | "openChat"
  | "stop"
  | "redo"
  | "setKey"
  | "chooseModel"
  | "chooseEffort"
  | "chooseMode"
  | "reviewTrust"
  | "turnOnMasking"
  | "showLastRequest"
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

export type ShownJob = wire.JobSummary & { isOfOtherChat: boolean };

/** What the chat draws beside its events. */
export interface ViewState {
  chatId: string;
  title?: string;
  /** The window's other chats that have a state. */
  otherChats: ChatSummary[];
  /** The background commands that are running, those of other chats too. */
  jobs: ShownJob[];
  server: ServerState;
  /** The project's URI. */
  root: string;
  /** True while a stored chat is on its way. */
  isLoading: boolean;
  /** True for the chat that plays the tour, in the tour's own window. */
  isTour: boolean;
  /** Prompts that the server has not accepted yet. */
  sending: Content[];
  /** What the user has chosen for this chat. The settings decide the rest. */
  choice: ChatOptions;
  /** Absent if the chat has cost nothing. */
  cost?: wire.CostSummary;
  /** The time since the chat's last event. */
  silentMs: number;
  /** When a key or this chat's model last changed, in the clock of the events' `time`. */
  setupChangedAt: number;
  activeFile?: FileAttachment;
  /** Unless it is `attached`, the active file goes with a prompt only by the user's choice. */
  activeFileIs: "attached" | "ignored" | "unchecked";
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
  /** With `reset`, `events` is the whole chat. With `draft`, it is another chat than before. */
  | { type: "update"; reset: boolean; draft?: Draft; events: ChatEvent[]; state: ViewState }
  | { type: "help"; commands: wire.CommandSummary[] }
  | { type: "completions"; word: string; items: Completion[] }
  /** Of `names`, those in `found` stand for a file of the project. */
  | { type: "filesResolved"; names: string[]; found: string[] }
  | { type: "compose"; content: Content }
  /** Empties the prompt box, if it holds just this. */
  | { type: "takeBack"; content: Content }
  /** To that question's card, or else to the prompt box. */
  | { type: "focus"; questionId?: string };

export type FromWebview =
  /** `oldDraft` is one that version 0.1.0 left in the webview's own state. */
  | { type: "ready"; oldDraft?: Draft }
  | { type: "drawn" }
  /** The user pressed a key or clicked, anywhere in the chat. */
  | { type: "input" }
  | { type: "focusChanged"; hasFocus: boolean; isInEmptyBox: boolean }
  | { type: "draft"; change: Partial<Draft> }
  | { type: "attachUris"; uris: string[] }
  | { type: "showChat"; id: string }
  | { type: "setKey"; provider?: wire.Remedy["provider"] }
  | { type: "prompt"; content: Content; steer?: boolean }
  | { type: "action"; action: Action }
  | { type: "chooseMode"; mode: Mode }
  | { type: "complete"; word: string }
  | { type: "answer"; questionId: string; answer: wire.Answer | null }
  | { type: "showProposedEdit"; questionId: string }
  | { type: "showDetails"; diff: string }
  | { type: "cancel" | "undo" | "sendAgain"; turnId: string }
  | { type: "compare" | "revert" | "reapply"; turnId: string; uri: string }
  | { type: "keep"; turnId: string; uris: string[] }
  | { type: "stopJob"; sessionId: string; id: string }
  | { type: "resolveFiles"; names: string[] }
  | { type: "openFile"; path: string; line?: number }
  | { type: "openAttachment"; file: wire.FileBlock }
  | { type: "openHook"; hookId: string }
  | { type: "makeRule"; callId: string }
  | ({ type: "showHookRun" } & wire.ShowHookRunParams)
  | { type: "copy" | "insert"; text: string };

/** A webview's message, with the chat that it was showing. */
export type FromChat = FromWebview & { chatId?: string };
