/** The open questions. Each is answered by its quick pick or by its card, which closes the other. */

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ChatView } from "../chats/chatView";
import { Proposal } from "../review/proposedEdit";
import type { Answer, ApproveParams } from "../protocol";
import { pickAnswer } from "./quickPick";
import { setting } from "../settings";
import { reportingErrors } from "../notifications/toast";
import type { Typing } from "./typingTracker";

// Otherwise the second half of a double click would answer the next quick pick.
const BETWEEN_PICKS_MS = 500;

interface Open {
  question: ApproveParams;
  proposal?: Proposal;
  closed: AbortSignal;
  settle(answer: Answer | null): void;
}

interface Needs {
  typing: Typing;
  chat(): Pick<ChatView, "hasFocus" | "reveal" | "focus" | "focusOn">;
  changed(): void;
}

export class Questions {
  private readonly open = new Map<string, Open>();
  // A second quick pick would replace the first, and so deny it unseen.
  private queue = Promise.resolve();

  constructor(private readonly needs: Needs) {}

  get waiting(): ApproveParams[] {
    return [...this.open.values()].map(({ question }) => question);
  }

  ask(question: ApproveParams, withdrawn: AbortSignal): Promise<Answer | null> {
    if (withdrawn.aborted) return Promise.resolve(null);
    return new Promise((resolve) => {
      const closer = new AbortController();
      const open: Open = {
        question,
        proposal: question.change && new Proposal(question.change),
        closed: closer.signal,
        settle: (answer) => {
          resolve(answer);
          closer.abort();
          this.open.delete(question.questionId);
          this.needs.changed();
        },
      };
      withdrawn.addEventListener("abort", () => open.settle(null));
      this.open.set(question.questionId, open);
      this.needs.changed();
      this.queue = this.queue.then(() => reportingErrors(() => this.present(open)));
    });
  }

  answer(questionId: string, answer: Answer): void {
    this.open.get(questionId)?.settle(answer);
  }

  async showProposal(questionId: string): Promise<void> {
    await this.open.get(questionId)?.proposal?.open();
  }

  private async present(open: Open): Promise<void> {
    const { question, proposal, closed } = open;
    try {
      await this.needs.typing.untilPause(closed);
      if (closed.aborted) return;
      await this.needs.chat().reveal();
      // A view that has only now been opened has no badge yet.
      this.needs.changed();
      const isInEditor = proposal !== undefined && setting("openProposedEdits");
      if (isInEditor) await proposal.open();
      // Opening those takes a moment, in which the typing may have begun again.
      await this.needs.typing.untilPause(closed);
      // Rows that repeat the diff editor would only cover more of it.
      const asked = isInEditor ? { ...question, diff: undefined } : question;
      if (closed.aborted) return;
      await this.pick(asked, open);
    } finally {
      open.settle(null);
      await proposal?.close();
    }
    await sleep(BETWEEN_PICKS_MS);
  }

  private async pick(question: ApproveParams, open: Open): Promise<void> {
    const chat = this.needs.chat();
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
