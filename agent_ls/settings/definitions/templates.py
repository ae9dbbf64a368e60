"""Reads slash commands and skills. Their text needs no trust, but their front matter may."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.settings.definitions import front_matter
from agent_ls.settings.definitions.definition import (
    Definition,
    Definitions,
    is_narrow,
    powers_of,
    with_variables,
)
from agent_ls.settings.definitions.locations import Location
from agent_ls.settings.layer import Layer
from agent_ls.settings.watch import Watch
from agent_ls.tools.template import Template
from agent_ls.util.json_values import section
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

_UNREAD = ("model", "effort", "context", "agent", "paths", "arguments", "shell")
_MAX_SKILL_DEPTH = 3


def read_templates(location: Location, found: Definitions, watch: Watch) -> None:
    """Adds the location's commands and skills to `found`. A bad file becomes a warning."""
    for name, path in _files(location, found, watch):
        try:
            location.check_link(path)
            if (text := watch.read_text(path)) is not None:
                fields, body = _parts(path, text)
                if re.match(r"---\n[\w-]+:", body):
                    found.warnings.append(f"{path}: its front matter is not read. End it with ---.")
                template = _template(name, path, fields, body, location, watch)
                listed = (fields.get(key) for key in ("allowed-tools", "disallowed-tools"))
                powers = powers_of(template.name, path, location, fields.get("hooks"), *listed)
                if powers and powers.allow:
                    powers.prompt = _under_trust(template, powers)
                found.templates.append(Definition(template, path, location, powers))
                found.note_unread(path, fields, _UNREAD)
        except (OSError, ValueError, RecursionError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            found.warnings.append(f"{path} is not loaded: {cause}.")
        found.warnings += watch.encoding_warnings(path)


def _under_trust(template: Template, powers: Layer) -> Json:
    """Returns what trust covers besides the allow rules, since those would serve any new text.

    A narrow rule is safe whatever the text says, unless the text runs commands by itself.
    """
    is_covered = re.search(r"!`|```!", template.text) or not all(map(is_narrow, powers.allow))
    lines = {"text": template.text.split("\n")} if is_covered else {}
    return {"isForModel": template.is_for_model, **lines}


def _files(location: Location, found: Definitions, watch: Watch) -> Iterator[tuple[str, Path]]:
    """Yields the name and path of each command and skill."""
    for start in location.commands:
        for path in front_matter.files_under(start, watch):
            if path.suffix.lower() in (".md", ".toml"):
                inside = path.relative_to(start.parent if path == start else start)
                yield ":".join(inside.with_suffix("").parts), path
    for start in location.skills:
        # A manifest may name one skill, and not the folder of them.
        is_one = start.name != "skills"
        folders = [start] if is_one else watch.list_folder(start)
        found.unapplied += (
            Unapplied(path, "", "A skill must be a file SKILL.md in a folder of its own.")
            for path in folders
            if not is_one and _is_loose_skill(path, watch)
        )
        for path in (path for folder in folders for path in _skill_files(folder, watch)):
            yield path.parent.name, path


def _is_loose_skill(path: Path, watch: Watch) -> bool:
    """Returns whether a file directly in `skills/` has front matter, as no README does."""
    with contextlib.suppress(OSError, ValueError):
        if path.suffix == ".md" and path.name.lower() != "skill.md":
            return front_matter.split(watch.read_text(path) or "")[0] is not None
    return False


def _skill_files(start: Path, watch: Watch, depth: int = _MAX_SKILL_DEPTH) -> list[Path]:
    """Returns the SKILL.md in a folder, or else those in the folders that it groups."""
    if start.name.lower() == "skill.md":
        return [start]
    entries = watch.list_folder(start)
    own = [path for path in entries if path.name.lower() == "skill.md"]
    if own or not depth or start.name.startswith(".") or start.name == "node_modules":
        return own
    folders = filter(os.path.isdir, entries)
    return [path for folder in folders for path in _skill_files(folder, watch, depth - 1)]


def _template(
    name: str, path: Path, fields: Json, body: str, location: Location, watch: Watch
) -> Template:
    """Returns a command or a skill. Raises ValueError."""
    if not body:
        raise ValueError("it has no prompt")
    is_skill, hint = path.name.lower() == "skill.md", fields.get("argument-hint")
    own_name = one_line(str(fields.get("name") or name)) if is_skill else name
    description = fields.get("description") or one_line(body.partition("\n")[0].lstrip("# "))
    command = Template(
        name=re.sub(r"\s+", "-", location.full_name(own_name)),
        description=" ".join(map(str, filter(None, (description, fields.get("when_to_use"))))),
        text=with_variables(body, location.variables),
        path=path,
        argument_hint=one_line(str(hint)) if hint else None,
        is_from_plugin=bool(location.plugin),
    )
    if not is_skill:
        return command
    is_for_model = str(fields.get("disable-model-invocation")).lower() != "true"
    return replace(
        command,
        is_skill=True,
        aliases=(location.full_name(name),) if name != own_name else (),
        is_for_user=str(fields.get("user-invocable")).lower() != "false",
        is_for_model=is_for_model and _codex_may_choose(path.parent, watch),
    )


def _codex_may_choose(skill: Path, watch: Watch) -> bool:
    """Returns whether the file that Codex keeps beside a skill lets the model pick it."""
    text = watch.read_text(skill / "agents/openai.yaml") or ""
    key = "allow_implicit_invocation"
    return key not in text or section(front_matter.parse(text), "policy").get(key) is not False


def _parts(path: Path, text: str) -> tuple[Json, str]:
    """Returns a file's fields and its prompt, from TOML or from Markdown with front matter."""
    if path.suffix.lower() == ".toml":
        fields = tomllib.loads(text)
        prompt = fields.get("prompt")
        body = prompt.strip() if isinstance(prompt, str) else ""
        return {"description": fields.get("description")}, body
    head, body = front_matter.split(text)
    return front_matter.parse_leniently(head) if head else {}, body
