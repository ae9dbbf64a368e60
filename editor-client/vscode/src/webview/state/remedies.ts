/** Chooses the buttons under a turn that ended early. Only one that can help is offered. */

import { draftOf, holdsOnly } from "../../shared/draft";
import type { FromWebview } from "../../shared/messages";
import type { Turn } from "./reducer";
import { endingOf, promptsOf } from "./selectors";

export interface RemedyButton {
  label: string;
  message: FromWebview;
}

const prompt = (label: string, text: string): RemedyButton => ({
  label,
  message: { type: "prompt", content: [{ type: "text", text }] },
});
const RETRY = prompt("Retry", "/retry");
export const CONTINUE = prompt("Continue", "Continue.");
const BUTTONS = {
  retry: RETRY,
  continue: CONTINUE,
  compact: prompt("Compact the Chat", "/compact"),
};

/**
 * Returns the buttons of each turn that has any. A prompt that was never sent keeps its button until
 * it has been sent again. Any other button is for the latest turn alone, in an idle chat.
 */
export function remediesOf(
  turns: Turn[],
  { isIdle, setupChangedAt }: { isIdle: boolean; setupChangedAt: number },
): Map<Turn, RemedyButton[]> {
  const remedies = new Map<Turn, RemedyButton[]>();
  const latest = isIdle && latestOf(turns);
  for (const [index, turn] of turns.entries()) {
    const isOpen = isUnsent(turn) ? !isSentAgain(turn, turns.slice(index + 1)) : turn === latest;
    const buttons = isOpen ? buttonsOf(turn, setupChangedAt) : [];
    if (buttons.length > 0) remedies.set(turn, buttons);
  }
  return remedies;
}

export function isUnsent(turn: Turn): boolean {
  return endingOf(turn)?.isUnsent ?? false;
}

/** Returns the turn that `/retry` or "Continue." would take up. A prompt that only waited is none. */
function latestOf(turns: Turn[]): Turn | undefined {
  const lastSent = turns.findLast((turn) => turn.turnId && !isUnsent(turn));
  const { _remedy, time = "" } = endingOf(lastSent) ?? {};
  const hasRunSince = (turn: Turn) => isUnsent(turn) && (endingOf(turn)?.time ?? "") > time;
  return _remedy?.action !== "continue" && turns.some(hasRunSince) ? undefined : lastSent;
}

function isSentAgain({ content }: Turn, later: Turn[]): boolean {
  return promptsOf(later).some((other) => holdsOnly(draftOf(other), content));
}

function buttonsOf(turn: Turn, setupChangedAt: number): RemedyButton[] {
  const { _remedy, time = "", reason, isUnsent } = endingOf(turn) ?? {};
  const { action, provider } = _remedy ?? {};
  const sendAgain: RemedyButton = {
    label: "Send Again",
    message: { type: "sendAgain", turnId: turn.turnId! },
  };
  if (action === "setKey" || action === "chooseModel") {
    const mend: RemedyButton =
      action === "setKey"
        ? { label: "Set API Key", message: { type: action, provider } }
        : { label: "Choose Model", message: { type: "action", action } };
    return setupChangedAt > Date.parse(time) ? [isUnsent ? sendAgain : RETRY, mend] : [mend];
  }
  if (reason === "error" && !action) return [];
  if (isUnsent) return action === "compact" ? [BUTTONS.compact, sendAgain] : [sendAgain];
  return action && BUTTONS[action] ? [BUTTONS[action]] : [];
}
