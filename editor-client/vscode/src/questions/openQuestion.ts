import { withErrorToast } from "../notifications/toast";
import type { Answer, ApproveParams } from "../protocol";
import { ProposedEdit } from "../review/proposedEdit";
import { setting } from "../settings";
import { inChat } from "../shared/chatStates";
import type { Content } from "../shared/messages";
import { hasHooksChoices } from "../shared/questionParts";
import { showDetails } from "./details";
import { notifyOfQuestion } from "./notification";
import { pickAnswer } from "./quickPick";
import type { TypingTracker } from "./typingTracker";

interface Focusable {
  focus(): Promise<void> | void;
}

/** The chat that has a question's card, whether or not that chat is on screen. */
export interface QuestionPlace {
  readonly hasFocus: boolean;
  readonly isInEmptyBox: boolean;
  readonly title?: string;
  /** The chat's title, unless it is the one that the user is in. */
  readonly otherChat?: string;
  /** Returns the view that has the keyboard, whichever chat it shows. */
  focusedView(): Focusable | undefined;
  reveal(): Promise<void> | void;
  focusOn(questionId: string): Promise<void>;
  compose(content: Content): void;
}

/**
 * One question, with its quick pick, diff and notification. It lives until it is answered or
 * withdrawn: closing any of those three leaves it open.
 */
export class OpenQuestion {
  readonly answer: Promise<Answer | null>;
  readonly edit?: ProposedEdit;
  private resolve!: (answer: Answer | null) => void;
  private readonly closed = new AbortController();
  // Aborts once the user needs no telling: they have opened the question, or it is closed.
  private readonly seen = new AbortController();
  private isAnnounced = false;
  private isPicking = false;
  private focusBeforeDiff?: Focusable;

  constructor(
    readonly question: ApproveParams,
    private readonly chat: QuestionPlace,
    private readonly typing: TypingTracker,
  ) {
    this.answer = new Promise((resolve) => (this.resolve = resolve));
    this.edit = question.change && new ProposedEdit(question.change, chat.title);
  }

  /** The question's title. It starts with the chat's, unless the user is in that chat. */
  get title(): string {
    return inChat(this.chat.otherChat, this.question.title);
  }

  /** Tells the user of the question, once, and takes the keyboard from nothing that is in use. */
  async announce(): Promise<void> {
    if (this.isAnnounced) return;
    this.isAnnounced = true;
    await this.typing.untilPause(this.seen.signal);
    if (this.seen.signal.aborted) return;
    // The diff takes the active editor's place, so it needs the user to be in the chat too.
    if (this.usesDiff && this.chat.hasFocus) await this.showDiff({ preserveFocus: true });
    else if (!this.usesDiff && this.chat.isInEmptyBox) await this.pick({ isUnasked: true });
    else notifyOfQuestion({ ...this.question, title: this.title }, this.seen.signal);
  }

  /** Opens the diff or the quick pick, and gives it the keyboard. */
  async show(): Promise<void> {
    if (!this.usesDiff) return this.pick({ isUnasked: false });
    // Only the card has the reasons and the other answers.
    await this.chat.reveal();
    await this.showDiff({ preserveFocus: false });
  }

  async showDiff(options: { preserveFocus: boolean }): Promise<void> {
    // A question about a failed guard, or about a command's changes, has no whole file to show.
    if (!this.edit) return showDetails(this.question.diff);
    this.seen.abort();
    this.focusBeforeDiff = this.chat.focusedView();
    await this.edit.open(options);
    if (this.closed.signal.aborted) await this.edit.close();
  }

  /** Takes an answer from the diff's title bar or keys, and gives the focus back. */
  async answerInDiff(optionId: string): Promise<void> {
    await this.edit?.close({ preserveFocus: this.focusBeforeDiff !== undefined });
    this.settle({ optionId });
    await this.focusBeforeDiff?.focus();
  }

  /** Closes the question, and all that shows it. Only the first call counts. */
  settle(answer: Answer | null): void {
    if (this.closed.signal.aborted) return;
    this.resolve(answer);
    this.closed.abort();
    this.seen.abort();
    void withErrorToast(() => this.edit?.close());
  }

  private get usesDiff(): boolean {
    // The diff's title bar has only Allow and Deny.
    if (hasHooksChoices(this.question)) return false;
    return this.edit !== undefined && (setting("openProposedEdits") || this.edit.isOpen);
  }

  private async pick({ isUnasked }: { isUnasked: boolean }): Promise<void> {
    if (this.isPicking) return;
    this.seen.abort();
    const focused = this.chat.focusedView();
    this.isPicking = true;
    const named = { ...this.question, title: this.title };
    const isFromChat = focused !== undefined;
    const picked = await pickAnswer(named, this.closed.signal, { isFromChat, isUnasked });
    this.isPicking = false;

    // Whatever closed it, such as the command palette, may need the focus.
    if (picked.type === "closed") return;
    if (picked.type === "review") return this.chat.focusOn(this.question.questionId);
    if (picked.type === "details") return showDetails(this.question.diff);
    if (picked.type === "answer") this.settle(picked.answer);
    // These words were meant for the prompt box.
    else if (picked.type === "text" && isUnasked) this.chat.compose([picked]);
    // VS Code gives the focus back to anything but a webview.
    await focused?.focus();
  }
}
