"""The question that ends a turn in plan mode: whether to carry the plan out."""

from agent_ls.channel import Channel, is_yes
from agent_ls.protocol.base import Mode
from agent_ls.protocol.questions import Option, Question

GO_AHEAD = "Plan mode is over. Carry out your plan."


async def offer_to_carry_out(channel: Channel) -> Mode | None:
    """Asks whether to carry out the plan. Returns the mode to do that in, or None for no."""
    if not channel.is_attended:
        channel.notice(
            "info", "Nothing was changed. To carry the plan out, resume with --mode edit."
        )
        return None
    question = Question(
        kind="plan",
        title="Carry out this plan?",
        message="Nothing has been changed so far.",
        options=[
            Option(id="deny", label="No, stay in plan mode"),
            Option(id="allow", label="Yes, and ask before each change"),
            Option(id="edit", label="Yes, and edit files without asking"),
        ],
    )
    answer = await channel.ask(question)
    if not is_yes(answer):
        return None
    return "edit" if answer.option_id == "edit" else "ask"
