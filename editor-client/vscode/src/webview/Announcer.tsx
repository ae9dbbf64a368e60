import type { ApproveParams } from "../protocol";
import { type Announcement, questionAnnouncement } from "./state/announcements";

/** The live region for screen readers. Each line is spoken as it is added, even a repeated one. */
export function Announcer({
  announcements,
  questions,
}: {
  announcements: Announcement[];
  questions: ApproveParams[];
}) {
  return (
    <div class="visually-hidden announcer" aria-live="polite" aria-relevant="additions">
      {announcements.map(({ id, text }) => (
        <p key={id}>{text}</p>
      ))}
      {questions.map((question) => (
        <p key={question.questionId}>{questionAnnouncement(question)}</p>
      ))}
    </div>
  );
}
