import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ChatView } from "../chats/chatView";
import { withErrorToast } from "../notifications/toast";
import type { Answer, ApproveParams } from "../protocol";
import { ProposedEdit } from "../review/proposedEdit";
import { setting } from "../settings";
import { pickAnswer } from "./quickPick";
import type { TypingTracker } from "./typingTracker";

// Otherwise the second half of a double click would answer the next quick pick.
const BETWEEN_PICKS_MS = 500;

interface OpenQuestion {
  question: ApproveParams;
  proposedEdit?: ProposedEdit;
  closed: AbortSignal;
  settle(answer: Answer | null): void;
}

interface Dependencies {
  typing: TypingTracker;
  chat(): Pick<ChatView, "hasFocus" | "reveal" | "focus" | "focusOn">;
  changed(): void;
}

/**
 * Holds the open questions and presents them one at a time, for the life of the window. Each is
 * answered by its quick pick or by its card, which closes the other.
 */
export class QuestionQueue {
  private readonly open = new Map<string, OpenQuestion>();
  // A second quick pick would replace the first, and so deny it unseen.
  private queue = Promise.resolve();

  constructor(private readonly deps: Dependencies) {}

  get waiting(): ApproveParams[] {
    return [...this.open.values()].map(({ question }) => question);
  }

  /** Returns the user's answer, or null if the question is dismissed or withdrawn. */
  ask(question: ApproveParams, withdrawn: AbortSignal): Promise<Answer | null> {
    if (withdrawn.aborted) return Promise.resolve(null);
    return new Promise((resolve) => {
      const closer = new AbortController();
      const open: OpenQuestion = {
        question,
        proposedEdit: question.change && new ProposedEdit(question.change),
        closed: closer.signal,
        settle: (answer) => {
          resolve(answer);
          closer.abort();
          this.open.delete(question.questionId);
          this.deps.changed();
        },
      };
      withdrawn.addEventListener("abort", () => open.settle(null));
      this.open.set(question.questionId, open);
      this.deps.changed();
      this.queue = this.queue.then(() => withErrorToast(() => this.present(open)));
    });
  }

  /** Takes the answer from a question's card. */
  answer(questionId: string, answer: Answer): void {
    this.open.get(questionId)?.settle(answer);
  }

  async showProposedEdit(questionId: string): Promise<void> {
    await this.open.get(questionId)?.proposedEdit?.open();
  }

  private async present(open: OpenQuestion): Promise<void> {
    const { question, proposedEdit, closed } = open;
    try {
      await this.deps.typing.untilPause(closed);
      if (closed.aborted) return;
      await this.deps.chat().reveal();
      // A view that has only now been opened has no badge yet.
      this.deps.changed();
      const isInEditor = proposedEdit !== undefined && setting("openProposedEdits");
      if (isInEditor) await proposedEdit.open();
      // Opening those takes a moment, in which the typing may have begun again.
      await this.deps.typing.untilPause(closed);
      // Rows that repeat the diff editor would only cover more of it.
      const asked = isInEditor ? { ...question, diff: undefined } : question;
      if (closed.aborted) return;
      await this.pick(asked, open);
    } finally {
      open.settle(null);
      await proposedEdit?.close();
    }
    await sleep(BETWEEN_PICKS_MS);
  }

  private async pick(question: ApproveParams, open: OpenQuestion): Promise<void> {
    const chat = this.deps.chat();
    const isFromChat = chat.hasFocus;
    const picked = await pickAnswer(question, open.closed, isFromChat);
    if (picked === "review") {
      await chat.focusOn(question.questionId);
      if (!open.closed.aborted) await once(open.closed, "abort");
      return;
    }
    open.settle(picked.answer);
    // VS Code gives the focus back to anything but a webview.
    if (isFromChat && picked.isAccepted) await chat.focus();
  }
}
