import type { Uri } from "vscode";
import { withErrorToast } from "../notifications/toast";
import type { Answer, ApproveParams } from "../protocol";
import { asLabel } from "../shared/plainText";
import { OpenQuestion, type QuestionPlace } from "./openQuestion";
import type { TypingTracker } from "./typingTracker";

interface Dependencies {
  typing: TypingTracker;
  place(sessionId: string): QuestionPlace;
  changed(): void;
}

/** Holds the open questions, and announces each chat's one at a time, for the life of the window. */
export class QuestionQueue {
  private open: OpenQuestion[] = [];

  constructor(private readonly deps: Dependencies) {}

  get waiting(): ApproveParams[] {
    return this.open.map(({ question }) => question);
  }

  get titles(): string[] {
    return this.open.map(({ title }) => asLabel(title));
  }

  /** Returns the user's answer, or null if the question is closed without one. */
  async ask(question: ApproveParams, withdrawn: AbortSignal): Promise<Answer | null> {
    if (withdrawn.aborted) return null;
    const asked = new OpenQuestion(question, this.deps.place(question.sessionId), this.deps.typing);
    withdrawn.addEventListener("abort", () => asked.settle(null));
    this.setOpen([...this.open, asked]);
    const answer = await asked.answer;
    this.deps.typing.recordInput();
    this.setOpen(this.open.filter((other) => other !== asked));
    return answer;
  }

  /** Returns that session's first question, or else the first of all. */
  next(sessionId?: string): OpenQuestion | undefined {
    return this.open.find(({ question }) => question.sessionId === sessionId) ?? this.open[0];
  }

  withId(questionId: string): OpenQuestion | undefined {
    return this.open.find(({ question }) => question.questionId === questionId);
  }

  /** Returns the question whose proposed text is the document at `uri`. */
  withDiff(uri?: Uri): OpenQuestion | undefined {
    return uri && this.open.find(({ edit }) => edit?.isShownAt(uri));
  }

  private setOpen(open: OpenQuestion[]): void {
    // No turn waits for a question that is outside any session, so it must not hold up the others.
    const rank = ({ question }: OpenQuestion) => (question.sessionId ? 0 : 1);
    this.open = open.toSorted((a, b) => rank(a) - rank(b));
    this.deps.changed();
    const firsts = new Set(this.open.map(({ question }) => this.next(question.sessionId)));
    for (const first of firsts) void withErrorToast(() => first?.announce());
  }
}
