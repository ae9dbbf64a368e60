/** Values that are derived from a chat's turns. */

import { type Draft, draftOf } from "../../shared/draft";
import type { Content } from "../../shared/messages";
import type { Ending, Item, QuestionItem, ToolItem, Turn } from "./reducer";

export interface Todo {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Tokens {
  inContext: number;
  window: number;
  input: number;
  output: number;
}

/** Returns the last to-do list that the model wrote. */
export function todosOf(turns: Turn[]): Todo[] {
  const isList = (item: Item): item is ToolItem =>
    item.type === "tool" && item.call.name === "write_todos" && item.status === "ok";
  const { todos } =
    turns.findLast(({ items }) => items.some(isList))?.items.findLast(isList)?.call.args ?? {};
  // These are the model's own arguments, which may have been valid only after a repair.
  if (!Array.isArray(todos)) return [];
  return (todos as (Todo | null)[]).filter(
    (todo): todo is Todo => typeof todo?.content === "string",
  );
}

/** Returns the tool calls, those of sub-agents included. */
export function toolsIn(items: Item[]): ToolItem[] {
  return items.flatMap((item) => (item.type === "tool" ? [item, ...toolsIn(item.children)] : []));
}

/**
 * Returns whether a question asks just what its row's title says. One about a host does not, and
 * its answer alone would read as an answer about the whole command.
 */
export function isAboutWholeCall({ question }: QuestionItem, { call }: ToolItem): boolean {
  // Where the row has a placeholder, the question may have the secret, which should not stay in view.
  const [start = ""] = call.title.split("[secret:");
  return ["changes", "agent"].includes(question.kind) || question.title.includes(start);
}

/** Returns the use of the context and the chat's totals, once a model has reported them. */
export function tokensOf(turns: Turn[]): Tokens | undefined {
  const calls = turns.flatMap(({ usage }) => usage);
  // A sub-agent has a context of its own.
  const last = calls.findLast((call) => call.contextTokens && !call.parentCallId);
  if (!last?.contextTokens || !last.inputTokens) return undefined;
  return {
    inContext: last.inputTokens + last.outputTokens,
    window: last.contextTokens,
    input: calls.reduce((sum, call) => sum + call.inputTokens, 0),
    output: calls.reduce((sum, call) => sum + call.outputTokens, 0),
  };
}

/** Returns how many values the chat has masked. */
export function maskedCountOf(turns: Turn[]): number {
  return turns.findLast(({ maskedCount }) => maskedCount !== undefined)?.maskedCount ?? 0;
}

/** Returns the event that ended a turn, unless the turn is done or still open. */
export function endingOf(turn?: Turn): Ending | undefined {
  const last = turn?.items.at(-1);
  return last?.type === "turnEnded" ? last : undefined;
}

/** Returns the prompts of these turns, those that steered them included. */
export function promptsOf(turns: Turn[]): Content[] {
  return turns.flatMap(({ content, items }) => [
    content,
    ...items.flatMap((item) => (item.type === "steer" ? [item.content] : [])),
  ]);
}

/** Returns the chat's prompts, the latest first and each once. */
export function earlierPrompts(turns: Turn[]): Draft[] {
  const prompts = promptsOf(turns).map(draftOf).reverse();
  const texts = prompts.map(({ text }) => text);
  return prompts.filter(({ text }, index) => text && texts.indexOf(text) === index);
}
