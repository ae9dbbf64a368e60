"""Works out which paths one command may write, may only read, and cannot see."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from agent_ls.rules.bounds import Bounds
from agent_ls.rules.programs.git import top_level
from agent_ls.util import files
from agent_ls.util.system import is_within
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.sandbox import git
from agent_ls.workspace.sandbox.backend import Layout, SandboxError
from agent_ls.workspace.sandbox.environment import git_variables
from agent_ls.workspace.sandbox.rule_matches import RuleMatches
from agent_ls.workspace.sandbox.stand_ins import StandIns

# Each takes a mount, and bubblewrap's time grows with their square.
MAX_CLOSED_PATHS = 1000
_NPM_CREDENTIAL = re.compile(rb"(?im)^(?>[^=\n]*?(_auth|_password|key))[^=\n]*=.*$|(?<=//)[^/\s]+@")


class LayoutBuilder:
    """Builds the layouts of one chat's commands, from the disk as it is then. It blocks."""

    def __init__(self, tracker: ChangeTracker, cache: Path, own_folder: Path) -> None:
        """`own_folder` takes the files that the sandbox shows to commands in place of others."""
        self._tracker, self._cache, self._own_folder = tracker, cache, own_folder
        # Each remembers its search for one list of rules.
        self._by_read_rules, self._by_edit_rules = RuleMatches(), RuleMatches()
        self._by_deny_write = RuleMatches()
        self._nested_repositories: list[str] | None = None

    def build(self, bounds: Bounds, env: Mapping[str, str], *, is_background: bool) -> Layout:
        """Returns the layout of a command that is about to start. Raises OSError."""
        by_rules = self._hidden_by_rules(bounds)
        secret = [path for path in _existing(bounds.secret) if path not in bounds.folders]
        denied = self._by_deny_write.find(bounds.settings.deny_write, bounds.folders)
        protected = [*_existing([*bounds.protected, *self._gits_paths(bounds)]), *denied]
        protected += self._denied_and_untracked(bounds, is_background=is_background)
        shared = [path for folder in bounds.folders for path in git.shared_folders(folder)]
        extra = _outside(_existing([*bounds.extra_writable(), *shared]), [*secret, *protected])
        layout = Layout(
            cwd=bounds.root,
            temporary=bounds.temporary,
            writable=_outside([*_existing(bounds.folders), *extra, self._cache], by_rules),
            hidden=dict.fromkeys(secret, "") | by_rules,
            readable=[self._own_folder, *_outside(_existing(bounds.readable), by_rules)],
            needed=[Path.home(), Path(sys.base_prefix), *_program_folders(env)],
        )
        read_only = [path for path in protected if layout.may_write(path)]
        # Inside a closed folder, a second mount would only cost time.
        hidden = {p: why for p, why in layout.hidden.items() if not layout.hider_of(p.parent)}
        if len(hidden) + len(read_only) > MAX_CLOSED_PATHS:
            raise SandboxError(
                f"The deny rules cover over {MAX_CLOSED_PATHS:,} separate paths, which is more "
                "than the sandbox can close. Name their folders instead, as in Read(./logs/**)."
            )
        read_only = [path for path in read_only if not _is_in_any(path.parent, read_only)]
        stand_ins = StandIns(
            self._tracker.repositories,
            self._own_folder,
            is_in_view=lambda path: not (layout.hider_of(path) or bounds.is_replaced(path)),
        )
        stand_ins.add(hidden, bounds.folders)
        return replace(
            layout,
            read_only=read_only,
            hidden=hidden,
            stand_ins=stand_ins.by_path | self._npm_settings(by_rules),
            variables=git_variables(env, stand_ins.git_config),
        )

    def _hidden_by_rules(self, bounds: Bounds) -> dict[Path, str]:
        rules = [*bounds.denied_reads, *bounds.settings.deny_read]
        found = self._by_read_rules.find(rules, bounds.folders)
        for path, rule in found.items():
            if is_within(bounds.root, path):
                raise SandboxError(f"{rule.named} would hide the whole project. Narrow it.")
        return {path: rule.named for path, rule in found.items()}

    def _denied_and_untracked(self, bounds: Bounds, *, is_background: bool) -> list[Path]:
        """Returns what `Edit` rules deny, wherever change tracking would not see it changed.

        Elsewhere tracking does better, since it lets Git and package managers through.
        """
        if not (is_background or bounds.settings.allow_write):
            return []
        found = self._by_edit_rules.find(bounds.denied_edits, bounds.folders)
        return list(found) if is_background else _outside(found, bounds.folders)

    def _gits_paths(self, bounds: Bounds) -> Iterator[Path]:
        # Only those that were there first. The agent must be able to remove a clone that it made.
        if self._nested_repositories is None:
            self._nested_repositories = self._tracker.repository_tops
        tops = {*map(top_level, bounds.folders), *map(Path, self._nested_repositories or ())}
        for top in filter(None, tops):
            yield from git.steering_paths(top, self._tracker.repositories)

    def _npm_settings(self, by_rules: Mapping[Path, str]) -> dict[Path, Path]:
        """Returns a stand-in for ~/.npmrc without its tokens, since it also names the registry."""
        path, copy = Path.home() / ".npmrc", self._own_folder / "npmrc"
        with contextlib.suppress(OSError):
            public = _NPM_CREDENTIAL.sub(b"", files.read_bytes(path, 1_000_000))
            if not (copy.exists() and copy.read_bytes() == public):
                files.write_bytes(copy, public, 0o600, is_synced=False)
            return dict.fromkeys(_outside(_existing([path]), by_rules), copy)
        return {}


def _existing(paths: Iterable[Path]) -> list[Path]:
    """Returns the real paths of those that exist. Mounting on any other would create it."""
    there = (path for path in paths if os.access(path, os.F_OK))
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in there))


def _is_in_any(path: Path, folders: Iterable[Path]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def _outside(paths: Iterable[Path], closed: Iterable[Path]) -> list[Path]:
    return [path for path in paths if not _is_in_any(path, closed)]


def _program_folders(env: Mapping[str, str]) -> list[Path]:
    return [Path(f) for f in env.get("PATH", "").split(os.pathsep) if os.path.isabs(f)]
