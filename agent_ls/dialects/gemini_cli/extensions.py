"""Finds Gemini CLI's installed extensions, and the parts of each."""

import fnmatch
import os
from collections.abc import Iterator
from pathlib import Path

from agent_ls.dialects import homes
from agent_ls.dialects.files import Plugin, SearchScope, SourceFile, paths_inside
from agent_ls.hooks.hook import Scope
from agent_ls.util.json_values import section, strings
from agent_ls.util.jsonc import Json

MANIFEST = "gemini-extension.json"


def installed_extensions(search: SearchScope) -> Iterator[Plugin]:
    """Yields the extensions that are enabled for this project."""
    disk, extensions = search.disk, homes.gemini_cli(search.environ) / "extensions"
    for folder in filter(os.path.isdir, disk.list_folder(extensions)):
        install = disk.read_index(folder / ".gemini-extension-install.json")
        if install.get("type") == "link" and strings([install.get("source")]):
            folder = Path(install["source"])
        has_hooks = bool(disk.list_folder(folder / "hooks"))
        name = disk.read_index(folder / MANIFEST, may_hide_guards=has_hooks).get("name")
        rules = disk.read_index(extensions / "extension-enablement.json", may_hide_guards=has_hooks)
        if isinstance(name, str) and _is_enabled(section(rules, name), search.root):
            yield read_extension(folder, "user", search)


def read_extension(folder: Path, scope: Scope, search: SearchScope) -> Plugin:
    variables = {"extensionPath": str(folder), "workspacePath": str(search.root)}
    manifest = search.disk.read_index(folder / MANIFEST, may_hide_guards=False)
    context = manifest.get("contextFileName") or "GEMINI.md"
    return Plugin(
        (*strings([manifest.get("name") or None]), folder.name)[0],
        scope,
        folder,
        variables,
        hook_files=[SourceFile(scope, folder / "hooks/hooks.json", folder.name, variables)],
        # Its servers keep their own names, since Gemini CLI's hooks and policies use those.
        manifest=SourceFile(scope, folder / MANIFEST, variables=variables),
        commands=[folder / "commands"],
        skills=[folder / "skills"],
        agents=[folder / "agents"],
        instructions=paths_inside(folder, (*strings([context]), *strings(context)), search.disk),
    )


def _is_enabled(enablement: Json, root: Path) -> bool:
    """Returns whether an extension is enabled for this project.

    The last override that matches decides, and one that starts with `!` disables.
    """
    root_path = "/" + f"{root.as_posix()}/".lstrip("/")
    rules = strings(enablement.get("overrides"))
    matching = [
        r for r in rules if fnmatch.fnmatchcase(root_path, r.lstrip("!").replace("[", "[[]"))
    ]
    return not (matching and matching[-1].startswith("!"))
