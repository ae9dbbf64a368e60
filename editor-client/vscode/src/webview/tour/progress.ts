/** How far the tour's script has got, and what its hooks did. All of it is read from the chat. */

import type { Item, ToolItem, Turn } from "../state/reducer";
import { toolsIn } from "../state/selectors";

/** The tour's steps, in order. Each is a point at which it waits for the user. */
export const STEPS = {
  prompt: "Send a prompt",
  trust: "Trust the hooks",
  guard: "Guard a command",
  changes: "Catch a change",
  review: "Check the work",
};
export type Step = keyof typeof STEPS;

export interface Progress {
  step: Step;
  /** A sentence for each thing that has really happened in this step. */
  facts: string[];
  /** The model began although the hook that runs first had not. */
  lacksHooks: boolean;
  isAtEnd: boolean;
}

const LAST_WORDS = "That is the tour.";

export function progressOf(turns: Turn[]): Progress {
  const items = turns.flatMap((turn) => turn.items);
  const firstWords = items.findIndex(({ type }) => type === "text");
  const step = stepOf(turns, items);
  return {
    step,
    facts: factsOf(step, items).filter((fact) => typeof fact === "string"),
    lacksHooks:
      firstWords >= 0 && !did(items.slice(0, firstWords), "house-rules", "contextInjected"),
    isAtEnd: items.some((item) => item.type === "text" && item.text.startsWith(LAST_WORDS)),
  };
}

function stepOf(turns: Turn[], items: Item[]): Step {
  if (toolsIn(items).some(({ call }) => call.name === "replace")) return "review";
  if (tidyingIn(items)) return "changes";
  if (items.some(({ type }) => type === "text")) return "guard";
  return turns.some(({ turnId }) => turnId) ? "trust" : "prompt";
}

function factsOf(step: Step, items: Item[]): (string | false)[] {
  switch (step) {
    case "guard":
      return [
        did(items, "house-rules", "contextInjected") && "`house-rules` gave the model context.",
        did(items, "command-guard", "hookBlocked") && "`command-guard` blocked `rm -r`.",
      ];
    case "changes":
      return [pricesFact(tidyingIn(items))];
    case "review":
      return [
        did(items, "edit-note", "hookMessage") && "`edit-note` told you what was edited.",
        did(items, "tests-must-pass", "stopContinued") &&
          "`tests-must-pass` sent the agent back, as a test still failed.",
      ];
    default:
      return [];
  }
}

function pricesFact(tidying?: ToolItem): string | false {
  const change = tidying?.changes?.find(({ uri }) => uri.endsWith("/prices.csv"));
  if (!change) return false;
  return `\`tidy.py\` changed the prices, and they were ${change.isPutBack ? "" : "not "}put back.`;
}

function tidyingIn(items: Item[]): ToolItem | undefined {
  return toolsIn(items).findLast(({ call }) => call.args.command === "python3 tidy.py");
}

function did(items: Item[], hook: string, type: Item["type"]): boolean {
  const isByHook = (item: Item) =>
    item.type === "hookMessage"
      ? item.hooks.some(({ name, message }) => name === hook && message)
      : "hook" in item && item.hook === hook;
  return items.some((item) => item.type === type && isByHook(item));
}
