import { revealHidden } from "../../shared/plainText";
import { modelsOptions, type Question } from "../../shared/questionParts";
import { postToHost } from "../host";
import { useAnswerDraft } from "./useAnswerDraft";
import { useDeliberateClick } from "./useDeliberateClick";

/** The answers to the model's own question. None of its options is drawn as Allow is. */
export function AnswersForModel({ question }: { question: Question }) {
  const options = modelsOptions(question);
  const [words, setWords] = useAnswerDraft(question.questionId);
  const onDeliberateClick = useDeliberateClick();
  const note = words.trim() || undefined;
  const hint = options.length > 0 ? "Or answer in your own words" : "Your answer";

  function send(optionId: string, note?: string) {
    postToHost({ type: "answer", questionId: question.questionId, answer: { optionId, note } });
  }

  return (
    <>
      {options.length > 0 && (
        <div class="choices">
          {options.map(({ id, label }) => (
            <button key={id} class="secondary" {...onDeliberateClick(() => send(id, note))}>
              {revealHidden(label)}
            </button>
          ))}
        </div>
      )}
      <input
        aria-label={hint}
        placeholder={hint}
        value={words}
        onInput={(event) => setWords(event.currentTarget.value)}
        onKeyDown={({ key, isComposing }) =>
          key === "Enter" && !isComposing && note && send("allow", note)
        }
      />
      <div class="answers">
        <button class="secondary" {...onDeliberateClick(() => send("deny"))}>
          Skip
        </button>
        {note && (
          <button class="primary" {...onDeliberateClick(() => send("allow", note))}>
            Send the answer
          </button>
        )}
      </div>
    </>
  );
}
