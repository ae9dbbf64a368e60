"""A slash command or a skill: a text that the user or the model brings into the chat."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.models.messages import Image, Text

# How the text of every skill starts, by which a compaction finds it.
SKILL_LEAD = "The files of this skill are in "


@dataclass(frozen=True)
class Template:
    """A slash command or a skill."""

    name: str
    description: str
    text: str
    path: Path
    argument_hint: str | None = None
    is_skill: bool = False
    is_for_user: bool = True
    is_for_model: bool = False
    is_from_plugin: bool = False
    # A skill's name by its folder, if its front matter gives another. Claude Code goes by this one.
    aliases: tuple[str, ...] = ()
    # Puts its front matter in force. It is told whether the user typed the command.
    on_use: Callable[[bool], None] = field(default=lambda _: None, compare=False)
    # For an MCP server's prompt: takes the arguments, and stands in for `text`. Raises ToolError.
    fetch: Callable[[str], Awaitable[Sequence[Text | Image]]] | None = None

    @property
    def full_text(self) -> str:
        """The text for the model. A skill's also says where the skill's files are."""
        if not self.is_skill:
            return self.text
        text = self.text.replace("${CLAUDE_SKILL_DIR}", str(self.path.parent))
        return f"{SKILL_LEAD}{self.path.parent}\n\n{text}"
