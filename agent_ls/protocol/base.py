"""What all wire models share."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

VERSION = 1

Mode = Literal["plan", "ask", "edit", "auto"]
MODES: dict[Mode, str] = {
    "plan": "Only reads",
    "ask": "Asks before edits and commands",
    "edit": "Edits without asking",
    "auto": "Runs everything without asking",
}
Severity = Literal["info", "warning", "error"]


class WireModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        frozen=True,
        defer_build=True,
    )

    def to_wire(self) -> dict[str, Any]:
        # Nulls are left out because Neovim reads them as true. Python mode, because JSON mode
        # raises on a lone surrogate, which json.dumps can escape.
        return self.model_dump(by_alias=True, exclude_none=True)
