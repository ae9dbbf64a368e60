"""Gives the model a skill's instructions, of which it otherwise knows only a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.models.base import ToolSpec
from agent_ls.rules.access import Access, UsesSkill
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared, ToolError
from agent_ls.util.text import clip, did_you_mean, one_line

_MAX_DESCRIPTION_CHARS = 1024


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

    @property
    def full_text(self) -> str:
        """The text for the model. A skill's also says where the skill's files are."""
        if not self.is_skill:
            return self.text
        text = self.text.replace("${CLAUDE_SKILL_DIR}", str(self.path.parent))
        return f"The files of this skill are in {self.path.parent}\n\n{text}"


class SkillArguments(Arguments):
    name: str


class ActivateSkill(BuiltinTool[SkillArguments]):
    name = "activate_skill"
    description = (
        "Returns a skill's instructions. When a task fits one, call this first, and follow them."
    )
    arguments = SkillArguments

    def __init__(self, skills: Sequence[Template], output_chars: int) -> None:
        self._output_chars = output_chars
        self._skills = {skill.name: skill for skill in skills}

    @property
    def spec(self) -> ToolSpec:
        # The whole list may be as long as one result, so a small window gets short lines.
        max_chars = min(_MAX_DESCRIPTION_CHARS, max(40, self._output_chars // len(self._skills)))
        lines = (f"- {s.name}: {one_line(s.description, max_chars)}" for s in self._skills.values())
        description = "\n".join([self.description, *lines])
        return replace(super().spec, description=description, is_from_file=True)

    def title(self, args: SkillArguments) -> str:
        return f"Use the skill {one_line(args.name)}"

    def access(self, args: SkillArguments) -> Access:
        return UsesSkill(args.name)

    async def prepare(self, args: SkillArguments, context: CallContext) -> Prepared:
        if not (skill := self._skills.get(args.name)):
            raise ToolError(
                f"There is no skill {args.name}.{did_you_mean(args.name, self._skills)}"
            )

        async def run() -> Output:
            return Output(clip(skill.full_text, self._output_chars * 2))

        return Prepared(run)
