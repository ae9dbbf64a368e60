/** The chat as a pure function of its events. What an event does not touch keeps its identity. */

import type * as wire from "../../protocol";
import { type Delta, isSameMessage, joinDelta } from "../../shared/deltas";
import type { ChatEvent, Content } from "../../shared/messages";

export interface ToolItem {
  type: "tool";
  call: wire.ToolCalled;
  /** `interrupted`: the turn ended without a result, so nobody knows how far the call got. */
  status: wire.ToolFinished["status"] | "running" | "interrupted";
  output: string;
  /** What a running command keeps redrawing below its output, such as a progress bar. */
  frame?: string;
  /** The file that a file tool changed, and how. */
  uri?: string;
  diff?: string;
  /** The other files that it changed, and what hooks changed after it. */
  changes?: wire.ChangedFile[];
  omittedChanges?: number;
  /** Where a command ran, if the sandbox was on, and what that refused. */
  sandbox?: wire.ToolFinished["sandbox"];
  refusals?: string[];
  hookRuns: wire.HookRun[];
  /** The questions about it that are closed. An open one is an item of its own. */
  questions: QuestionItem[];
  /** A sub-agent's part of the chat. */
  children: Item[];
}

export interface QuestionItem {
  type: "question";
  question: wire.QuestionAsked;
  /** `withdrawn`: it was closed without an answer. */
  answer?: wire.Answer | "withdrawn";
}

/** An event that gets a row of its own. */
export type EventItem = Pick<ChatEvent, "_runId" | "_hookId" | "_failure"> &
  (
    | wire.HookBlocked
    | wire.ContextInjected
    | wire.StopContinued
    | wire.HookMessage
    | wire.HookRewrote
    | (wire.Notice & Pick<ChatEvent, "_noticeId" | "_isAnswer">)
    | wire.LengthContinued
    | Ending
  );

export type Ending = wire.TurnEnded & Pick<ChatEvent, "_remedy" | "time">;

/** A prompt that the turn took up while it ran. */
export interface SteerItem {
  type: "steer";
  content: Content;
  notAttached?: string[];
}

export type Item = Delta | ToolItem | QuestionItem | SteerItem | EventItem;

export interface Turn {
  /** Absent for events outside a turn. */
  turnId?: string;
  phase: "queued" | "running" | "ended";
  /** It waits for the running turn's next step, not for its end. */
  isSteering?: boolean;
  content: Content;
  /** A sentence for each `@name` that attached nothing. */
  notAttached?: string[];
  items: Item[];
  usage: (wire.Usage & Pick<ChatEvent, "parentCallId">)[];
  /** How many values the chat has masked, if that changed in this turn. */
  maskedCount?: number;
  /** Absent if it wrote no file, if the server died, or if version 0.1.0 stored it. */
  filesChanged?: wire.FilesChanged;
  /** By the file's URI. */
  reviews: Record<string, wire.FilesReviewed["verdict"]>;
  /** It stands where an undo that can be redone removed turns, and holds that undo's notice. */
  isUndo?: boolean;
}

const EMPTY_TURN: Turn = { phase: "ended", content: [], items: [], usage: [], reviews: {} };

/** Returns the turns after one more event. */
export function reduce(turns: Turn[], event: ChatEvent): Turn[] {
  if (event.type === "undone") {
    const from = turns.findIndex((turn) => turn.turnId === event.fromTurnId);
    const left = from < 0 ? turns : turns.slice(0, from);
    return event.canRedo ? [...left, { ...EMPTY_TURN, isUndo: true }] : left;
  }
  const turnId = event.type === "filesReviewed" ? event.ofTurnId : event.turnId;
  const index = turnId ? turns.findLastIndex((turn) => turn.turnId === turnId) : openUndoIn(turns);
  const turn = turns[index];
  if (turn) {
    const advanced = turns.with(index, reduceTurn(turn, event));
    const isDone = event.type === "turnEnded" && event.reason === "done";
    return isDone ? foldIntoSteeredTurn(advanced, index) : advanced;
  }
  const fresh = reduceTurn({ ...EMPTY_TURN, turnId }, event);
  return fresh.content.length > 0 || fresh.items.length > 0 ? [...turns, fresh] : turns;
}

/** Returns the index of an undo that still waits for its notice, or -1. */
function openUndoIn(turns: Turn[]): number {
  const last = turns.at(-1);
  return last?.isUndo && last.items.length === 0 ? turns.length - 1 : -1;
}

/**
 * Moves a steering prompt into the turn that took it up. A turn that is done while an earlier one
 * runs is such a prompt.
 */
function foldIntoSteeredTurn(turns: Turn[], index: number): Turn[] {
  const at = turns.findLastIndex((turn, position) => position < index && turn.phase === "running");
  const [steered, { content, notAttached, items }] = [turns[at], turns[index]!];
  if (!steered) return turns;
  const { maskedCount = steered.maskedCount } = turns[index]!;
  const steer: Item = { type: "steer", content, notAttached };
  return turns
    .with(at, { ...steered, maskedCount, items: [...steered.items, steer, ...items] })
    .toSpliced(index, 1);
}

/** Returns whether a question is open among these items, at any depth. */
export function awaitsAnswer(items: Item[]): boolean {
  return items.some((item) =>
    item.type === "tool" ? awaitsAnswer(item.children) : item.type === "question" && !item.answer,
  );
}

function reduceTurn(turn: Turn, event: ChatEvent): Turn {
  if (event._maskedCount !== undefined) return { ...turn, maskedCount: event._maskedCount };
  switch (event.type) {
    case "turnQueued": {
      const { content, notAttached, steer: isSteering } = event;
      return { ...turn, phase: "queued", content, notAttached, isSteering };
    }
    case "turnStarted": {
      const { content, notAttached = turn.notAttached } = event;
      return { ...turn, phase: "running", content, notAttached };
    }
    case "usage":
      return { ...turn, usage: [...turn.usage, event] };
    case "filesChanged":
      return { ...turn, filesChanged: event };
    case "filesReviewed": {
      const marks = Object.fromEntries(event.uris.map((uri) => [uri, event.verdict]));
      return { ...turn, reviews: { ...turn.reviews, ...marks } };
    }
    case "turnEnded": {
      const items = turn.items.map(closeUnfinished);
      const message = event._isRepeat ? undefined : (event._shownText ?? event.message);
      const ending = { ...event, message };
      return {
        ...turn,
        phase: "ended",
        items: event.reason === "done" ? items : [...items, ending],
      };
    }
    default:
      return {
        ...turn,
        items: updateEarlierItem(turn.items, event) ?? appendToParent(turn.items, event),
      };
  }
}

/** Applies an event that completes an earlier item, at any depth. Returns undefined for others. */
function updateEarlierItem(items: Item[], event: ChatEvent): Item[] | undefined {
  switch (event.type) {
    case "toolOutput":
      return updateTool(items, event.callId, (tool) => ({
        output: tool.output + event.text,
        frame: event._frame,
      }));
    case "toolResult":
      return updateTool(items, event.callId, (tool) => ({
        status: event.status,
        output: event._isRepeat ? "" : (event._shownText ?? event.output),
        frame: undefined,
        uri: event.uri,
        diff: event.diff,
        changes: event.changes?.filter(({ uri, isByHook }) => uri !== event.uri || isByHook),
        omittedChanges: event.omittedChanges,
        sandbox: event.sandbox,
        refusals: event.refusals,
        call: { ...tool.call, title: event.title ?? tool.call.title },
      }));
    case "hookRun":
      return updateTool(items, event.callId, (tool) => ({ hookRuns: [...tool.hookRuns, event] }));
    case "questionAnswered":
      return closeQuestion(items, event);
    case "notice": {
      const isEarlier = (item: Item) =>
        item.type === "notice" && item._noticeId === event._noticeId;
      if (!event._noticeId) return undefined;
      return replaceLast(items, (item) => (isEarlier(item) ? event : undefined));
    }
    default:
      return undefined;
  }
}

/** Moves a question into the row of its call, if it has one. */
function closeQuestion(items: Item[], answer: wire.QuestionAnswered): Item[] | undefined {
  const isAnswered = (item: Item): item is QuestionItem =>
    item.type === "question" && item.question.questionId === answer.questionId;
  const open = items.findLast(isAnswered);
  if (!open) {
    return replaceLast(items, (item) => {
      const children = item.type === "tool" && closeQuestion(item.children, answer);
      return children ? { ...item, children } : undefined;
    });
  }
  const isUnanswered = answer.isUnanswered || answer.isWithdrawn;
  const closed: QuestionItem = { ...open, answer: isUnanswered ? "withdrawn" : answer };
  const index = items.lastIndexOf(open);
  const fold = (tool: ToolItem) => ({ questions: [...tool.questions, closed] });
  return (
    updateTool(items.toSpliced(index, 1), open.question.callId, fold) ?? items.with(index, closed)
  );
}

/** Appends an event to its sub-agent's items, or else to the turn's. */
function appendToParent(items: Item[], event: ChatEvent): Item[] {
  const under = (tool: ToolItem) => ({ children: append(tool.children, event) });
  return updateTool(items, event.parentCallId, under) ?? append(items, event);
}

function append(items: Item[], event: ChatEvent): Item[] {
  switch (event.type) {
    case "text":
    case "thought":
      return extendMessage(items, event);
    case "toolCall":
      return [
        ...items,
        {
          type: "tool",
          call: event,
          status: "running",
          output: "",
          hookRuns: [],
          questions: [],
          children: [],
        },
      ];
    case "questionAsked":
      return [
        ...items,
        { type: "question", question: event._isRepeat ? { ...event, message: "" } : event },
      ];
    case "hookBlocked":
    case "contextInjected":
    case "stopContinued":
    case "hookMessage":
    case "hookRewrote":
    case "notice":
    case "lengthContinued":
      return [...items, event];
    default:
      return items;
  }
}

/** Adds a delta to its message. A message that is left with no text is removed. */
function extendMessage(items: Item[], delta: Delta): Item[] {
  const earlier = items.findLast((item) => isSameMessage(item, delta));
  const message = earlier ? joinDelta(earlier, delta) : delta;
  const kept = message.text ? [message] : [];
  return earlier ? items.toSpliced(items.lastIndexOf(earlier), 1, ...kept) : [...items, ...kept];
}

/** Closes whatever a server that died has left open. */
function closeUnfinished(item: Item): Item {
  if (item.type === "question" && !item.answer) return { ...item, answer: "withdrawn" };
  if (item.type !== "tool" || item.status !== "running") return item;
  return { ...item, status: "interrupted", children: item.children.map(closeUnfinished) };
}

function updateTool(
  items: Item[],
  callId: string | undefined,
  change: (tool: ToolItem) => Partial<ToolItem>,
): Item[] | undefined {
  if (callId === undefined) return undefined;
  return replaceLast(items, (item) =>
    item.type === "tool" && item.call.callId === callId ? { ...item, ...change(item) } : undefined,
  );
}

/** Replaces the latest item, at any depth, for which `change` returns one. */
function replaceLast(items: Item[], change: (item: Item) => Item | undefined): Item[] | undefined {
  for (let index = items.length - 1; index >= 0; index--) {
    const item = items[index]!;
    const changed = change(item);
    if (changed) return items.with(index, changed);
    if (item.type !== "tool") continue;
    const children = replaceLast(item.children, change);
    if (children) return items.with(index, { ...item, children });
  }
  return undefined;
}
