// Generated from agent_ls/protocol by scripts/generate.py. Do not edit.

export type Message =
  | AgentEvent
  | PromptParams
  | PromptResult
  | CancelParams
  | Empty
  | SetModeParams
  | ListSessionsParams
  | ListSessionsResult
  | SessionParams
  | LoadSessionResult
  | UndoParams
  | UndoResult
  | ListModelsResult
  | ListCommandsResult
  | ApproveParams
  | Answer
  | CheckModelParams
  | SetKeyParams
  | OnScreen
  | Status
  | DoctorParams
  | DoctorResult
  | RenameSessionParams
  | Document
  | FindFilesParams
  | FindFilesResult
  | ResolveFilesParams
  | ResolveFilesResult
  | IsIgnoredParams
  | IsIgnoredResult
  | SearchSessionsParams
  | SearchSessionsResult
  | ChangedFileParams
  | KeepFilesParams
  | RestoreReport
  | ListJobsResult
  | StopJobParams
  | SaveParams
  | DiagnosticsParams
  | DiagnosticsResult
  | ActiveFile
  | ListHooksResult
  | SwitchHookParams
  | ListRecipesResult
  | AddHookParams
  | AddHookResult
  | ListOffersParams
  | ListOffersResult
  | TakeOfferParams
  | TakeOfferResult
  | HookPage
  | PressButtonParams
  | PressButtonResult
  | ShowHookRunParams
  | InputParams
  | InputResult
  | ListLoginsResult
  | LoginParams
  | LoginResult
  | LanguageParams
  | LanguageResult
  | PrivateEventFields
  | PrivateBlockFields;
export type AgentEvent = Envelope & Event;
export type Event =
  | TurnStarted
  | TextDelta
  | ThoughtDelta
  | ToolCalled
  | ToolOutput
  | ToolFinished
  | HookStarted
  | HookRun
  | HookBlocked
  | ContextInjected
  | HookRewrote
  | StopContinued
  | HookMessage
  | LengthContinued
  | QuestionAsked
  | QuestionAnswered
  | ModeChanged
  | Notice
  | FilesChanged
  | FilesReviewed
  | Undone
  | Usage
  | TurnEnded;

/**
 * The fields that every event has, beside those of its type.
 */
export interface Envelope {
  sessionId: string;
  /**
   * Absent outside a turn.
   */
  turnId?: string;
  /**
   * Rises within the session, across restarts too.
   */
  seq: number;
  /**
   * ISO 8601, in UTC.
   */
  time: string;
  /**
   * On a sub-agent's events: the call that started it.
   */
  parentCallId?: string;
}
/**
 * The first event of a turn.
 */
export interface TurnStarted {
  type: "turnStarted";
  content: (TextBlock | FileBlock | ImageBlock | ProblemsBlock)[];
}
/**
 * Text that the user typed.
 */
export interface TextBlock {
  type: "text";
  /**
   * At most 4,000,000 characters in one prompt.
   */
  text: string;
}
/**
 * A file or folder to attach. It is read by a tool call, which hooks and rules judge.
 */
export interface FileBlock {
  type: "file";
  /**
   * A `file:` URI.
   */
  uri: string;
  range?: Range;
}
/**
 * A part of a file. The agent reads the whole lines that it touches.
 */
export interface Range {
  start: Position;
  end: Position;
}
/**
 * A place in a file, counted from 0 as in LSP.
 */
export interface Position {
  line: number;
  character: number;
}
/**
 * An image for the model to see.
 */
export interface ImageBlock {
  type: "image";
  mimeType: string;
  /**
   * Base64 of at most 15 MB.
   */
  data: string;
}
/**
 * The editor's errors and warnings. A tool call reads them, which hooks and rules judge.
 * Only our own extension shares its diagnostics so far.
 */
export interface ProblemsBlock {
  type: "problems";
}
/**
 * A piece of the model's answer, in Markdown.
 */
export interface TextDelta {
  /**
   * Deltas with the same id form one message.
   */
  messageId: string;
  text: string;
  /**
   * True if `text` stands for all of the message so far, as after a retry.
   */
  replace?: boolean;
  /**
   * True if it continues a reply that was cut at the output limit.
   */
  isContinuation: boolean;
  type: "text";
}
/**
 * A piece of the model's thinking.
 */
export interface ThoughtDelta {
  /**
   * Deltas with the same id form one message.
   */
  messageId: string;
  text: string;
  /**
   * True if `text` stands for all of the message so far, as after a retry.
   */
  replace?: boolean;
  /**
   * True if it continues a reply that was cut at the output limit.
   */
  isContinuation: boolean;
  type: "thought";
}
/**
 * The model called a tool. Exactly one `toolResult` follows.
 */
export interface ToolCalled {
  type: "toolCall";
  callId: string;
  name: string;
  /**
   * The model's spelling, if the name was repaired.
   */
  originalName?: string;
  args: {
    [k: string]: unknown;
  };
  /**
   * The model's arguments, if they were repaired.
   */
  originalArgs?: {
    [k: string]: unknown;
  };
  /**
   * One line that says what the call does.
   */
  title: string;
}
/**
 * More output of a running command. Its `toolResult` replaces all of these.
 */
export interface ToolOutput {
  type: "toolOutput";
  callId: string;
  text: string;
}
/**
 * How a call ended.
 */
export interface ToolFinished {
  type: "toolResult";
  callId: string;
  /**
   * `denied`: stopped by a rule, a hook, a failed guard or the user. Read an unknown value as
   * `error`.
   */
  status: "ok" | "error" | "denied" | "cancelled";
  output: string;
  decidedBy?: DecidedBy;
  /**
   * How long the tool ran, without the call's hooks and without any wait for the user's answer.
   * It is 0 if the tool never ran. It is absent if the process died during the call, and in a chat
   * that version 0.1.0 stored.
   */
  durationMs?: number;
  /**
   * What the call did in the end, if a hook rewrote it.
   */
  title?: string;
  /**
   * The file that a file tool changed.
   */
  uri?: string;
  /**
   * That change as a unified diff, cut to about 20,000 characters.
   */
  diff?: string;
  /**
   * The first 1,000 files that the call changed, whichever tool it used.
   */
  changes?: ChangedFile[];
  /**
   * How many more it changed.
   */
  omittedChanges?: number;
  /**
   * Where the command ran. It is absent if the sandbox was off, which is also unconfined.
   */
  sandbox?: "inside" | "outside";
  /**
   * A sentence for each thing that the sandbox is known to have kept the command from.
   */
  refusals?: string[];
}
/**
 * Absent if nobody decided, because the call was invalid or the turn ended first, and in a chat
 * that version 0.1.0 stored.
 */
export interface DecidedBy {
  /**
   * `user` only if the user answered a question or attached the file. If nobody answered, it is
   * whoever asked. Read an unknown value as `rule`.
   */
  kind: "mode" | "rule" | "hook" | "user" | "sandbox";
  /**
   * The mode, the rule's text, or the hook's name as in `hookRun.hook`. Several are joined by
   * commas. A built-in rule, such as that for protected files, has no name.
   */
  name?: string;
}
/**
 * A file that a call changed.
 */
export interface ChangedFile {
  uri: string;
  kind: "created" | "modified" | "deleted";
  /**
   * True if a rule or guard objected, and the file is again as it was before the call.
   */
  isPutBack?: boolean;
  /**
   * True if a hook that ran after the call made this change. Its file may be listed twice.
   */
  isByHook?: boolean;
  /**
   * A unified diff. A file tool's own edit has its diff in the result instead. All the diffs of
   * a call have about 40,000 characters at most.
   */
  diff?: string;
  /**
   * A few words on what no diff shows, such as a new mode or that the file is binary.
   */
  note?: string;
}
/**
 * A hook that has a `statusMessage` has started. Show that until its `hookRun`.
 */
export interface HookStarted {
  /**
   * The hook's name. If its entry gives none, the base name of its command's first word.
   */
  hook: string;
  /**
   * What to show in place of `hook`: the given name, or else its script's name or a short form
   * of its command. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Stays the same while the hook's file, event, matcher and command do.
   */
  hookId: string;
  /**
   * The hook's event, spelled as in its settings.
   */
  event: string;
  /**
   * The tool call that the hook ran for, if any.
   */
  callId?: string;
  type: "hookStarted";
  message: string;
}
/**
 * One run of a hook, even if it could not start.
 */
export interface HookRun {
  /**
   * The hook's name. If its entry gives none, the base name of its command's first word.
   */
  hook: string;
  /**
   * What to show in place of `hook`: the given name, or else its script's name or a short form
   * of its command. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Stays the same while the hook's file, event, matcher and command do.
   */
  hookId: string;
  /**
   * The hook's event, spelled as in its settings.
   */
  event: string;
  /**
   * The tool call that the hook ran for, if any.
   */
  callId?: string;
  type: "hookRun";
  /**
   * The path of the hook's settings file.
   */
  source: string;
  /**
   * Read an unknown value as `ok`.
   */
  outcome: "ok" | "allow" | "ask" | "deny" | "failed";
  durationMs: number;
  /**
   * The file that its call reads or changes.
   */
  uri?: string;
  /**
   * The hook's diagnostics. The server also sends them by `textDocument/publishDiagnostics`.
   */
  diagnostics?: HookDiagnostic[];
}
/**
 * A hook's diagnostic for one line of a file.
 */
export interface HookDiagnostic {
  uri: string;
  /**
   * Counted from 1.
   */
  line: number;
  message: string;
  severity: "info" | "warning" | "error";
}
/**
 * A hook blocked a prompt, a call or a result, or ended the turn.
 */
export interface HookBlocked {
  /**
   * The hook's name. If its entry gives none, the base name of its command's first word.
   */
  hook: string;
  /**
   * What to show in place of `hook`: the given name, or else its script's name or a short form
   * of its command. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Stays the same while the hook's file, event, matcher and command do.
   */
  hookId: string;
  /**
   * The hook's event, spelled as in its settings.
   */
  event: string;
  /**
   * The tool call that the hook ran for, if any.
   */
  callId?: string;
  type: "hookBlocked";
  reason: string;
}
/**
 * A hook gave the model text.
 */
export interface ContextInjected {
  /**
   * The hook's name. If its entry gives none, the base name of its command's first word.
   */
  hook: string;
  /**
   * What to show in place of `hook`: the given name, or else its script's name or a short form
   * of its command. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Stays the same while the hook's file, event, matcher and command do.
   */
  hookId: string;
  /**
   * The hook's event, spelled as in its settings.
   */
  event: string;
  /**
   * The tool call that the hook ran for, if any.
   */
  callId?: string;
  type: "contextInjected";
  text: string;
}
/**
 * A hook changed a call's arguments, a call's result, or the request to the model.
 */
export interface HookRewrote {
  /**
   * The hook's name. If its entry gives none, the base name of its command's first word.
   */
  hook: string;
  /**
   * What to show in place of `hook`: the given name, or else its script's name or a short form
   * of its command. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Stays the same while the hook's file, event, matcher and command do.
   */
  hookId: string;
  /**
   * The hook's event, spelled as in its settings.
   */
  event: string;
  /**
   * The tool call that the hook ran for, if any.
   */
  callId?: string;
  type: "hookRewrote";
  /**
   * What changed, as a phrase that follows the hook's name.
   */
  summary: string;
}
/**
 * A stop hook sent the model back to work.
 */
export interface StopContinued {
  /**
   * The hook's name. If its entry gives none, the base name of its command's first word.
   */
  hook: string;
  /**
   * What to show in place of `hook`: the given name, or else its script's name or a short form
   * of its command. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Stays the same while the hook's file, event, matcher and command do.
   */
  hookId: string;
  /**
   * The hook's event, spelled as in its settings.
   */
  event: string;
  /**
   * The tool call that the hook ran for, if any.
   */
  callId?: string;
  type: "stopContinued";
  reason: string;
  /**
   * How often this has happened in the turn, counted from 1.
   */
  count: number;
  limit: number;
}
/**
 * What the hooks of one event want the user to know. The model does not see it.
 */
export interface HookMessage {
  type: "hookMessage";
  event: string;
  /**
   * The hook's message. If several ran, a line `[name] message` for each, in settings order.
   */
  message: string;
  /**
   * Read an unknown value as `info`.
   */
  severity: "info" | "warning" | "error";
  /**
   * All the hooks that ran.
   */
  hooks: HookSays[];
  callId?: string;
}
/**
 * One hook's decision, with its message and reason.
 */
export interface HookSays {
  hookId: string;
  name: string;
  /**
   * What to show in place of `name`. It is absent in a chat that version 0.1.0 stored.
   */
  displayName?: string;
  /**
   * Read an unknown value as `none`.
   */
  decision: "none" | "allow" | "ask" | "deny";
  message: string;
  reason: string;
}
/**
 * A reply was cut at the output limit, and the model was asked to go on.
 */
export interface LengthContinued {
  type: "lengthContinued";
  count: number;
}
/**
 * The user was asked, by `agent/approve`.
 */
export interface QuestionAsked {
  /**
   * Also the JSON-RPC id of the `agent/approve` request.
   */
  questionId: string;
  /**
   * Who asks: the mode or a rule, a hook, a guard that failed, settings that need a review,
   * a finished plan, the choice of a model, objections to what a command has changed, or the agent
   * itself, by `ask_user`. Read an unknown value as `tool`.
   */
  kind: "tool" | "hook" | "hookFailure" | "trust" | "plan" | "model" | "changes" | "agent";
  /**
   * One line. It names the hook, if a hook asks.
   */
  title: string;
  /**
   * Plain text, perhaps of several lines: the merged hook messages and each reason to ask.
   */
  message: string;
  /**
   * The first is always `deny`. `allow` is always there, except in a `changes` question about
   * files that the administrator's settings all deny.
   */
  options: Option[];
  callId?: string;
  /**
   * The exact command that would run, the address that would be fetched, or an MCP call.
   */
  command?: string;
  /**
   * The exact change, as a unified diff. It can cover several files.
   */
  diff?: string;
  change?: ProposedChange;
  hooks?: HookSays[];
  type: "questionAsked";
}
/**
 * One possible answer.
 */
export interface Option {
  /**
   * `deny`, `allow` (this once), or a wider yes. `allowSession` and `allowAlways` add a rule for
   * this exact call, for the chat or for good. `allowSimilar` and `allowSimilarAlways` add one for
   * the start of the command. `allowEdits` changes the mode to `edit`, if it is still `ask`.
   * `useSandbox` changes it to `sandbox`, and this command is then confined too. Other
   * ids belong to one question, such as `goOnWithout`, which declines trust although guards are
   * lost. In a `changes` question, `allow` keeps the changes, `allowSession` and `allowAlways` also
   * keep this command's later ones, `putBack` reverts the files that were objected to, and
   * `putBackAll` also those that the guards did not get to. There, `deny` ends the turn. In an
   * `agent` question, `choice1` and so on are the model's options, `allow` answers with the note
   * alone, and `deny` skips. There, `allow` without a note gives the model no answer.
   * In a `hook` question, `choice1` and so on are the hook's own. The hook has then not offered
   * `allow`, so do not highlight that.
   */
  id: string;
  label: string;
}
/**
 * The same as `diff`. Only in `agent/approve`: the event leaves it out.
 */
export interface ProposedChange {
  uri: string;
  /**
   * Absent for a new file.
   */
  oldText?: string;
  newText: string;
}
/**
 * A question is closed. One that was dismissed or withdrawn counts as `deny`.
 */
export interface QuestionAnswered {
  optionId: string;
  /**
   * The user's words for the model: with `deny` for a call, and with any option for a plan,
   * for changes or for the agent's own question.
   */
  note?: string;
  type: "questionAnswered";
  questionId: string;
  /**
   * True if nobody chose an option, so that the `deny` is nobody's choice. Show it as not
   * answered.
   */
  isUnanswered?: boolean;
  /**
   * True if the turn ended while it was open, or it was no longer needed. Show it as not answered
   * too, since a chat that version 0.1.0 stored has no `isUnanswered`.
   */
  isWithdrawn?: boolean;
}
/**
 * The session is now in this mode, by `agent/setMode` or by an answer to a question. It is also
 * sent when a turn begins in another mode than the client last chose or was told, as after
 * another process or the settings changed it.
 */
export interface ModeChanged {
  type: "modeChanged";
  mode: "plan" | "ask" | "edit" | "sandbox" | "auto";
}
/**
 * A message from the agent itself: a retry, a failed hook, a withheld file, a bad setting.
 */
export interface Notice {
  type: "notice";
  /**
   * Read an unknown value as `info`.
   */
  severity: "info" | "warning" | "error";
  message: string;
}
/**
 * The net difference that a turn made, sent just before its `turnEnded` if it wrote a file. It
 * leaves out what was changed back, and what Git changed by moving between commits.
 */
export interface FilesChanged {
  type: "filesChanged";
  /**
   * The first 1,000 files.
   */
  files: NetChange[];
  /**
   * How many more there are.
   */
  omitted?: number;
}
/**
 * How a whole turn changed one file.
 */
export interface NetChange {
  uri: string;
  kind: "created" | "modified" | "deleted";
  /**
   * The number of lines. Both counts are 0 for a file that has no diff.
   */
  added: number;
  removed: number;
}
/**
 * The user kept or reverted a turn's changes to files. This event is sent outside a turn.
 */
export interface FilesReviewed {
  type: "filesReviewed";
  ofTurnId: string;
  uris: string[];
  verdict: "kept" | "reverted";
}
/**
 * A turn and all later ones were removed from the chat. This event is sent outside a turn.
 */
export interface Undone {
  type: "undone";
  fromTurnId: string;
  /**
   * True if the undo can be taken back. It is absent in a chat that version 0.1.0 stored.
   */
  canRedo?: boolean;
}
/**
 * The tokens and the cost of one model call.
 */
export interface Usage {
  type: "usage";
  /**
   * `PROVIDER/NAME`. It is absent only in a chat that version 0.1.0 stored.
   */
  model?: string;
  /**
   * In US dollars. It is absent if the price is unknown.
   */
  costUsd?: number;
  inputTokens: number;
  /**
   * Includes the tokens of thinking.
   */
  outputTokens: number;
  /**
   * The part of `inputTokens` that the provider had cached.
   */
  cachedTokens: number;
  /**
   * The size of the model's context window. Absent on a side call, such as a summary.
   */
  contextTokens?: number;
  isContinuation: boolean;
}
/**
 * The last event of a turn. There is exactly one.
 */
export interface TurnEnded {
  type: "turnEnded";
  /**
   * Read an unknown value as `error`.
   */
  reason: "done" | "blocked" | "cancelled" | "stopLimit" | "lengthLimit" | "stepLimit" | "costLimit" | "error";
  message?: string;
  /**
   * True if the prompt never reached a model, and no later request will hold it: it was stopped
   * while it waited, a hook blocked it, the provider refused it, or the turn failed first. It can be
   * sent again.
   */
  isUnsent?: boolean;
}
/**
 * Starts a turn. On a busy session, the turn is queued.
 */
export interface PromptParams {
  content: (TextBlock | FileBlock | ImageBlock | ProblemsBlock)[];
  /**
   * Without it, a new session starts. A stored session is resumed.
   */
  sessionId?: string;
  /**
   * `PROVIDER/NAME`. It stays with this session.
   */
  model?: string;
  /**
   * How hard the model thinks. It stays with this session, until `default` leaves it to the
   * settings again.
   */
  effort?: "low" | "medium" | "high" | "max" | "default";
  /**
   * It stays with this session. An unknown value is an error.
   */
  mode?: "plan" | "ask" | "edit" | "sandbox" | "auto";
  /**
   * On a busy session: the running turn takes this prompt up at its next step, and this prompt's
   * own turn ends there. If that turn ends first, it is queued as any other.
   */
  steer?: boolean;
}
/**
 * Sent as soon as the prompt is accepted, before the turn's first event.
 */
export interface PromptResult {
  sessionId: string;
  turnId: string;
}
/**
 * Ends turns as `cancelled`. Their open questions are withdrawn with `$/cancelRequest`.
 */
export interface CancelParams {
  sessionId: string;
  /**
   * Without it, the running turn and all queued ones end.
   */
  turnId?: string;
}
/**
 * No fields.
 */
export interface Empty {}
/**
 * Changes a session's mode, and sends `modeChanged`. It holds from the next tool call, also in
 * a running turn and for queued prompts. A queued prompt keeps a stricter mode if it was sent with
 * another mode than the running turn's. A call that is waiting for an answer still waits.
 */
export interface SetModeParams {
  sessionId: string;
  mode: "plan" | "ask" | "edit" | "sandbox" | "auto";
}
/**
 * Lists this project's sessions, the last used first.
 */
export interface ListSessionsParams {
  /**
   * The `nextCursor` of the page before.
   */
  cursor?: string;
}
/**
 * One page of at most 100 sessions.
 */
export interface ListSessionsResult {
  sessions: SessionSummary[];
  nextCursor?: string;
}
/**
 * A stored session.
 */
export interface SessionSummary {
  sessionId: string;
  title: string;
  /**
   * ISO 8601, in UTC.
   */
  updatedAt: string;
}
/**
 * Names a session.
 */
export interface SessionParams {
  sessionId: string;
}
/**
 * What a client needs to draw the chat again. A message's deltas are joined.
 */
export interface LoadSessionResult {
  /**
   * The session's events, each as in `agent/event`.
   */
  events: {
    [k: string]: unknown;
  }[];
  /**
   * The session's model, if a prompt has chosen one.
   */
  model?: string;
  /**
   * The session's effort, if a prompt has chosen one.
   */
  effort?: "low" | "medium" | "high" | "max";
  /**
   * The session's mode, if one has been chosen.
   */
  mode?: "plan" | "ask" | "edit" | "sandbox" | "auto";
}
/**
 * Puts the chat, and the files that the agent changed, back to before a turn.
 */
export interface UndoParams {
  sessionId: string;
  turnId: string;
}
/**
 * The files that were put back, and those that were not.
 */
export interface UndoResult {
  /**
   * The absolute paths of the files that were put back.
   */
  restored: string[];
  /**
   * The files that are left as they are, as when someone else has changed the same lines since. A
   * `notice` gives the reasons. A file that is put back only in part is in both lists.
   */
  conflicts: string[];
}
/**
 * The models of each provider that is set up. The one in the settings comes first.
 */
export interface ListModelsResult {
  models: ModelSummary[];
  /**
   * Why a provider's models are missing.
   */
  problems: string[];
}
/**
 * A model that the user can choose.
 */
export interface ModelSummary {
  /**
   * `PROVIDER/NAME`, as `agent/prompt` takes it.
   */
  id: string;
}
/**
 * The slash commands, for completion.
 */
export interface ListCommandsResult {
  commands: CommandSummary[];
}
/**
 * A slash command: a name that a prompt can start with, after a slash.
 */
export interface CommandSummary {
  name: string;
  description: string;
  /**
   * Read an unknown value as `command`.
   */
  kind: "builtIn" | "command" | "skill";
  argumentHint?: string;
}
/**
 * Asks the user. Nothing that depends on the answer runs before it comes.
 */
export interface ApproveParams {
  /**
   * Also the JSON-RPC id of the `agent/approve` request.
   */
  questionId: string;
  /**
   * Who asks: the mode or a rule, a hook, a guard that failed, settings that need a review,
   * a finished plan, the choice of a model, objections to what a command has changed, or the agent
   * itself, by `ask_user`. Read an unknown value as `tool`.
   */
  kind: "tool" | "hook" | "hookFailure" | "trust" | "plan" | "model" | "changes" | "agent";
  /**
   * One line. It names the hook, if a hook asks.
   */
  title: string;
  /**
   * Plain text, perhaps of several lines: the merged hook messages and each reason to ask.
   */
  message: string;
  /**
   * The first is always `deny`. `allow` is always there, except in a `changes` question about
   * files that the administrator's settings all deny.
   */
  options: Option[];
  callId?: string;
  /**
   * The exact command that would run, the address that would be fetched, or an MCP call.
   */
  command?: string;
  /**
   * The exact change, as a unified diff. It can cover several files.
   */
  diff?: string;
  change?: ProposedChange1;
  hooks?: HookSays[];
  sessionId: string;
}
/**
 * The same as `diff`. Only in `agent/approve`: the event leaves it out.
 */
export interface ProposedChange1 {
  uri: string;
  /**
   * Absent for a new file.
   */
  oldText?: string;
  newText: string;
}
/**
 * The user's choice. Null, an error or an unknown id means `deny`.
 */
export interface Answer {
  optionId: string;
  /**
   * The user's words for the model: with `deny` for a call, and with any option for a plan,
   * for changes or for the agent's own question.
   */
  note?: string;
}
/**
 * Fails as a prompt with this model would, if the name is wrong or is not allowed.
 */
export interface CheckModelParams {
  model: string;
}
/**
 * Hands over a key from the editor's secret store. It is kept in memory only.
 */
export interface SetKeyParams {
  provider: "gemini" | "anthropic" | "openai";
  /**
   * Without it, the key in the server's environment applies again.
   */
  key?: string;
}
/**
 * Names the chat that the user sees, so that trust given only for that chat counts.
 */
export interface OnScreen {
  sessionId?: string;
}
/**
 * What a new session would use, if the user trusts the project when asked.
 */
export interface Status {
  /**
   * Absent if there is none, or if there are several and the first prompt will ask.
   */
  model?: string;
  /**
   * That of the settings. Absent if they leave it to the provider.
   */
  effort?: "low" | "medium" | "high" | "max";
  isScripted: boolean;
  /**
   * True if a prompt would fail for want of a key or a running Ollama.
   */
  needsKey: boolean;
  /**
   * That of the named session's running turn, or else of its next one.
   */
  mode: "plan" | "ask" | "edit" | "sandbox" | "auto";
  /**
   * The modes that may be chosen. Absent if all of them may.
   */
  modes?: ("plan" | "ask" | "edit" | "sandbox" | "auto")[];
  /**
   * `trusted` also if the project has nothing that needs it, or the chat on screen trusts it.
   */
  trust: "trusted" | "declined" | "undecided";
  /**
   * That of the named session.
   */
  title?: string;
  /**
   * True if `secrets.mask` is on.
   */
  isMasking?: boolean;
}
/**
 * Checks the project's set-up.
 */
export interface DoctorParams {
  /**
   * True to have the model make one small tool call too, as `agent-ls doctor --live` does.
   */
  isLive?: boolean;
  /**
   * The model to check, in place of the one in the settings.
   */
  model?: string;
}
/**
 * The checks that `agent-ls doctor` prints.
 */
export interface DoctorResult {
  checks: Check[];
}
/**
 * One finding of `agent-ls doctor`.
 */
export interface Check {
  topic: string;
  status: "ok" | "warning" | "error";
  message: string;
}
/**
 * Gives a session another title.
 */
export interface RenameSessionParams {
  sessionId: string;
  title: string;
}
/**
 * Text to show.
 */
export interface Document {
  /**
   * Absent for a file that did not exist.
   */
  text?: string;
}
/**
 * Finds the workspace's files and folders by a fuzzy name.
 */
export interface FindFilesParams {
  query: string;
}
/**
 * At most 30 matches, the best first.
 */
export interface FindFilesResult {
  files: FoundFile[];
}
/**
 * A matching file or folder that no ignore file or rule hides.
 */
export interface FoundFile {
  uri: string;
  /**
   * Relative to the project.
   */
  label: string;
  isFolder: boolean;
}
/**
 * Asks which of these names, as a reply writes them, stand for files of the workspace.
 */
export interface ResolveFilesParams {
  /**
   * Each is a path, or the end of one, without a line number.
   *
   * @maxItems 500
   */
  names: string[];
}
/**
 * The names that stand for a file. The others are left out.
 */
export interface ResolveFilesResult {
  files: ResolvedFile[];
}
/**
 * A name that stands for one file, or for several whose paths end in it.
 */
export interface ResolvedFile {
  name: string;
  /**
   * At most 30.
   */
  uris: string[];
}
/**
 * Asks whether a file should go with a prompt only by the user's choice.
 */
export interface IsIgnoredParams {
  uri: string;
}
/**
 * Whether an ignore file or a `Read` rule covers the file.
 */
export interface IsIgnoredResult {
  isIgnored: boolean;
}
/**
 * Finds the sessions that have every word of the query, in any order, in title or text.
 */
export interface SearchSessionsParams {
  query: string;
}
/**
 * At most 100 sessions. Those whose titles match come first, and then the last used.
 */
export interface SearchSessionsResult {
  sessions: FoundSession[];
}
/**
 * A session that matches a search.
 */
export interface FoundSession {
  sessionId: string;
  title: string;
  /**
   * ISO 8601, in UTC.
   */
  updatedAt: string;
  /**
   * One line of its text around a word of the query, unless the title has all the words.
   */
  excerpt?: string;
}
/**
 * Names a file that a turn changed.
 */
export interface ChangedFileParams {
  sessionId: string;
  turnId: string;
  uri: string;
}
/**
 * Marks a turn's changes to these files as kept, and sends `filesReviewed`.
 */
export interface KeepFilesParams {
  sessionId: string;
  turnId: string;
  uris: string[];
}
/**
 * What an undo, redo or revert did to the files, or would do.
 */
export interface RestoreReport {
  /**
   * The absolute paths of the files that are rewritten, brought back or removed.
   */
  restored: string[];
  skipped: SkippedFile[];
  /**
   * Sentences on anything else that stays, such as Git's commits.
   */
  notes: string[];
}
/**
 * A file that is left as it is.
 */
export interface SkippedFile {
  path: string;
  /**
   * A phrase, such as "it has unsaved changes".
   */
  reason: string;
}
/**
 * The background commands of all chats that run now. They start and end with a `toolResult` or
 * a `notice`, so a client asks again after those.
 */
export interface ListJobsResult {
  jobs: JobSummary[];
}
/**
 * A background command that is running.
 */
export interface JobSummary {
  sessionId: string;
  /**
   * Its number in its session.
   */
  id: string;
  /**
   * On one line, and cut if it is long.
   */
  command: string;
}
/**
 * Ends a background command and its children, unless it has ended. The model is told.
 */
export interface StopJobParams {
  sessionId: string;
  id: string;
}
/**
 * Saves a buffer, for a client that announced `agentLs.save`. A failure is an error.
 */
export interface SaveParams {
  uri: string;
}
/**
 * Asks a client that announced `agentLs.diagnostics` for the problems that it knows of.
 */
export interface DiagnosticsParams {
  /**
   * The file to report on. The client opens it unseen if need be, and waits briefly for its
   * language server. Without it, the client returns all the diagnostics that it has.
   */
  uri?: string;
  /**
   * True if the file has just changed, so the client waits about a second for fresh ones.
   */
  isAfterEdit?: boolean;
}
/**
 * At most 1,000 diagnostics, errors first.
 */
export interface DiagnosticsResult {
  diagnostics: Problem[];
  /**
   * True if nothing checks the file, so that an empty list says nothing about it.
   */
  isUnchecked?: boolean;
}
/**
 * One of the editor's diagnostics. Hints are left out.
 */
export interface Problem {
  uri: string;
  /**
   * Counted from 1.
   */
  line: number;
  severity: "info" | "warning" | "error";
  message: string;
}
/**
 * The active file and its selection, from a client that announced `agentLs.activeFile`.
 */
export interface ActiveFile {
  /**
   * Absent if no file is active.
   */
  uri?: string;
  selection?: Range;
  selectedText?: string;
}
/**
 * All hooks, in the order of the settings.
 */
export interface ListHooksResult {
  hooks: HookSummary[];
  unloaded: UnloadedHooks[];
  vanished: VanishedGuard[];
}
/**
 * A hook in some settings file.
 */
export interface HookSummary {
  hookId: string;
  name: string;
  displayName: string;
  event: string;
  matcher: string;
  /**
   * Its command, address or prompt.
   */
  action: string;
  /**
   * The path of its settings file.
   */
  source: string;
  /**
   * Where it is in that file, from 1.
   */
  line: number;
  scope: "user" | "project" | "local" | "system";
  dialect: string;
  trust: "trusted" | "declined" | "undecided";
  state: "on" | "off" | "invalid" | "neverFired";
  /**
   * A `switch` holds in this project, and the user's `disabledHooks` in all.
   */
  offBy?: "switch" | "disabledHooks" | "otherSetting";
  /**
   * Why it cannot run.
   */
  problem?: string;
  /**
   * It could run, but its matcher or its `if` fits nothing.
   */
  matchesNothing: boolean;
  findings: HookFinding[];
  /**
   * Its deny holds back a prompt, a call or a result.
   */
  isGuard: boolean;
  canTryOnPastCalls: boolean;
  /**
   * How often it has run in this project, over all chats.
   */
  runCount: number;
  failureCount: number;
  lastOutcome?: "ok" | "allow" | "ask" | "deny" | "failed";
  lastDurationMs?: number;
}
/**
 * What the checker finds wrong, at a line that counts from 1.
 */
export interface HookFinding {
  severity: "error" | "warning";
  message: string;
  line: number;
}
/**
 * Hooks that are not listed, because their event is unknown or their file is broken.
 */
export interface UnloadedHooks {
  /**
   * Their names if those are known, and else their file's.
   */
  title: string;
  source: string;
  finding: HookFinding;
  mayBeGuards: boolean;
}
/**
 * A guard of the project's last turn that the settings no longer have.
 */
export interface VanishedGuard {
  displayName: string;
  event: string;
  source: string;
}
/**
 * Turns a hook on or off in this project. A failure is an error that says why.
 */
export interface SwitchHookParams {
  hookId: string;
  isOn: boolean;
}
/**
 * The recipes that the "New hook" command offers.
 */
export interface ListRecipesResult {
  recipes: RecipeSummary[];
}
/**
 * A hook to start from.
 */
export interface RecipeSummary {
  id: string;
  title: string;
  event: string;
}
/**
 * Writes a recipe's script, and adds its entry to the settings.
 */
export interface AddHookParams {
  recipeId: string;
  scope: "user" | "project";
}
/**
 * The new script, for the client to open.
 */
export interface AddHookResult {
  uri: string;
}
/**
 * Asks which rules and guards can be made for one of a chat's tool calls.
 */
export interface ListOffersParams {
  sessionId: string;
  callId: string;
}
/**
 * What can be made, and where. The first offer never allows anything.
 */
export interface ListOffersResult {
  /**
   * The call's.
   */
  title: string;
  /**
   * Why a kind of rule is not offered.
   */
  note?: string;
  offers: CallOffer[];
  scopes: ScopeOffer[];
}
/**
 * A rule that matches the call, or a guard that blocks it.
 */
export interface CallOffer {
  id: string;
  kind: "deny" | "ask" | "guard" | "allow";
  label: string;
  /**
   * A phrase, such as "with any arguments".
   */
  covers: string;
  /**
   * What would win over it.
   */
  warning?: string;
}
/**
 * A settings file to add it to.
 */
export interface ScopeOffer {
  scope: "project" | "local" | "user";
  label: string;
  description: string;
}
/**
 * Writes the rule or the guard, unless it is there already.
 */
export interface TakeOfferParams {
  sessionId: string;
  callId: string;
  offerId: string;
  scope: "project" | "local" | "user";
}
/**
 * Where the rule or the guard's script is, for the client to open.
 */
export interface TakeOfferResult {
  uri: string;
  /**
   * Counted from 1.
   */
  line: number;
  message: string;
  /**
   * The message says why it does not hold for this call, or not yet.
   */
  isWarning: boolean;
  /**
   * The guard's.
   */
  hookId?: string;
}
/**
 * Replaces the page, for a client that announced `agentLs._hookPage`.
 */
export interface HookPage {
  title: string;
  lines: string[];
  buttons: PageButton[];
  sections: PageSection[];
  progress?: PageProgress;
  /**
   * True if the user did nothing to ask for it, so it is not brought to the front.
   */
  isUpdate?: boolean;
}
/**
 * Something that the user can do from the page.
 */
export interface PageButton {
  id: string;
  label: string;
  /**
   * The words that lead into the label. Buttons that have the same ones form a row.
   */
  group?: string;
}
/**
 * One run, case or call. All of its strings are plain text.
 */
export interface PageSection {
  title: string;
  tone: "good" | "warning" | "bad";
  aside: string;
  lines: string[];
  buttons: PageButton[];
  texts: PageText[];
  isOpen: boolean;
}
/**
 * A text to show as it is, such as a hook's stdout.
 */
export interface PageText {
  name: string;
  text: string;
}
/**
 * How far the runs have got.
 */
export interface PageProgress {
  done: number;
  total: number;
}
/**
 * Does what a button of the current page says. Any new page comes by `agent/_hookPage`.
 */
export interface PressButtonParams {
  id: string;
}
/**
 * A file for the client to open beside the page, if there is one.
 */
export interface PressButtonResult {
  uri?: string;
  /**
   * Counted from 1.
   */
  line?: number;
}
/**
 * Shows the page of one run, which an event names by `_runId`.
 */
export interface ShowHookRunParams {
  hookId: string;
  /**
   * Without it, or if that run is no longer kept, the page lists the hook's runs.
   */
  runId?: string;
}
/**
 * Asks a client that announced `agentLs._inputs` for the value of an `${input:ID}`.
 */
export interface InputParams {
  server: string;
  description: string;
  isPassword: boolean;
  default?: string;
  /**
   * If present, the value is one of these.
   */
  options?: InputOption[];
}
/**
 * One value to choose.
 */
export interface InputOption {
  label: string;
  value: string;
}
/**
 * The user's value. It must not be logged.
 */
export interface InputResult {
  /**
   * Absent if the user gave none.
   */
  value?: string;
}
/**
 * The trusted servers that the user can log in to.
 */
export interface ListLoginsResult {
  servers: McpServerSummary[];
}
/**
 * A server that has inputs, or that may use OAuth.
 */
export interface McpServerSummary {
  name: string;
  /**
   * The path of its settings file.
   */
  source: string;
}
/**
 * Names the server to log in to or out of. A failure is an error that says why.
 */
export interface LoginParams {
  name: string;
}
/**
 * What was done, in a sentence.
 */
export interface LoginResult {
  message: string;
}
/**
 * Asks a client that announced `agentLs._language`. An error's message is for the model.
 */
export interface LanguageParams {
  action: "definition" | "references" | "hover" | "outline" | "symbols" | "rename";
  /**
   * The file in question. The client opens it unseen, and waits for its language server.
   */
  uri?: string;
  /**
   * The symbol's line, counted from 0.
   */
  line?: number;
  /**
   * That line's text before the symbol. Each language server counts columns in its own way.
   */
  before?: string;
  /**
   * The query for `symbols`, or the new name for `rename`.
   */
  text?: string;
  touched: TouchedFile[];
  /**
   * More files to open unseen, since a language server may know only those that are open.
   */
  related: string[];
}
/**
 * A file that has changed on disk, which the language servers may not have noticed.
 */
export interface TouchedFile {
  uri: string;
  isDeleted?: boolean;
}
/**
 * The language servers' answer, in the fields that the action has. Nothing is applied.
 */
export interface LanguageResult {
  locations?: Location[];
  symbols?: Symbol[];
  text?: string;
  files?: FileEdits[];
  moves?: FileMove[];
  /**
   * The unit of the edits' columns. Without it, UTF-16.
   */
  encoding?: "utf-8" | "utf-16" | "utf-32";
}
/**
 * A symbol's name in a file.
 */
export interface Location {
  uri: string;
  /**
   * Counted from 0.
   */
  line: number;
  /**
   * In any unit, so it is only near the name.
   */
  character: number;
  /**
   * Where the symbol's whole declaration ends, if that is known.
   */
  lastLine?: number;
}
/**
 * A declaration.
 */
export interface Symbol {
  uri: string;
  /**
   * Counted from 0.
   */
  line: number;
  /**
   * In any unit, so it is only near the name.
   */
  character: number;
  /**
   * Where the symbol's whole declaration ends, if that is known.
   */
  lastLine?: number;
  name: string;
  /**
   * LSP's `SymbolKind`.
   */
  kind: number;
  /**
   * The names of the symbols around it, the outermost first.
   */
  parents: string[];
  detail?: string;
}
/**
 * Edits whose ranges are all about the file as it is now.
 */
export interface FileEdits {
  uri: string;
  edits: TextEdit[];
}
/**
 * New text for a range.
 */
export interface TextEdit {
  range: Range;
  newText: string;
}
/**
 * A file that a rename would also move.
 */
export interface FileMove {
  oldUri: string;
  newUri: string;
}
/**
 * What an event may have for our own clients, beside its public fields.
 */
export interface PrivateEventFields {
  _summary?: Summary;
  /**
   * On `toolResult`, `turnEnded` and `questionAsked`: the output or message only repeats an
   * earlier event, such as a `hookBlocked`.
   */
  _isRepeat?: boolean;
  /**
   * On `toolResult` and `turnEnded`: the output or message with hooks' display names in place of
   * their names, if that differs.
   */
  _shownText?: string;
  /**
   * On `toolOutput`: what the command keeps redrawing below its text, such as a progress bar. It
   * holds until the call's next `toolOutput`.
   */
  _frame?: string;
  _remedy?: Remedy;
  /**
   * On `turnEnded`: the prompt was not sent, because a required attachment could not be read.
   */
  _lacksAttachment?: boolean;
  /**
   * On `notice`: a later notice with the same id takes this one's place, as each retry's does.
   */
  _noticeId?: string;
  /**
   * On `notice`: it answers a built-in command such as /context, so it is shown whole.
   */
  _isAnswer?: boolean;
  /**
   * On `notice`: how many values the chat has masked so far. A client may show that as a mark, in
   * place of the notice.
   */
  _maskedCount?: number;
  /**
   * On a hook's events, and on the `notice` of its failure: the run that they come from.
   */
  _runId?: string;
  /**
   * On that `notice`: the hook.
   */
  _hookId?: string;
  /**
   * On `hookBlocked`: the hook gave no verdict, and blocked because of this, such as "its script
   * is missing".
   */
  _failure?: string;
  /**
   * On `usage`: how long the model's provider took for this request.
   */
  _durationMs?: number;
  _chatCost?: ChatCost;
  _costSummary?: CostSummary;
}
/**
 * For a client that announced `agentLs.summaries`, if the event can be put in a sentence.
 */
export interface Summary {
  severity: "info" | "warning" | "error";
  text: string;
}
/**
 * On `turnEnded`, if a button can help.
 */
export interface Remedy {
  /**
   * `retry`: the same request may work now, or once the user has done what the message says.
   * `continue`: the turn was cut short, and a prompt to go on takes it up.
   */
  action: "retry" | "continue" | "compact" | "setKey" | "chooseModel";
  /**
   * With `setKey`: whose key is missing or was refused.
   */
  provider?: "gemini" | "anthropic" | "openai";
}
/**
 * On `usage`: the chat's cost with this call. The result of `agent/loadSession` has it too, if
 * there has been a call.
 */
export interface ChatCost {
  /**
   * The sum over the calls whose price is known.
   */
  usd: number;
  /**
   * How many calls that sum leaves out.
   */
  unpricedCalls: number;
}
/**
 * Beside `_chatCost`, for a client that announced `agentLs.summaries`, unless the chat has
 * cost nothing.
 */
export interface CostSummary {
  /**
   * Such as `$0.12`, `at least $0.12` or `unknown`.
   */
  amount: string;
  /**
   * A sentence, which also says how many calls have no known price.
   */
  text: string;
}
/**
 * What our own clients may add to a block of a prompt, so that it holds while it is queued.
 */
export interface PrivateBlockFields {
  /**
   * On `file`: the whole lines that `range` touches, as they were when the user selected them.
   */
  _selectedLines?: string;
  /**
   * On `problems`: the ones that the user chose, in place of all that the editor has.
   */
  _chosen?: Problem[];
}
