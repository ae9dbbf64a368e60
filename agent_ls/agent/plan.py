"""The question that ends a turn in plan mode: whether to carry the plan out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ls.channel import Channel
from agent_ls.protocol.base import Mode
from agent_ls.protocol.questions import Option, Question

GO_AHEAD = "Plan mode is over. Carry out your plan."

# The system prompt asks for such a heading. Without one, the prompt and the answer's end decide.
_PLAN_TITLE = r"(?i:((the|my|proposed|revised|updated|implementation)\ )*plan)"
_PLAN_HEADING = re.compile(
    rf"""
    ^(\#+\ (\*\*)?|\*\*){_PLAN_TITLE}(\*\*)?(:|\s*$)  # "## Plan", "**My plan:** ..."
    | ^\#+\ {_PLAN_TITLE}\ (for|to|[-\u2013\u2014])\s
    | ^Plan:
    """,
    re.MULTILINE | re.VERBOSE,
)
_ASKS_ABOUT = re.compile(
    r"""
    ((can|could|would)\ you\ )?(please,?\ )?
    ( what|why|where|when|which|who|how
    | is|are|was|were|does|did|has|(can|could|should|do)\ (i|we)|do\ (you|they)
    | explain|describe|show|tell|summari[sz]e|(list|find)(?!.*\ (and|then)\b)
    )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
_YES_LABELS: dict[Mode, str] = {
    "ask": "Yes, and ask before each change",
    "edit": "Yes, and edit files without asking",
    "sandbox": "Yes, and work without asking, in the sandbox",
    "auto": "Yes, and run everything without asking",
}


@dataclass(frozen=True)
class PlanDecision:
    """The user's answer to a plan. If the mode is still `plan`, the note asks for a better one."""

    mode: Mode
    note: str


def is_plan(prompt: str, answer: str) -> bool:
    """Returns whether the answer is a plan, and not the answer to a question or a question back."""
    if _PLAN_HEADING.search(answer):
        return True
    prompt, answer = prompt.strip(), answer.strip()
    is_asked = bool(_ASKS_ABOUT.match(prompt)) or prompt.endswith(_QUESTION_MARKS)
    return bool(answer) and not is_asked and not answer.endswith(_QUESTION_MARKS)


async def offer_to_carry_out(channel: Channel, allowed: Sequence[Mode]) -> PlanDecision | None:
    """Asks whether to carry out the plan. Returns None if there is nothing more to do.

    It offers `ask` and `edit`. If neither is allowed, it offers the strictest mode that is.
    """
    working: list[Mode] = [mode for mode in _YES_LABELS if mode in allowed]
    offered: list[Mode] = [mode for mode in working if mode in ("ask", "edit")] or working[:1]
    if not offered:
        return None
    if not channel.is_attended:
        channel.notice(
            "info", f"Nothing was changed. To carry the plan out, resume with --mode {offered[-1]}."
        )
        return None
    # Every question has an option `allow`.
    by_id: dict[str, Mode] = dict(zip(("allow", "edit"), offered, strict=False))
    question = Question(
        kind="plan",
        title="Carry out this plan?",
        message="Plan mode changes nothing until you agree.",
        options=[
            Option(id="deny", label="No, stay in plan mode"),
            *(Option(id=name, label=_YES_LABELS[mode]) for name, mode in by_id.items()),
        ],
    )
    if not (answer := await channel.ask(question)):
        return None
    decision = PlanDecision(by_id.get(answer.option_id, "plan"), (answer.note or "").strip())
    return decision if decision.mode != "plan" or decision.note else None
