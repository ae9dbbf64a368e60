"""Gives the model a skill's instructions, of which it otherwise knows only a line."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ls.models.base import ToolSpec
from agent_ls.rules.access import Access, UsesSkill
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared, ToolError
from agent_ls.tools.template import Template
from agent_ls.util.text import clip, did_you_mean, one_line

_MAX_DESCRIPTION_CHARS = 1024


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
    def listing(self) -> list[tuple[Template, str]]:
        """Each skill, with the line by which the model knows it."""
        # The whole list may be as long as one result, so a small window gets short lines.
        max_chars = min(_MAX_DESCRIPTION_CHARS, max(40, self._output_chars // len(self._skills)))
        skills = self._skills.values()
        return [(s, f"- {s.name}: {one_line(s.description, max_chars)}") for s in skills]

    @property
    def spec(self) -> ToolSpec:
        description = "\n".join([self.description, *(line for _, line in self.listing)])
        return replace(super().spec, description=description, is_from_file=True)

    def title(self, args: SkillArguments) -> str:
        return f"Use the skill {one_line(args.name)}"

    def access(self, args: SkillArguments) -> Access:
        skill = self._skills.get(args.name)
        return UsesSkill(args.name, skill.aliases if skill else ())

    async def prepare(self, args: SkillArguments, context: CallContext) -> Prepared:
        if not (skill := self._skills.get(args.name)):
            raise ToolError(
                f"There is no skill {args.name}.{did_you_mean(args.name, self._skills)}"
            )

        async def run() -> Output:
            skill.on_use(False)
            return Output(clip(skill.full_text, self._output_chars * 2))

        return Prepared(run)
