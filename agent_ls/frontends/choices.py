"""Words a hook's own choices for people. Programs get the hook's labels as they are."""

import itertools
import re
from typing import TypeVar

from agent_ls.protocol.questions import Option, Question

Q = TypeVar("Q", bound=Question)
_ALLOW_AS_IT_IS = Option(id="allow", label="Allow as it is")


def with_shown_choices(question: Q) -> Q:
    """Returns the question with Deny, the hooks' choices, and only then Allow, if it has choices.

    Each label says whether it allows, since most front ends show nothing else. No two are alike,
    since a plain LSP client answers with the label.
    """
    choices = [option for option in question.options if option.decision]
    if not choices:
        return question
    deny, *rest = (option for option in question.options if not option.decision)
    last, shown = [_ALLOW_AS_IT_IS if option.id == "allow" else option for option in rest], [deny]
    for choice in choices:
        lead = (choice.decision or "").title()
        label = (
            choice.label if re.match(rf"{lead}( |$)", choice.label) else f"{lead}: {choice.label}"
        )
        taken = {option.label for option in (*shown, *last)}
        labels = itertools.chain([label], (f"{label} ({n})" for n in itertools.count(2)))
        shown.append(choice.model_copy(update={"label": next(t for t in labels if t not in taken)}))
    return question.model_copy(update={"options": [*shown, *last]})
