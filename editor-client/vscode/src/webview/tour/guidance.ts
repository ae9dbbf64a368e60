/** What the tour's guide says and offers, as a pure function of the chat. */

import type { QuestionAsked } from "../../protocol";
import type { Action, FromWebview, ServerState, ViewState } from "../../shared/messages";
import { TOUR_MODEL } from "../../shared/tour";
import type { QuestionItem, Turn } from "../state/reducer";
import { CONTINUE, type RemedyButton } from "../state/remedies";
import { progressOf, type Step, STEPS } from "./progress";

export interface Guidance {
  title: string;
  /** What is happening. Here and in `next`, backticks mark a name. */
  facts: string[];
  /** What to do now. */
  next: string;
  buttons: RemedyButton[];
}

export type TourState = Pick<ViewState, "server" | "choice" | "sending" | "projectQuestions">;

const action = (action: Action): FromWebview => ({ type: "action", action });
const PLAY_AGAIN = { label: "Play Again", message: action("startTour") };
const REVIEW_TRUST = { label: "Review Project Trust", message: action("reviewTrust") };
const REAL_MODEL = { label: "Use a Real Model", message: action("newChat") };
const GO_ON = { ...CONTINUE, label: "Go On" };

const WHY_TRUST = "A project's hooks are programs, so they run only if you trust them.";
const RESTRICTED: Guidance = {
  title: "First, trust this folder",
  facts: [
    "The tour runs real commands, which Restricted Mode forbids.",
    "This folder holds only the example that came with agent-ls.",
  ],
  next: "Choose Trust on the page that this button opens, and then close that page.",
  buttons: [{ label: "Manage Workspace Trust", message: action("trustWorkspace") }],
};
const STARTING: Guidance = {
  title: "Getting ready",
  facts: ["The server is starting. The first time, it has to be installed."],
  next: "The tour goes on once it runs.",
  buttons: [],
};
const NO_SERVER: Guidance = {
  title: "The tour is waiting",
  facts: ["The server is not running."],
  next: "The card above says what to do.",
  buttons: [],
};
const OTHER_MODEL: Guidance = {
  title: "The tour has stopped",
  facts: ["You chose another model, so this chat no longer follows the script."],
  next: "Go on with that model, or play the tour again.",
  buttons: [PLAY_AGAIN],
};
const NO_HOOKS: Guidance = {
  title: "The tour is missing its hooks",
  facts: ["This chat began without them, as happens if you do not trust them."],
  next: "Play again, to see what they do.",
  buttons: [PLAY_AGAIN],
};
const NO_TRUST: Guidance = {
  ...NO_HOOKS,
  next: "Review them and choose to trust them. Then you can play again.",
  buttons: [REVIEW_TRUST],
};
const ASKS_FOR_TRUST: Guidance = {
  title: titleOf("trust"),
  facts: [WHY_TRUST],
  next: "Choose an answer that starts with Trust. The first answer declines.",
  buttons: [],
};
const DECLINED: Guidance = {
  title: "First, trust the hooks",
  facts: [WHY_TRUST, "You have declined these."],
  next: "Review them, and choose to trust them.",
  buttons: [REVIEW_TRUST],
};

export function guidanceOf(turns: Turn[], state: TourState): Guidance {
  const { server, choice, sending, projectQuestions } = state;
  if (choice.model !== TOUR_MODEL) return OTHER_MODEL;
  if (isRestricted(server)) return RESTRICTED;
  if (server.phase !== "running") return server.phase === "failed" ? NO_SERVER : STARTING;
  const { step, facts, lacksHooks, isAtEnd } = progressOf(turns);
  const say = (next: string, ...buttons: RemedyButton[]) => ({
    title: titleOf(step),
    facts,
    next,
    buttons,
  });
  if (lacksHooks) return server.status.trust === "declined" ? NO_TRUST : NO_HOOKS;

  const question = openQuestionIn(turns) ?? projectQuestions[0];
  if (question?.kind === "trust") return ASKS_FOR_TRUST;
  if (question) {
    const [fact, next] = aboutQuestion(question);
    return { ...say(next), facts: [...facts, fact] };
  }
  if (sending.length > 0 || turns.some(({ phase }) => phase !== "ended"))
    return say("The agent is working. Watch the chat.");
  if (isAtEnd)
    return say(
      "That is all. Next, try a real model in a new chat, here or in your own project.",
      REAL_MODEL,
      PLAY_AGAIN,
    );
  if (step !== "prompt") return say("The turn has ended, but the tour has more to show.", GO_ON);
  if (server.status.trust === "declined") return DECLINED;
  return say("Press Enter in the box below. The script answers any prompt in the same way.");
}

function titleOf(step: Step): string {
  const steps = Object.keys(STEPS);
  return `Step ${steps.indexOf(step) + 1} of ${steps.length}: ${STEPS[step]}`;
}

export function isRestricted(server: ServerState): boolean {
  const buttons = server.phase === "failed" ? server.problem.buttons : [];
  return buttons.some(({ action }) => action === "trustWorkspace");
}

function openQuestionIn(turns: Turn[]): QuestionAsked | undefined {
  return turns
    .flatMap(({ items }) => items)
    .find((item): item is QuestionItem => item.type === "question" && !item.answer)?.question;
}

/** Returns why the question is asked, and how to answer it. */
function aboutQuestion({ kind, hooks }: Pick<QuestionAsked, "kind" | "hooks">): [string, string] {
  const isFrom = (hook: string) =>
    hooks?.some(({ name, decision }) => name === hook && decision !== "none");
  if (kind === "hook" && isFrom("command-guard"))
    return ["Now it asks you about `cp`.", "Choose Allow or Deny. The tour goes on either way."];
  if (kind === "changes" && isFrom("price-lock"))
    return [
      "The command looked harmless, but it changed the prices. `price-lock` guards edits, and caught this too.",
      "Choose Put back to undo that change, or Keep.",
    ];
  return ["The agent waits for your answer.", "The tour goes on whichever you choose."];
}
