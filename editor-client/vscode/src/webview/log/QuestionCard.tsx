/** The whole of a question, of which the quick pick may have room for only a part. */

import { useEffect, useState } from "preact/hooks";
import { revealHidden } from "../../shared/plainText";
import { proposedDiffLines, type Question, takesNote } from "../../shared/questionParts";
import { Diff } from "../components/Diff";
import { Icon } from "../components/Icon";
import { postToHost } from "../host";
import type { QuestionItem } from "../state/reducer";

// A card may appear under a pointer that is about to click on something else.
const IGNORE_CLICKS_MS = 500;

interface Props {
  question: Question;
  answer?: QuestionItem["answer"];
}

export function QuestionCard({ question, answer }: Props) {
  const title = revealHidden(question.title);
  if (!answer) {
    return (
      <div
        class="card question"
        role="group"
        aria-label={title}
        tabIndex={-1}
        id={question.questionId}
      >
        <div class="heading">
          <Icon name="question" />
          <b>{title}</b>
        </div>
        <QuestionBody question={question} />
        <Answers question={question} />
      </div>
    );
  }
  return (
    <details class="question">
      <summary title={title}>
        <Icon name="question" />
        <span class="answer">{answerOf({ question, answer })}</span>
        <Icon name="chevron-right" />
      </summary>
      <div class="inside">
        <QuestionRecord question={question} />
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
  const { message, command, diff } = question;
  return (
    <>
      {message && <p>{revealHidden(message)}</p>}
      {command && <pre class="command">{revealHidden(command)}</pre>}
      {diff && <Diff lines={proposedDiffLines({ ...question, diff: revealHidden(diff) })} />}
    </>
  );
}

/** The card's buttons. None takes the focus by itself, so no key meant for elsewhere can answer. */
function Answers({ question }: { question: Question }) {
  const { questionId, options, diff, callId } = question;
  const [note, setNote] = useState("");
  const [ignoresClicks, setIgnoresClicks] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setIgnoresClicks(false), IGNORE_CLICKS_MS);
    return () => clearTimeout(timer);
  }, []);
  const choose = (optionId: string) => {
    const answer = { optionId, note: (optionId === "deny" && note.trim()) || undefined };
    postToHost({ type: "answer", questionId, answer });
  };
  return (
    <>
      {diff && callId && (
        <button class="link" onClick={() => postToHost({ type: "showProposedEdit", questionId })}>
          Open in the diff editor
        </button>
      )}
      <div class="answers">
        {options.map(({ id, label }) => (
          <button
            key={id}
            class={id === "allow" ? "primary" : "secondary"}
            aria-disabled={ignoresClicks}
            onClick={({ detail: clicks }) => !ignoresClicks && clicks <= 1 && choose(id)}
          >
            {revealHidden(label)}
          </button>
        ))}
      </div>
      {takesNote(question) && (
        <input
          aria-label="Deny, and tell the agent why"
          placeholder="Or deny, and say why"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={({ key, isComposing }) => key === "Enter" && !isComposing && choose("deny")}
        />
      )}
    </>
  );
}
