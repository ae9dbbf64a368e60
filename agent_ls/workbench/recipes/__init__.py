"""Hooks to start from. Each is copied as it is, and docs/guides/hooks.md explains it."""

from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.util.jsonc import Json


@dataclass(frozen=True)
class Recipe:
    """A hook to start from: the script `ID.py` in this folder, and its entry's settings."""

    id: str
    title: str
    event: str
    matcher: str | None = None
    options: Json = field(default_factory=dict)

    @property
    def script(self) -> str:
        return Path(__file__).with_name(f"{self.id}.py").read_text("utf-8")


RECIPES = (
    Recipe("guard", "Block a dangerous command", "PreToolUse", "Bash"),
    Recipe(
        "redact",
        "Redact personal data",
        "BeforeModel",
        options={"toolText": True, "onFailure": "block"},
    ),
    Recipe("format", "Format after an edit", "PostToolUse", "Edit|Write"),
    Recipe("tests", "Keep going until the tests pass", "Stop", options={"timeout": 300}),
)
