/** The whole of a question, of which the quick pick may have room for only a part. */

import { useEffect, useState } from "preact/hooks";
import { revealHidden } from "../../shared/plainText";
import type { QuestionAsked } from "../../protocol";
import { changeOf, reasonsOf, takesNote } from "../../questions/quickPickRows";
import { Diff } from "../components/Diff";
import { tellHost } from "../host";
import { Icon } from "../components/Icon";
import type { QuestionItem } from "../state/reducer";

// A card may appear under a pointer that is about to click on something else.
const DEAF_MS = 500;

type Question = Omit<QuestionAsked, "type">;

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
        <Facts question={question} />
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
        <Asked question={question} />
      </div>
    </details>
  );
}

export function answerOf({ question, answer }: Props): string {
  if (typeof answer !== "object") return "Not answered";
  const chosen = question.options.find(({ id }) => id === answer.optionId);
  return revealHidden(["Answer", chosen?.label ?? "Deny", answer.note].filter(Boolean).join(": "));
}

export function Asked({ question }: Props) {
  return (
    <>
      <b>{revealHidden(question.title)}</b>
      <Facts question={question} />
    </>
  );
}

function Facts({ question }: Props) {
  const { message, command, diff } = question;
  return (
    <>
      {message && <p>{revealHidden(reasonsOf(question))}</p>}
      {command && <pre class="command">{revealHidden(command)}</pre>}
      {diff && <Diff lines={changeOf({ ...question, diff: revealHidden(diff) })} />}
    </>
  );
}

/** Nothing here takes the focus by itself, so no key that was meant for elsewhere can answer. */
function Answers({ question }: { question: Question }) {
  const { questionId, options, diff, callId } = question;
  const [note, setNote] = useState("");
  const [isDeaf, setDeaf] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setDeaf(false), DEAF_MS);
    return () => clearTimeout(timer);
  }, []);
  const choose = (optionId: string) => {
    const answer = { optionId, note: (optionId === "deny" && note.trim()) || undefined };
    tellHost({ type: "answer", questionId, answer });
  };
  return (
    <>
      {diff && callId && (
        <button class="link" onClick={() => tellHost({ type: "showProposal", questionId })}>
          Open in the diff editor
        </button>
      )}
      <div class="answers">
        {options.map(({ id, label }) => (
          <button
            key={id}
            class={id === "allow" ? "primary" : "secondary"}
            aria-disabled={isDeaf}
            onClick={({ detail: clicks }) => !isDeaf && clicks <= 1 && choose(id)}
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
