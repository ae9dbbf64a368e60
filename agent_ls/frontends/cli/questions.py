"""Puts a question to somebody at a terminal, and reads their answer. `run` and `chat` share it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent_ls.frontends.choices import with_shown_choices
from agent_ls.frontends.wording import shown_message
from agent_ls.protocol.questions import Answer, Question

# Words that would be sent as a note with a no, and that mean yes.
_YES_AND_MORE = re.compile(r"(?i)(y|yes)[^\w'-]|(yeah|yep|ok|okay|sure|allow|go ahead)\b")


@dataclass(frozen=True)
class QuestionDialog:
    """Shows a question as lines of text, and reads typed lines until one is an answer."""

    # Takes a text and its style.
    tell: Callable[[str, str], None]
    tell_diff: Callable[[str], None]
    # Takes a prompt. Returns a line that was typed after it appeared, or None if input has ended.
    read_reply: Callable[[str], Awaitable[str | None]]
    # Takes a sentence that was typed at a question that has no use for one.
    keep: Callable[[str], None] = lambda _: None

    async def ask(self, question: Question) -> Answer | None:
        if question.kind == "agent":
            return await self._ask_for_the_model(question)
        question = with_shown_choices(question)
        self._show(question)
        while (typed := await self.read_reply(_prompt_of(question))) is not None:
            if _has_details(question) and typed.lower() == "d":
                self.tell_diff(question.diff or "")
                self._show(question)
            elif _takes_note(question) and _YES_AND_MORE.match(typed):
                self.tell('To agree, type only y. To refuse with words, start them with "no".', "")
            elif answer := _answer_of(question, typed):
                return answer
            else:
                if " " in typed:
                    self.keep(typed)
                self.tell(f"Type a number from 1 to {len(question.options)}.", "")
        return None

    def _show(self, question: Question) -> None:
        self.tell(f"\n{question.title}", "bold yellow")
        if question.message:
            self.tell(shown_message(question), "")
        if question.command:
            self.tell(f"$ {question.command}", "")
        if question.diff and not _has_details(question):
            self.tell_diff(question.diff)
        for number, option in enumerate(question.options, 1):
            self.tell(f"  {number}. {option.label}", "bold")

    async def _ask_for_the_model(self, question: Question) -> Answer | None:
        """Asks the model's own question. Its options go by letter, as a number may be an answer."""
        self.tell(f"\n{question.title}", "bold cyan")
        self.tell(question.message, "")
        for option in question.choices:
            self.tell(f"  {option.label}", "bold")
        ids = {option.label[0].lower(): option.id for option in question.choices} | {"skip": "deny"}
        prompt = f'{"A letter, your" if question.choices else "Your"} own words, or "skip": '
        while (typed := await self.read_reply(prompt)) == "":
            pass
        if typed is None:
            return None
        chosen = ids.get(typed.lower().removesuffix("."))
        return Answer(option_id=chosen) if chosen else Answer(option_id="allow", note=typed)


def _has_details(question: Question) -> bool:
    """Returns whether the diff is printed only on request. One about trust can be very long."""
    return question.kind == "trust" and bool(question.diff)


def _takes_note(question: Question) -> bool:
    return bool(question.call_id) or question.kind == "plan"


def _prompt_of(question: Question) -> str:
    other = ""
    if _has_details(question):
        other = ", or d for the details"
    elif question.kind == "plan":
        other = ", or what to change in the plan"
    elif question.kind == "changes":
        other = ", or words for the model, which put the files back"
    elif question.call_id:
        other = ", or what the model should do instead"
    return f"Your choice{other} [1]: "


def _answer_of(question: Question, typed: str) -> Answer | None:
    """Returns the answer that a typed line stands for, or None if it stands for none."""
    ids: dict[str, str | None] = {
        str(number): option.id for number, option in enumerate(question.options, 1)
    }
    ids[""] = ids["1"]
    if question.kind == "changes":
        # "Put it back?" has two kinds of no, and neither may put the files back as a note does.
        keep = "allow" if "allow" in ids.values() else None
        ids |= {"y": "putBack", "yes": "putBack", "put back": "putBack"}
        ids |= {"keep": keep, "stop": "deny"}
        if re.match(r"(n|no|keep|stop|leave)\b", typed.lower()):
            ids.setdefault(typed.lower(), None)
    else:
        ids |= {"y": "allow", "yes": "allow", "n": "deny", "no": "deny"}
    if typed.lower() in ids:
        return Answer(option_id=chosen) if (chosen := ids[typed.lower()]) else None
    # A number that is not on the list is a slip, and no note.
    if not _takes_note(question) or typed.isdigit():
        return None
    return Answer(option_id="putBack" if question.kind == "changes" else "deny", note=typed)
