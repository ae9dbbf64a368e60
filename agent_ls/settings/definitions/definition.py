"""One command, skill or sub-agent as it was read, with the powers in its front matter."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from agent_ls.agent.subagent import AgentDefinition
from agent_ls.dialects.claude_code.files import ClaudeCodeFiles
from agent_ls.dialects.files import SourceFile, Unapplied
from agent_ls.dialects.registry import IMPORTERS
from agent_ls.rules.rule import Rule
from agent_ls.settings.definitions.locations import Location
from agent_ls.settings.layer import Layer
from agent_ls.settings.parsing import read_front_matter
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.top_layers import from_top
from agent_ls.tools.template import Template
from agent_ls.util.jsonc import Json
from agent_ls.util.system import is_within

Value = TypeVar("Value", Template, AgentDefinition)

_CLAUDE_CODE = next(each for each in IMPORTERS if isinstance(each, ClaudeCodeFiles))
_TOOL_ENTRY = re.compile(r"[\w*][\w*.:-]*(?:\((?:[^()]|\([^()]*\))*\))?")


@dataclass(frozen=True)
class Definition(Generic[Value]):
    value: Value
    path: Path
    location: Location
    # The hooks and rules that hold while it is in use. None if it has neither.
    powers: Layer | None = None
    # For a sub-agent, the part of its file that trust covers. The instructions are only text.
    head: str = ""

    @property
    def is_guarded(self) -> bool:
        """Whether it has a guard on tools, without which it must not be used."""
        hooks = self.powers.hooks if self.powers else ()
        return any(hook.event == "PreToolUse" for hook in hooks)

    @property
    def restricts(self) -> bool:
        powers = self.powers
        return bool(powers and (powers.deny or any(hook.can_withhold for hook in powers.hooks)))


@dataclass
class Definitions:
    """All that one loading of the settings found, in an order in which later ones win."""

    templates: list[Definition[Template]] = field(default_factory=list)
    agents: list[Definition[AgentDefinition]] = field(default_factory=list)
    # The plugins' locations, whose files the model may read.
    plugins: list[Location] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unapplied: list[Unapplied] = field(default_factory=list)

    @property
    def layers(self) -> list[Layer]:
        return [each.powers for each in (*self.templates, *self.agents) if each.powers]

    def users_files_in(self, root: Path, locations: Iterable[Location]) -> Iterator[Path]:
        """Yields the user's own definitions, and folders for them, that are really in the project.

        No trust covers those, so an edit there could give the agent hooks and rules of its own.
        """
        every = (*self.templates, *self.agents)
        files = (each.path for each in every if not needs_trust(each.location.scope))
        folders = (path for at in locations if not needs_trust(at.scope) for path in at.parts)
        for real in map(Path, map(os.path.realpath, (*files, *folders))):
            if real != root and is_within(real, root):
                yield real

    def note_unread(
        self, path: Path, fields: Json, unread: Collection[str], restricting: Collection[str] = ()
    ) -> None:
        """Lists those of the file's fields that do something in their own agent, and not here."""
        self.unapplied += (
            Unapplied(path, f"{key} in front matter", is_protection=key in restricting)
            for key, value in fields.items()
            if key in (*unread, *restricting) and value not in (None, "", False, "inherit")
        )


def powers_of(
    name: str, path: Path, location: Location, hooks: Any, allowed: Any = None, denied: Any = None
) -> Layer | None:
    """Returns the hooks and rules of a file's front matter as a layer, if there are any."""
    variables = dict(location.variables)
    if path.name.lower() == "skill.md":
        variables["CLAUDE_SKILL_DIR"] = str(path.parent)
    rules = {
        kind: [_with_folders(entry, variables) for entry in tool_entries(listed)]
        for kind, listed in (("allow", allowed), ("deny", denied))
    }
    if not (hooks or any(rules.values())):
        return None
    # Every skill's file has the same name, so its own name keeps its hooks' ids apart.
    file = SourceFile(location.scope, path, name, variables)
    raw = {"hooks": hooks, "permissions": rules}
    layer = read_front_matter(file, None if location.is_ours else _CLAUDE_CODE, raw)
    return from_top(layer, location.top) if location.top else layer


def is_narrow(rule: Rule) -> bool:
    """Returns whether an allow rule is for some uses of a tool, or for one MCP tool."""
    if rule.subject == "mcp":
        return rule.tool.count("__") > 1 and "*" not in rule.tool
    return bool(re.search(r"\w", (rule.pattern or "").removeprefix("domain:")))


def tool_entries(listed: Any) -> Iterator[str]:
    """Splits a list of tools into its entries, keeping one such as `Bash(git *)` whole."""
    for item in listed if isinstance(listed, list) else [listed or ""]:
        yield from _TOOL_ENTRY.findall(str(item))


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """Returns the text with these variables filled in, and all others left as they are."""
    return re.sub(r"\$\{(\w+)\}", lambda name: variables.get(name[1], name[0]), text)


def _with_folders(rule: str, variables: Mapping[str, str]) -> str:
    """Fills a rule's variables in. In a command, a folder with a space must stay one word."""
    is_quoted = not rule.startswith("Bash(") or re.search(r"[\"']\$\{", rule)
    quoted = variables if is_quoted else {k: shlex.quote(v) for k, v in variables.items()}
    return with_variables(rule, quoted)
