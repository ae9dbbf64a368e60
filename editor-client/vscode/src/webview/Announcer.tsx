import type { ApproveParams } from "../protocol";
import { newsOfQuestion } from "./state/announcements";

export interface News {
  id: number;
  text: string;
}

/** A screen reader says each line as it is added, even if an earlier one had the same words. */
export function Announcer({ news, questions }: { news: News[]; questions: ApproveParams[] }) {
  return (
    <div class="unseen announcer" aria-live="polite" aria-relevant="additions">
      {news.map(({ id, text }) => (
        <p key={id}>{text}</p>
      ))}
      {questions.map((question) => (
        <p key={question.questionId}>{newsOfQuestion(question)}</p>
      ))}
    </div>
  );
}
