"""Follows files on disk through the editor's own file watching."""

import asyncio
import contextlib
import os
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.settings.watch import Stamp, stamp_of
from agent_ls.util.system import path_of_uri

_METHOD = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
# How long a burst of changes is collected, as when Git switches branches.
_BURST_SECONDS = 0.1
# An editor answers a registration before its watcher has started.
_START_SECONDS = 0.5
_REPLY_SECONDS = 10


@dataclass(frozen=True)
class _Pattern:
    """Some entries of one folder. An editor watches a whole tree if the glob has a slash."""

    folder: Path
    glob: str
    # A folder that was deleted and made again needs a new watcher.
    inode: int


class FileWatcher:
    """Calls back when any of some paths may have changed, for one connection.

    An editor reports a deleted folder without its files, and cannot watch inside a folder that
    does not exist. So the folders above each path are watched too, and any report leads to a
    look at all the paths.
    """

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._paths: frozenset[Path] = frozenset()
        self._on_change: Callable[[], object] = lambda: None
        self._stamps: dict[Path, Stamp] = {}
        self._reported: set[Path] = set()
        self._patterns: list[_Pattern] = []
        self._registration_id = ""
        self._is_due = False
        self._task: asyncio.Task[None] | None = None
        rpc.on(_METHOD, self._on_report)

    def watch(self, paths: Iterable[Path], on_change: Callable[[], object]) -> None:
        """Replaces the files and folders to watch, which need not exist.

        A new path counts as changed once, since it may have changed after the caller read it.
        """
        before, self._paths, self._on_change = self._paths, frozenset(paths), on_change
        if self.is_supported and self._paths != before:
            self._check_soon()

    @property
    def is_supported(self) -> bool:
        """Whether the editor watches files for us. If not, nothing is called back."""
        return bool(self._capability)

    @property
    def _capability(self) -> types.DidChangeWatchedFilesClientCapabilities | None:
        workspace = self._rpc.client_capabilities.workspace
        found = workspace.did_change_watched_files if workspace else None
        return found if found and found.dynamic_registration else None

    def _on_report(self, params: types.DidChangeWatchedFilesParams) -> None:
        uris = (change.uri for change in params.changes)
        self._reported.update(path_of_uri(uri) for uri in uris if uri.startswith("file:"))
        self._check_soon()

    def _check_soon(self) -> None:
        self._is_due = True
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._check_while_due())

    async def _check_while_due(self) -> None:
        while self._is_due:
            await asyncio.sleep(_BURST_SECONDS)
            self._is_due, reported, self._reported = False, self._reported, set()
            paths = self._paths
            if await self._register(paths):
                await asyncio.sleep(_START_SECONDS)
            known, self._stamps = self._stamps, await asyncio.to_thread(_stamps_of, paths)
            changed = reported | {p for p, _ in self._stamps.items() - known.items()}
            if changed & self._paths:
                self._on_change()

    async def _register(self, paths: Collection[Path]) -> bool:
        """Has the editor watch these paths. Returns whether that took a new registration."""
        if not (capability := self._capability):
            return False
        workspace = self._rpc.workspace
        uris = [uri for uri in (workspace.root_uri, *workspace.folders) if uri]
        roots = [path_of_uri(uri) for uri in uris if uri.startswith("file:")]
        # Some editors watch a pattern's whole tree, which for the home folder is too much.
        is_root_only = not (capability.relative_pattern_support and self._rpc.is_agent_client)
        patterns = await asyncio.to_thread(_patterns_for, paths, roots, is_root_only)
        if patterns == self._patterns:
            return False
        is_relative = bool(capability.relative_pattern_support)
        self._patterns = patterns
        with contextlib.suppress(JsonRpcException, TimeoutError):
            async with asyncio.timeout(_REPLY_SECONDS):
                await self._replace_registration([_as_lsp(p, is_relative) for p in patterns])
        # A folder may have appeared since the patterns were made.
        self._is_due = True
        return True

    async def _replace_registration(self, watchers: list[types.FileSystemWatcher]) -> None:
        old, self._registration_id = self._registration_id, ""
        if old:
            gone = types.UnregistrationParams([types.Unregistration(old, _METHOD)])
            await self._rpc.ask(types.CLIENT_UNREGISTER_CAPABILITY, gone, uuid.uuid4().hex)
        if watchers:
            new = self._registration_id = uuid.uuid4().hex
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            added = types.RegistrationParams([types.Registration(new, _METHOD, options)])
            await self._rpc.ask(types.CLIENT_REGISTER_CAPABILITY, added, new)


def _stamps_of(paths: Iterable[Path]) -> dict[Path, Stamp]:
    return {path: stamp_of(str(path)) for path in paths}


def _patterns_for(paths: Collection[Path], roots: list[Path], is_root_only: bool) -> list[_Pattern]:
    """Returns a pattern for each existing folder on the way to a path, or to a link's target."""
    globs: dict[Path, set[str]] = defaultdict(set)
    tops = {*roots, *(Path(os.path.realpath(root)) for root in roots), Path.home()}
    for path in {*paths, *(Path(os.path.realpath(each)) for each in paths)}:
        if os.path.isdir(path):
            globs[path].add("*")
        while path not in tops and path != path.parent:
            globs[path.parent].add(re.sub(r"[][{}*,\\!]", "?", path.name))
            path = path.parent
    found: list[_Pattern] = []
    for folder, names in sorted(globs.items()):
        is_wanted = not is_root_only or any(map(folder.is_relative_to, roots))
        with contextlib.suppress(OSError):
            if is_wanted and folder.is_dir():
                found.append(_Pattern(folder, _any_of(names), folder.stat().st_ino))
    return found


def _any_of(globs: set[str]) -> str:
    if "*" in globs:
        return "*"
    return "{" + ",".join(sorted(globs)) + "}" if len(globs) > 1 else next(iter(globs))


def _as_lsp(pattern: _Pattern, is_relative: bool) -> types.FileSystemWatcher:
    if is_relative:
        return types.FileSystemWatcher(types.RelativePattern(pattern.folder.as_uri(), pattern.glob))
    return types.FileSystemWatcher(f"{pattern.folder.as_posix()}/{pattern.glob}")
