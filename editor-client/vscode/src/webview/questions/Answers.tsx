import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Option } from "../../protocol";
import { revealHidden } from "../../shared/plainText";
import {
  hasHooksChoices,
  hooksDecision,
  isSandboxAnswer,
  isWiderAnswer,
  noteGoesWith,
  type Question,
} from "../../shared/questionParts";
import { Icon } from "../components/Icon";
import { postToHost } from "../host";
import { useAnswerDraft } from "./useAnswerDraft";
import { useDeliberateClick } from "./useDeliberateClick";

/** A card's buttons. None takes the focus by itself, so no key meant for elsewhere can answer. */
export function Answers({ question }: { question: Question }) {
  const { questionId, options } = question;
  const wider = options.filter((option) => isWiderAnswer(question, option));
  const sandbox = options.find(isSandboxAnswer);
  // What a guard objected to is not kept by the button that stands out.
  const [primaryId, more] =
    question.kind === "changes"
      ? ["putBack", "More ways to keep"]
      : ["allow", "More ways to allow"];
  // A hook that has choices of its own has not offered the plain Allow.
  const hasChoices = hasHooksChoices(question);
  const styleOf = ({ id }: Option) => (id === primaryId && !hasChoices ? "primary" : "secondary");
  const iconOf = (option: Option) => {
    if (hasChoices) return (hooksDecision(option) ?? option.id) === "deny" ? "close" : "check";
  };
  const noteFor = noteGoesWith(question);
  const [note, setNote] = useAnswerDraft(questionId);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const onDeliberateClick = useDeliberateClick();
  const menu = useRef<HTMLDivElement>(null);
  const menuButton = useRef<HTMLButtonElement>(null);

  useLayoutEffect(() => {
    menu.current?.scrollIntoView({ block: "nearest" });
  }, [isMenuOpen]);

  function choose(optionId: string) {
    const hasNote = noteFor === "any" || noteFor === optionId;
    const answer = { optionId, note: (hasNote && note.trim()) || undefined };
    postToHost({ type: "answer", questionId, answer });
  }

  function closeMenuOnEscape({ key }: KeyboardEvent) {
    if (key !== "Escape") return;
    setMenuOpen(false);
    menuButton.current?.focus();
  }

  const button = ({ id, label }: Option, style?: string, icon?: string) => (
    <button key={id} class={style} {...onDeliberateClick(() => choose(id))}>
      {icon && <Icon name={icon} />}
      {revealHidden(label)}
    </button>
  );
  const allowWithMenu = (allow: Option) => (
    <span key={allow.id} class="split">
      {button(allow, styleOf(allow), iconOf(allow))}
      {wider.length > 0 && (
        <button
          ref={menuButton}
          class={styleOf(allow)}
          aria-label={more}
          title={more}
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
          onKeyDown={closeMenuOnEscape}
        >
          <Icon name={isMenuOpen ? "chevron-up" : "chevron-down"} />
        </button>
      )}
    </span>
  );

  return (
    <>
      {noteFor === "any" && (
        <input
          aria-label="A note to go with your answer"
          placeholder="A note to go with your answer"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
      )}
      <div class={hasChoices ? "answers listed" : "answers"}>
        {options
          .filter((option) => !wider.includes(option) && option !== sandbox)
          .map((option) =>
            option.id === "allow"
              ? allowWithMenu(option)
              : button(option, styleOf(option), iconOf(option)),
          )}
      </div>
      {isMenuOpen && (
        <div ref={menu} class="menu" role="group" aria-label={more} onKeyDown={closeMenuOnEscape}>
          {wider.map((option) => button(option))}
        </div>
      )}
      {sandbox && button(sandbox, "secondary use-sandbox", "shield")}
      {noteFor === "deny" && (
        <input
          aria-label="Deny, and tell the agent why"
          placeholder="Or deny, and say why"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={({ key, isComposing }) =>
            key === "Enter" && !isComposing && note.trim() && choose("deny")
          }
        />
      )}
    </>
  );
}
