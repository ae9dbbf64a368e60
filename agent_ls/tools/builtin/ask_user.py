"""Puts the model's own question to the user, and returns the answer."""

import re
from string import ascii_uppercase
from typing import Annotated

from pydantic import AfterValidator, Field

from agent_ls.protocol.questions import Answer, Option, Question
from agent_ls.rules.access import Access, OwnState
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared
from agent_ls.util.text import clip

_MAX_ANSWER_CHARS = 20_000
_ANSWERED = "The user answered: "
_NOT_ANSWERED = (
    "Nobody answered the question. The user may be replying with a prompt instead. "
    "Do not ask again: if you need the answer, end your turn now."
)
_SKIPPED = "The user skipped the question. Do not ask it again."
_ANSWER_FOLLOWS = (
    "No answer yet: the user chose no option, and may answer in their next prompt. "
    "End your turn now, with the question."
)
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def _as_one_line(text: str) -> str:
    """With more lines, or with control characters, the model could draw a question of ours."""
    if not (line := _BLANKS.sub(" ", text).strip()):
        raise ValueError("is blank")
    return line


class AskArguments(Arguments):
    question: Annotated[str, Field(max_length=600), AfterValidator(_as_one_line)]
    options: list[Annotated[str, Field(max_length=150), AfterValidator(_as_one_line)]] = Field(
        default=[], max_length=6, description='Up to 6 short answers, best first. No "Other".'
    )


class AskUser(BuiltinTool[AskArguments]):
    name = "ask_user"
    keeps_placeholders = True
    description = (
        "Asks the user one short question, and waits. They pick an option, write their own answer "
        "or skip. Not for permission to call a tool, or for what you can look up."
    )
    arguments = AskArguments

    def title(self, args: AskArguments) -> str:
        return f"Ask: {args.question}"

    def access(self, args: AskArguments) -> Access:
        return OwnState()

    async def prepare(self, args: AskArguments, context: CallContext) -> Prepared:
        choices = {f"choice{number}": text for number, text in enumerate(args.options, 1)}
        # The letter sets the model's labels apart from ours, and from each other.
        lettered = (
            Option(id=option_id, label=f"{letter}. {text}")
            for letter, (option_id, text) in zip(ascii_uppercase, choices.items(), strict=False)
        )
        question = Question(
            kind="agent",
            title=f"The model asks: {args.question}",
            message="This goes to the model, and approves no command or edit.",
            options=[
                Option(id="deny", label="Skip"),
                Option(id="allow", label="In my own words"),
                *lettered,
            ],
            call_id=context.call_id,
        )

        async def run() -> Output:
            return _result(await context.channel.ask(question), choices)

        return Prepared(run, question=question)


def answer_in(result: str) -> str | None:
    """Returns the user's answer from a call's result, or None if they gave none."""
    return result.removeprefix(_ANSWERED) if result.startswith(_ANSWERED) else None


def _result(answer: Answer | None, choices: dict[str, str]) -> Output:
    if answer is None:
        return Output(_NOT_ANSWERED)
    # Words count with any option: a client that does not know this kind sends them with `deny`.
    words = clip(answer.note or "", _MAX_ANSWER_CHARS).strip()
    if said := "\n".join(filter(None, [choices.get(answer.option_id), words])):
        return Output(_ANSWERED + said)
    if answer.option_id == "deny":
        return Output(_SKIPPED)
    return Output(_ANSWER_FOLLOWS, notice="Send your answer as the next prompt.")
