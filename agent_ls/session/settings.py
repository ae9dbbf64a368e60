"""A session's settings, read again whenever a file changes. No guard drops out unnoticed."""

import asyncio
import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.editor import Channel, is_yes
from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import Severity
from agent_ls.protocol.questions import Option, Question
from agent_ls.rules.rule import Rule
from agent_ls.settings import imports
from agent_ls.settings.cache import SettingsReader
from agent_ls.settings.load import LoadedSettings, Settings, load_settings
from agent_ls.settings.save import save_allow_rules
from agent_ls.settings.templates import Templates, read_templates
from agent_ls.tools.builtin.activate_skill import Template
from agent_ls.trust import record
from agent_ls.trust.project_trust import HOW_TO_TRUST, ProjectTrust, remember
from agent_ls.util.system import is_same_file

_STOP = Option(id="deny", label="Stop")


class LiveSettings:
    def __init__(self, reader: SettingsReader, given_trust: bool | None) -> None:
        self.trust = ProjectTrust(reader.paths, given_trust)
        # The rules that the user has added by answering questions.
        self.granted: list[Rule] = []
        self._reader, self._paths = reader, reader.paths
        self._loaded: LoadedSettings | None = None
        self._settings: Settings | None = None
        self._templates: Templates | None = None
        self.is_trusted = False
        self._lock = asyncio.Lock()
        self._has_just_looked = False
        self._told: set[str] = set()
        self._excused: set[str] = set()
        self._tolerated_for_session: set[str] = set()
        self._tolerated_for_turn: set[str] = set()

    @property
    def last(self) -> Settings:
        assert self._settings, "a turn starts with for_turn()"
        return self._settings

    async def for_turn(self, channel: Channel) -> Settings:
        self._tolerated_for_turn.clear()
        await self._reload(channel, is_mid_turn=False)
        if not self.is_trusted and self._loaded and self._loaded.snapshot:
            channel.notice(
                "warning",
                "This project is not trusted, so its hooks and settings are not in use, "
                f"except for deny and ask rules. {HOW_TO_TRUST}",
            )
        return self.last

    async def current(self, channel: Channel) -> Settings:
        async with self._lock:
            if self._may_have_changed():
                await self._reload(channel, is_mid_turn=True)
        return self.last

    def _may_have_changed(self) -> bool:
        """A step asks several times without a pause, and one look at the disk serves them all."""
        if self._has_just_looked or not self._loaded:
            return False
        if self._loaded.watch.may_have_changed():
            return True
        self._has_just_looked = True
        asyncio.get_running_loop().call_soon(setattr, self, "_has_just_looked", False)
        return False

    async def templates(self, channel: Channel) -> list[Template]:
        """Apart from the rest, which is checked for changes far more often."""
        if not self._templates or self._templates.watch.may_have_changed():
            self._templates = await asyncio.to_thread(read_templates, self._paths)
        self._tell_once(channel, "warning", self._templates.warnings)
        return list(self._templates.by_name.values())

    async def hooks_unasked(self) -> Sequence[Hook]:
        """Outside a turn nobody can be asked, so a project that has changed counts as untrusted."""
        loaded = await self._reader.read()
        return loaded.settings(is_trusted=self.trust.known(loaded) is True).hooks

    async def accept_edit(self, path: Path) -> None:
        def accept() -> None:
            with contextlib.suppress(OSError):  # Unstored, it is only asked about again.
                self.trust.accept_edit(path, load_settings(self._paths))

        if self._loaded and self._loaded.watch.may_have_changed():
            # A script with no earlier digest does not count as changed at the next reload.
            others = {p: d for p, d in self.last.guard_scripts.items() if not is_same_file(p, path)}
            self._settings = replace(self.last, guard_scripts=others)
            await asyncio.to_thread(accept)

    async def save_allowed(self, channel: Channel, rules: list[Rule]) -> None:
        def save() -> None:
            save_allow_rules(self._paths, [rule.text for rule in rules])
            self.trust.accept_edit(self._paths.local_settings, load_settings(self._paths))

        # Any other change to the file must be reviewed first, or saving would vouch for it too.
        await self.current(channel)
        async with self._lock:
            await remember(channel, save)

    def notice_other_folders(self, channel: Channel, folders: Sequence[Path]) -> None:
        root = self._paths.root
        names = (
            [
                layer.file.path.relative_to(root)
                for layer in self._loaded.project_layers
                if layer.file.path.is_relative_to(root)
            ]
            if self._loaded
            else []
        )
        unused = (path for folder in folders for name in names if (path := folder / name).exists())
        self._tell_once(
            channel,
            "warning",
            (
                f"Hooks and rules come from {root} alone, so {path} is not in use."
                for path in unused
            ),
        )

    def warn_once(self, channel: Channel, message: str) -> None:
        self._tell_once(channel, "warning", [message])

    def is_excused(self, hook_id: str) -> bool:
        stored = self._loaded.record.excused_hooks if self._loaded else ()
        return hook_id in self._excused or hook_id in stored

    async def excuse(self, channel: Channel, hook_id: str, for_good: bool) -> None:
        self._excused.add(hook_id)
        if for_good:
            await remember(channel, lambda: record.record_excuse(self._paths, hook_id))

    async def _reload(self, channel: Channel, *, is_mid_turn: bool) -> None:
        loaded, is_trusted = await self._find_and_trust(channel, is_mid_turn)
        settings = loaded.settings(is_trusted=is_trusted)
        was_asked = await self._confirm_errors(loaded, settings, channel)
        if self._settings and (dropped := _dropped(self._settings, settings)):
            if is_mid_turn and not was_asked:
                await _confirm_drop(dropped, channel)
            else:
                channel.notice("warning", f"Changed or gone in the settings: {', '.join(dropped)}.")
        await self._announce_imports(loaded, settings, is_trusted, channel)
        self._tell_once(channel, "warning", settings.warnings)
        self._tell_once(channel, "info", imports.never_run(settings.hooks))
        self._loaded, self._settings, self.is_trusted = loaded, settings, is_trusted

    async def _announce_imports(
        self, loaded: LoadedSettings, settings: Settings, is_trusted: bool, channel: Channel
    ) -> None:
        layers = loaded.in_force(is_trusted=is_trusted)
        lines = imports.imported(layers, settings.hooks)
        if new := [path for path in lines if path not in loaded.record.announced_imports]:
            news = filter(None, [*(lines[path] for path in new), imports.overlap(layers)])
            self._tell_once(channel, "info", ["\n".join(news)])
            await remember(channel, lambda: record.record_imports(self._paths, new))

    def _tell_once(self, channel: Channel, severity: Severity, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._told:
                self._told.add(message)
                channel.notice(severity, message)

    async def _find_and_trust(
        self, channel: Channel, is_mid_turn: bool
    ) -> tuple[LoadedSettings, bool]:
        # A loop, because a script can change again while the question is open.
        while True:
            loaded = await self._reader.read()
            if (is_trusted := self.trust.known(loaded, is_mid_turn=is_mid_turn)) is not None:
                return loaded, is_trusted
            # Going on without them would let the very call that they guard run unguarded.
            would_end_turn = is_mid_turn and self.is_trusted
            if (
                not await self.trust.ask(loaded, channel, would_end_turn=would_end_turn)
                and would_end_turn
            ):
                raise TurnStopped(
                    "blocked", "The project's hooks or settings changed, and were not trusted."
                )

    async def _confirm_errors(
        self, loaded: LoadedSettings, settings: Settings, channel: Channel
    ) -> bool:
        """Whether the user was asked, and agreed to go on without what cannot be read."""
        tolerated = self._tolerated_for_session | self._tolerated_for_turn
        errors = [error for error in settings.errors if error not in tolerated]
        if not errors:
            return False
        message = "\n".join(errors)
        if any(layer.errors for layer in loaded.layers if layer.file.scope == "system"):
            raise TurnStopped("blocked", f"{message}\nAsk your administrator to mend it.")
        question = Question(
            kind="hookFailure",
            title="Some settings cannot be read, and may hide guards. Go on without them?",
            message=message,
            options=[
                _STOP,
                Option(id="allow", label="Go on, for this prompt"),
                Option(id="allowSession", label="Go on, for this chat"),
            ],
        )
        answer = await channel.ask(question)
        if not is_yes(answer):
            raise TurnStopped("blocked", f"{message}\nMend that, then send the prompt again.")
        is_once = answer.option_id == "allow"
        (self._tolerated_for_turn if is_once else self._tolerated_for_session).update(errors)
        return True


def _dropped(before: Settings, after: Settings) -> list[str]:
    def strength(hook: Hook) -> object:
        return hook.id, hook.is_guard, hook.condition, hook.sees_tool_text, hook.on_failure

    kept = set(map(strength, after.hooks))
    return [
        *(f"the guard {h.name}" for h in before.hooks if h.is_guard and strength(h) not in kept),
        *(
            f"the script {path}"
            for path, digest in before.guard_scripts.items()
            if after.guard_scripts.get(path, digest) != digest
        ),
        *(f"the deny rule {rule.text}" for rule in before.deny if rule not in after.deny),
        *(
            f"the ask rule {rule.text}"
            for rule in before.ask
            if rule not in (*after.ask, *after.deny)
        ),
    ]


async def _confirm_drop(dropped: list[str], channel: Channel) -> None:
    message = f"Changed or gone in the settings: {', '.join(dropped)}."
    question = Question(
        kind="trust",
        title="A guard or rule was changed or removed during this turn. Go on?",
        message=message,
        options=[_STOP, Option(id="allow", label="Go on")],
    )
    answer = await channel.ask(question)
    if not is_yes(answer):
        raise TurnStopped("blocked", f"The settings changed during the turn. {message}")
