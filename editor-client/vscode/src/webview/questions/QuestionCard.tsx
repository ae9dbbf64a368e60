/** The whole of a question, of which the quick pick may have room for only a part. */

import { revealHidden } from "../../shared/plainText";
import { callDiffLines, detailsOf, type Question, reasonsOf } from "../../shared/questionParts";
import { Diff } from "../components/Diff";
import { Icon, IconButton } from "../components/Icon";
import { postToHost } from "../host";
import type { QuestionItem } from "../state/reducer";
import { Answers } from "./Answers";
import { AnswersForModel } from "./AnswersForModel";

interface Props {
  question: Question;
  answer?: QuestionItem["answer"];
  /** The user asked for this question, and no turn waits for it. */
  canClose?: boolean;
}

export function QuestionCard({ question, answer, canClose }: Props) {
  const { questionId, diff, callId } = question;
  const title = revealHidden(question.title);
  if (!answer) {
    return (
      <div class="card question" role="group" aria-label={title} tabIndex={-1} id={questionId}>
        <div class="heading">
          <Icon name={question.kind === "agent" ? "comment" : "question"} />
          <b>{title}</b>
          {canClose && (
            <IconButton
              icon="close"
              label="Close without answering"
              onClick={() => postToHost({ type: "answer", questionId, answer: null })}
            />
          )}
        </div>
        <QuestionBody question={question} />
        {diff && callId && (
          <button class="link" onClick={() => postToHost({ type: "showProposedEdit", questionId })}>
            Open the diff
          </button>
        )}
        {question.kind === "agent" ? (
          <AnswersForModel question={question} />
        ) : (
          <Answers question={question} />
        )}
      </div>
    );
  }
  return (
    <details class="question">
      <summary>
        <Icon name="question" />
        <span class="asked">
          {title} <span class="answer">{answerOf({ question, answer })}</span>
        </span>
        <Icon name="chevron-right" />
      </summary>
      <div class="inside">
        <QuestionBody question={question} />
      </div>
    </details>
  );
}

/** Returns the line that says how a closed question was answered. */
export function answerOf({ question, answer }: Props): string {
  if (typeof answer !== "object") return "Not answered";
  const chosen = question.options.find(({ id }) => id === answer.optionId);
  return revealHidden(["Answer", chosen?.label ?? "Deny", answer.note].filter(Boolean).join(": "));
}

/** A closed question's title and body, for the details of its row. */
export function QuestionRecord({ question }: Props) {
  return (
    <>
      <b>{revealHidden(question.title)}</b>
      <QuestionBody question={question} />
    </>
  );
}

function QuestionBody({ question }: Props) {
  const { message, command, diff = "" } = question;
  const lines = callDiffLines({ ...question, diff: revealHidden(diff) });
  return (
    <>
      {message && <p>{revealHidden(reasonsOf(question))}</p>}
      {command && <pre class="command">{revealHidden(command)}</pre>}
      {lines.length > 0 && <Diff lines={lines} />}
      {detailsOf(question) && (
        <button class="link" onClick={() => postToHost({ type: "showDetails", diff })}>
          Show details
        </button>
      )}
    </>
  );
}
