/** The whole of a question, of which the quick pick may have room for only a part. */

import { useState } from "preact/hooks";
import { revealHidden } from "../plainText";
import type { Answer, QuestionAsked } from "../protocol";
import { takesNote } from "../questionRows";
import { Diff } from "./Diff";
import { diffLines } from "./diffLines";
import { tellHost } from "./host";
import { Icon } from "./Icon";

type Question = Omit<QuestionAsked, "type">;

export function QuestionCard({ question, answer }: { question: Question; answer?: Answer }) {
  const title = revealHidden(question.title);
  if (!answer) {
    return (
      <div class="card question" role="group" aria-label={title} data-answer="none">
        <div class="heading">
          <Icon name="question" />
          <b>{title}</b>
        </div>
        <Facts question={question} />
        <Answers question={question} />
      </div>
    );
  }
  const chosen = question.options.find(({ id }) => id === answer.optionId);
  const words = [chosen?.label ?? "Deny", answer.note].filter(Boolean).join(": ");
  return (
    <details class="question" data-answer={answer.optionId}>
      <summary title={title}>
        <Icon name="question" />
        <span class="answer">Answer: {revealHidden(words)}</span>
        <Icon name="chevron-right" />
      </summary>
      <div class="inside">
        <b>{title}</b>
        <Facts question={question} />
      </div>
    </details>
  );
}

function Facts({ question: { message, command, diff } }: { question: Question }) {
  return (
    <>
      {message && <p>{revealHidden(message)}</p>}
      {command && <pre class="command">{revealHidden(command)}</pre>}
      {diff && <Diff lines={diffLines(revealHidden(diff))} />}
    </>
  );
}

/** Nothing here takes the focus, so no key that was meant for elsewhere can answer. */
function Answers({ question }: { question: Question }) {
  const { questionId, options, diff, callId } = question;
  const [note, setNote] = useState("");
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
            onClick={() => choose(id)}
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
