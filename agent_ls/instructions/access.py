"""Decides whether an instruction file, or a file that one imports, may be read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.instructions.instruction import Source
from agent_ls.rules.policy import Policy
from agent_ls.rules.restriction import about
from agent_ls.settings.paths import needs_trust
from agent_ls.util.system import is_within
from agent_ls.workspace.ignored_file import is_ignored

_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")


@dataclass(frozen=True)
class FileAccess:
    """Holds the rules and the repository's bounds against the files of one load.

    Trust plays no part. It does not cover instruction files, which can change without a review.
    """

    policy: Policy
    # The top folder of each repository in the workspace.
    tops: Sequence[Path]
    environ: Mapping[str, str]

    def objection(self, path: Path, source: Source) -> str | None:
        """Returns why the source, or a file or folder that it leads to, is withheld, or None."""
        if source.scope == "system" and path == source.path:
            return None
        is_import = path != source.path and os.path.isfile(path)
        if self.policy.hides(path, "Read") or (is_import and self.policy.restricts_read_file(path)):
            return "A rule keeps that file from the model"
        real = Path(os.path.realpath(path))
        is_own = not (needs_trust(source.scope) or source.extension_folder)
        if ".git" in self._names(real) and (is_import or not is_own):
            return "Git's own files are never sent"
        return None if is_own else self._objection_to_others(path, real, source)

    def _objection_to_others(self, path: Path, real: Path, source: Source) -> str | None:
        """Returns why a project or an extension may not send this file, or None."""
        bounds = self.policy.bounds
        if source.extension_folder and is_within(real, source.extension_folder):
            return None
        if bounds and bounds.is_secret(path):
            return "The sandbox keeps that file from the model"
        if self._is_allowed(real):
            return None
        if self._is_inside(real):
            if not self._may_be_private(real):
                return None
            where = "It is hidden or ignored by Git, so it may hold secrets"
        elif self._is_inside(path):
            where = "It is a link that leads out of the project"
        else:
            where = "It is outside the project"
        return f'{where}. To send it, add "{_rule_for(real)}" to permissions.allow in your settings'

    def _may_be_private(self, real: Path) -> bool:
        """Returns whether it is a file such as `.env`, and not one that is written for agents."""
        names = self._names(real)
        # As in `.cursorrules` and `.roo/rules/a.txt`.
        is_a_rule = any(name.endswith("rules") for name in names[:2] if names[0].startswith("."))
        if real.suffix.lower() in _MARKDOWN or is_a_rule or not os.path.isfile(real):
            return False
        is_hidden = any(name.startswith(".") for name in names)
        return is_hidden or is_ignored(real, self.policy.root, self.environ)

    def _names(self, real: Path) -> list[str]:
        """Returns the path's names in lower case, from the repository's top if it is inside."""
        depth = max((len(top.parts) for top in self.tops if is_within(real, top)), default=0)
        return [name.lower() for name in real.parts[depth:]]

    def _is_inside(self, path: Path) -> bool:
        return any(is_within(path, top) for top in self.tops)

    def _is_allowed(self, real: Path) -> bool:
        rules = about(self.policy.allow, "read")
        return any(rule.matches_path(real, self.policy.root) for rule in rules)


def _rule_for(real: Path) -> str:
    """Returns the allow rule for just this file or folder."""
    home = Path(os.path.realpath(Path.home()))
    if real.is_relative_to(home):
        pattern = f"~/{real.relative_to(home).as_posix()}"
    else:
        pattern = f"//{real.as_posix().lstrip('/')}"
    return f"Read({pattern}/**)" if os.path.isdir(real) else f"Read({pattern})"
