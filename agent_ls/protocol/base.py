"""What all wire models share."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

VERSION = 1

Mode = Literal["plan", "ask", "edit", "sandbox", "auto"]
# The strictest comes first.
MODES: dict[Mode, str] = {
    "plan": "Only reads",
    "ask": "Asks before edits and commands",
    "edit": "Edits without asking",
    "sandbox": "Edits and runs commands without asking, in a sandbox",
    "auto": "Runs everything without asking",
}
Effort = Literal["low", "medium", "high", "max"]
EFFORTS: dict[Effort, str] = {
    "low": "Thinks little, for quick and cheap answers",
    "medium": "Thinks a moderate amount",
    "high": "Thinks hard",
    "max": "Thinks as much as the model can",
}
DeciderKind = Literal["mode", "rule", "hook", "user", "sandbox"]
Placement = Literal["inside", "outside"]
Severity = Literal["info", "warning", "error"]
# A private field, which the public schema leaves out. See `PrivateEventFields`.
IsRepeat = Annotated[SkipJsonSchema[bool | None], Field(alias="_isRepeat")]


def is_stricter(mode: Mode, other: Mode) -> bool:
    """Returns whether `mode` lets less run without a question than `other` does."""
    order = list(MODES)
    return order.index(mode) < order.index(other)


class WireModel(BaseModel):
    """The base of every message. It is immutable, and its keys are in camel case on the wire."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        frozen=True,
        defer_build=True,
    )

    def to_wire(self) -> dict[str, Any]:
        """Returns the message as JSON data, without the fields that are None."""
        # Nulls are left out because Neovim reads them as true. Python mode, because JSON mode
        # raises on a lone surrogate, which json.dumps can escape.
        return self.model_dump(by_alias=True, exclude_none=True)
