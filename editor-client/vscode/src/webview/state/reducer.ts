/** The chat as a pure function of its events. What an event does not touch keeps its identity. */

import type { ChatEvent, Content, FileReviewed } from "../../shared/messages";
import type * as wire from "../../protocol";

export interface MessageItem {
  type: "text" | "thought";
  messageId: string;
  text: string;
}

export interface ToolItem {
  type: "tool";
  call: wire.ToolCalled;
  /** `interrupted`: the turn ended without a result, so nobody knows how far the call got. */
  status: wire.ToolFinished["status"] | "running" | "interrupted";
  output: string;
  /** The file that it changed, and how. */
  uri?: string;
  diff?: string;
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

/** An event that is drawn as it is. */
export type NoteItem =
  | wire.HookBlocked
  | wire.ContextInjected
  | wire.StopContinued
  | wire.HookMessage
  | wire.HookRewrote
  | wire.Notice
  | wire.LengthContinued
  | wire.TurnEnded;

/** A prompt that the turn took up while it ran. */
export interface SteerItem {
  type: "steer";
  content: Content;
}

export type Item = MessageItem | ToolItem | QuestionItem | SteerItem | NoteItem;

export interface Turn {
  /** Absent for events outside a turn. */
  turnId?: string;
  phase: "queued" | "running" | "ended";
  /** It waits for the running turn's next step, not for its end. */
  isSteering?: boolean;
  content: Content;
  items: Item[];
  usage: (wire.Usage & Pick<ChatEvent, "parentCallId">)[];
  /** By the file's URI. */
  reviews: Record<string, FileReviewed["verdict"]>;
}

const BLANK: Turn = { phase: "ended", content: [], items: [], usage: [], reviews: {} };

export function reduce(turns: Turn[], event: ChatEvent): Turn[] {
  if (event.type === "undone") {
    const from = turns.findIndex((turn) => turn.turnId === event.fromTurnId);
    return from < 0 ? turns : turns.slice(0, from);
  }
  const { turnId } = event;
  const index = turnId ? turns.findLastIndex((turn) => turn.turnId === turnId) : -1;
  const turn = turns[index];
  if (turn) {
    const advanced = turns.with(index, advance(turn, event));
    const isDone = event.type === "turnEnded" && event.reason === "done";
    return isDone ? foldIntoSteeredTurn(advanced, index) : advanced;
  }
  const fresh = advance({ ...BLANK, turnId }, event);
  return fresh.content.length > 0 || fresh.items.length > 0 ? [...turns, fresh] : turns;
}

/** A turn that is done while an earlier one runs has steered it, and belongs at that point. */
function foldIntoSteeredTurn(turns: Turn[], index: number): Turn[] {
  const at = turns.findLastIndex((turn, place) => place < index && turn.phase === "running");
  const [steered, { content, items }] = [turns[at], turns[index]!];
  if (!steered) return turns;
  const steer: Item = { type: "steer", content };
  return turns
    .with(at, { ...steered, items: [...steered.items, steer, ...items] })
    .toSpliced(index, 1);
}

export function awaitsAnswer(items: Item[]): boolean {
  return items.some((item) =>
    item.type === "tool" ? awaitsAnswer(item.children) : item.type === "question" && !item.answer,
  );
}

function advance(turn: Turn, event: ChatEvent): Turn {
  switch (event.type) {
    case "turnQueued":
      return { ...turn, phase: "queued", content: event.content, isSteering: event.steer };
    case "turnStarted":
      return { ...turn, phase: "running", content: event.content };
    case "usage":
      return { ...turn, usage: [...turn.usage, event] };
    case "fileReviewed":
      return { ...turn, reviews: { ...turn.reviews, [event.uri]: event.verdict } };
    case "turnEnded": {
      const items = turn.items.map(settle);
      return {
        ...turn,
        phase: "ended",
        items: event.reason === "done" ? items : [...items, withoutEcho(event, items.at(-1))],
      };
    }
    default:
      return { ...turn, items: amend(turn.items, event) ?? nest(turn.items, event) };
  }
}

/** The row above may have said why already. */
function withoutEcho(ending: wire.TurnEnded, above?: Item): wire.TurnEnded {
  const isEcho = above?.type === "hookBlocked" && ending.message?.endsWith(`: ${above.reason}`);
  return isEcho ? { ...ending, message: undefined } : ending;
}

/** Applies an event that completes an earlier item, at any depth. */
function amend(items: Item[], event: ChatEvent): Item[] | undefined {
  switch (event.type) {
    case "toolOutput":
      return editTool(items, event.callId, (tool) => ({ output: tool.output + event.text }));
    case "toolResult":
      return editTool(items, event.callId, (tool) => ({
        status: event.status,
        output: event.output,
        uri: event.uri,
        diff: event.diff,
        call: { ...tool.call, title: event.title ?? tool.call.title },
      }));
    case "hookRun":
      return editTool(items, event.callId, (tool) => ({ hookRuns: [...tool.hookRuns, event] }));
    case "questionAnswered":
      return close(items, event);
    default:
      return undefined;
  }
}

/** Moves a question into the row of its call, if it has one. */
function close(items: Item[], answer: wire.QuestionAnswered): Item[] | undefined {
  const isIt = (item: Item): item is QuestionItem =>
    item.type === "question" && item.question.questionId === answer.questionId;
  const open = items.findLast(isIt);
  if (!open) {
    return edit(items, (item) => {
      const children = item.type === "tool" && close(item.children, answer);
      return children ? { ...item, children } : undefined;
    });
  }
  const closed: QuestionItem = { ...open, answer: answer.isWithdrawn ? "withdrawn" : answer };
  const index = items.lastIndexOf(open);
  const fold = (tool: ToolItem) => ({ questions: [...tool.questions, closed] });
  return (
    editTool(items.toSpliced(index, 1), open.question.callId, fold) ?? items.with(index, closed)
  );
}

function nest(items: Item[], event: ChatEvent): Item[] {
  const under = (tool: ToolItem) => ({ children: append(tool.children, event) });
  return editTool(items, event.parentCallId, under) ?? append(items, event);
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
      return [...items, { type: "question", question: event }];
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

function extendMessage(items: Item[], delta: wire.TextDelta | wire.ThoughtDelta): Item[] {
  const { type, messageId } = delta;
  const isSame = (item: Item): item is MessageItem =>
    item.type === type && item.messageId === messageId;
  const earlier = items.findLast(isSame);
  const text = (delta.replace ? "" : (earlier?.text ?? "")) + delta.text;
  const message = text ? [{ type, messageId, text }] : [];
  return earlier
    ? items.toSpliced(items.lastIndexOf(earlier), 1, ...message)
    : [...items, ...message];
}

/** Closes whatever a server that died has left open. */
function settle(item: Item): Item {
  if (item.type === "question" && !item.answer) return { ...item, answer: "withdrawn" };
  if (item.type !== "tool" || item.status !== "running") return item;
  return { ...item, status: "interrupted", children: item.children.map(settle) };
}

function editTool(
  items: Item[],
  callId: string | undefined,
  change: (tool: ToolItem) => Partial<ToolItem>,
): Item[] | undefined {
  if (callId === undefined) return undefined;
  return edit(items, (item) =>
    item.type === "tool" && item.call.callId === callId ? { ...item, ...change(item) } : undefined,
  );
}

/** Replaces the latest item, at any depth, for which `change` returns one. */
function edit(items: Item[], change: (item: Item) => Item | undefined): Item[] | undefined {
  for (let index = items.length - 1; index >= 0; index--) {
    const item = items[index]!;
    const changed = change(item);
    if (changed) return items.with(index, changed);
    if (item.type !== "tool") continue;
    const children = edit(item.children, change);
    if (children) return items.with(index, { ...item, children });
  }
  return undefined;
}
