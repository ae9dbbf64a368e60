"""Reads slash commands and skills. They are only text, so they need no trust."""

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_ls.settings import front_matter
from agent_ls.settings.paths import Paths, needs_trust
from agent_ls.settings.watch import Watch
from agent_ls.tools.builtin.activate_skill import Template
from agent_ls.util.jsonc import Json
from agent_ls.util.system import is_within
from agent_ls.util.text import one_line


@dataclass
class Templates:
    """One reading of the commands and skills. `watch` tells when it is out of date."""

    by_name: dict[str, Template] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    watch: Watch = field(default_factory=Watch)


def read_templates(paths: Paths) -> Templates:
    """Reads every command and skill. Of two with one name, the later folder's wins."""
    templates = Templates()
    for scope, folder in paths.agent_folders:
        for name, path in _files(folder, templates.watch):
            try:
                if needs_trust(scope) and not is_within(Path(os.path.realpath(path)), paths.root):
                    raise ValueError("it is a link that leads out of the project")
                if (text := templates.watch.read_text(path)) is not None:
                    template = _template(name, path, text, templates.warnings)
                    templates.by_name[template.name] = template
            except (OSError, ValueError, RecursionError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                templates.warnings.append(f"{path} is not loaded: {cause}.")
            templates.warnings += templates.watch.encoding_warnings(path)
    return templates


def _files(folder: Path, watch: Watch) -> Iterator[tuple[str, Path]]:
    """Yields the name and path of each command and skill in an agent's folder."""
    for path in front_matter.files_under(folder / "commands", watch):
        if path.suffix.lower() in (".md", ".toml"):
            yield ":".join(path.relative_to(folder / "commands").with_suffix("").parts), path
    for skill in watch.list_folder(folder / "skills"):
        for path in watch.list_folder(skill):
            if path.name.lower() == "skill.md":
                yield skill.name, path


def _template(name: str, path: Path, text: str, warnings: list[str]) -> Template:
    """Parses a command or a skill, and adds to `warnings`. Raises ValueError."""
    fields, body = _parts(path, text)
    if not body:
        raise ValueError("it has no prompt")
    warnings.extend(front_matter.hook_warnings(path, fields))
    hint = fields.get("argument-hint")
    command = Template(
        name=re.sub(r"\s+", "-", name),
        description=str(
            fields.get("description") or one_line(body.partition("\n")[0].lstrip("# "))
        ),
        text=body,
        path=path,
        argument_hint=one_line(str(hint)) if hint else None,
    )
    if path.name.lower() != "skill.md":
        return command
    return replace(
        command,
        name=re.sub(r"\s+", "-", one_line(str(fields.get("name") or name))),
        is_skill=True,
        is_for_user=str(fields.get("user-invocable")).lower() != "false",
        is_for_model=str(fields.get("disable-model-invocation")).lower() != "true",
    )


def _parts(path: Path, text: str) -> tuple[Json, str]:
    """Returns a file's fields and its prompt, from TOML or from Markdown with front matter."""
    if path.suffix.lower() == ".toml":
        fields = tomllib.loads(text)
        prompt = fields.get("prompt")
        return fields, prompt.strip() if isinstance(prompt, str) else ""
    head, body = front_matter.split(text)
    return front_matter.parse_leniently(head) if head else {}, body
