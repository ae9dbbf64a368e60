"""The settings in force in a session, and how they follow the files on disk."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import save_choice
from agent_ls.protocol.base import Mode
from agent_ls.rules.rule import Rule
from agent_ls.session.active_skills import ActiveSkills
from agent_ls.session.grants import Grants
from agent_ls.session.settings import notices, questions
from agent_ls.session.settings.guards import ChatGuards
from agent_ls.session.settings.mode_offer import offer_mode
from agent_ls.session.settings.repository_offer import offer_repository
from agent_ls.session.settings.sandbox_offer import SandboxOffer
from agent_ls.session.turn import Turn
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.hooks.last_guards import update_last_guards
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.load import load_settings
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.protections import Protection, project_protections, without, without_guards
from agent_ls.settings.save import save_allow_rules, save_mode
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.session_trust import SessionTrust
from agent_ls.util.system import is_same_file
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.workspace import Workspace


class SessionSettings:
    """Holds the settings that a session last accepted, for as long as the session lives.

    They change only in `begin_turn` and `review_changes`. Both can ask the user a question, and
    both can end the turn.
    """

    def __init__(
        self,
        *,
        paths: Paths,
        workspace: Workspace,
        cache: SettingsCache,
        keys: ProviderKeys,
        project_trust: ProjectTrust,
        trust: SessionTrust,
        guards: ChatGuards,
        grants: Grants,
        skills: ActiveSkills,
        tracker: ChangeTracker,
        switch_mode: Callable[[Mode], None],
        keep_within_limits: Callable[[Settings, Turn], None],
    ) -> None:
        """`keep_within_limits` gets settings that change during a turn, and can end that turn."""
        self._paths, self._workspace, self._cache, self._keys = paths, workspace, cache, keys
        self._project_trust, self._trust, self._grants = project_trust, trust, grants
        self._guards, self._skills, self._tracker = guards, skills, tracker
        self._switch_mode, self._keep_within_limits = switch_mode, keep_within_limits
        self._sandbox_offer = SandboxOffer(project_trust)
        self._loaded: LoadedSettings | None = None
        self._settings: Settings | None = None
        self.is_trusted = False
        self._lock = asyncio.Lock()
        self._has_just_checked = False
        # The offers that this chat has made, so that closing one does not bring it back.
        self._offered: set[str] = set()

    @property
    def in_force(self) -> Settings:
        assert self._settings, "a turn starts with begin_turn()"
        return self._settings

    async def begin_turn(self, turn: Turn) -> Settings:
        """Loads the settings, has the user review what needs it, and returns those in force."""
        self._stop_if_root_is_gone()
        await self._offer_repository(turn)
        known = self._loaded
        loaded = await self._reload(turn, is_mid_turn=False)
        if not self.is_trusted and loaded.snapshot:
            notices.report_untrusted(turn.channel, is_by_flag=self._project_trust.flag is False)
        notices.report_folders(turn.channel, loaded, self._workspace)
        is_news = not known or known.watch is not loaded.watch
        await self._offer_mode(turn, loaded)
        if is_news:
            await notices.announce_unapplied(
                turn.channel, self._paths, loaded, self.in_force, self._project_trust
            )
        return self.in_force

    async def review_changes(self, turn: Turn) -> Settings:
        """Does the same during a turn, if a file has changed. Every hook event waits for it."""
        async with self._lock:
            self._stop_if_root_is_gone()
            if self._may_have_changed():
                await self._reload(turn, is_mid_turn=True)
        return self.in_force

    async def load_without_asking(self) -> Settings:
        """Returns the settings for use outside a turn, where undecided trust counts as none."""
        loaded = await self._cache.load()
        await self._trust.read_record(loaded)
        if (is_trusted := await self._trust.settle(loaded)) is None:
            settled = await self._trust.settle_earlier_part(loaded, is_attended=False)
            loaded, is_trusted = settled or (loaded, False)
        return loaded.settings(is_trusted=is_trusted)

    async def accept_edit(self, path: Path) -> None:
        """Spares the user a review of a change to a settings file or script that they approved."""

        def accept() -> None:
            with contextlib.suppress(OSError):  # If it is not stored, it is asked about again.
                self._trust.accept_edit(path, load_settings(self._paths))

        if self._loaded and self._loaded.watch.may_have_changed():
            # A script with no earlier digest does not count as changed at the next reload.
            scripts = self.in_force.guard_scripts
            others = {p: digest for p, digest in scripts.items() if not is_same_file(p, path)}
            self._settings = replace(self.in_force, guard_scripts=others)
            await asyncio.to_thread(accept)

    async def save_allow_rules(self, turn: Turn, holder: str, rules: Sequence[Rule]) -> None:
        """Adds rules to `holder.allow` in the local settings, and extends trust to that change."""
        texts = [rule.text for rule in rules]
        await self._save_locally(turn, partial(save_allow_rules, self._paths, holder, texts))

    async def _save_locally(self, turn: Turn, write: Callable[[], None]) -> None:
        """Has the local settings written, and extends trust to that change."""

        def save() -> None:
            folder = self._paths.own_folder
            # A command may be running, as it is when a host is allowed for good.
            with self._tracker.claiming(
                [folder, self._paths.local_settings, folder / ".gitignore"]
            ):
                write()
            self._trust.accept_edit(self._paths.local_settings, load_settings(self._paths))

        # Any other change to the file must be reviewed first, or saving would vouch for it too.
        await self.review_changes(turn)
        async with self._lock:
            await save_choice(turn.channel, save)

    def _may_offer(self, what: str, turn: Turn) -> bool:
        """Returns True once in a chat, if somebody can answer and --no-trust was not given."""
        if what in self._offered or not turn.channel.is_attended:
            return False
        self._offered.add(what)
        return self._project_trust.flag is not False

    async def _offer_repository(self, turn: Turn) -> None:
        found = (await self._cache.load()).repository
        if found and found.is_used is None and self._may_offer("repository", turn):
            await offer_repository(found, self._paths, turn.channel)

    async def _offer_mode(self, turn: Turn, loaded: LoadedSettings) -> None:
        if turn.selection.mode or not self.is_trusted or not self._may_offer("mode", turn):
            return
        if taken := await offer_mode(loaded, self.in_force, self._project_trust, turn.channel):
            mode, layer = taken
            is_for_user = layer.file.scope == "user"
            save = partial(save_mode, self._paths, mode, is_for_user=is_for_user)
            await (
                save_choice(turn.channel, save) if is_for_user else self._save_locally(turn, save)
            )
            await self.review_changes(turn)
            self._switch_mode(mode)

    def _stop_if_root_is_gone(self) -> None:
        if problem := self._workspace.root_problem():
            raise TurnStopped("error", problem, remedy="retry")

    def _may_have_changed(self) -> bool:
        """Checks the files at most once in a pass of the event loop, since a step asks often."""
        if self._has_just_checked or not self._loaded:
            return False
        if self._loaded.watch.may_have_changed():
            return True
        self._has_just_checked = True
        asyncio.get_running_loop().call_soon(setattr, self, "_has_just_checked", False)
        return False

    async def _reload(self, turn: Turn, *, is_mid_turn: bool) -> LoadedSettings:
        channel = turn.channel
        loaded, is_trusted, given_up = await self._load_and_settle_trust(turn, is_mid_turn)
        self._keys.learn_variables(loaded, is_trusted=is_trusted)
        if not is_mid_turn:
            await self._sandbox_offer.settle(loaded, channel)
        settings = loaded.settings(is_trusted=is_trusted, applied=self._sandbox_offer.applied)
        protections = project_protections(loaded) if is_trusted else []
        lost = without(self._guards.in_force, protections)
        gone = [*self._guards.deleted_scripts(settings), *self._skills.lost_guards(settings)]
        before, after = (
            self._skills.with_their_hooks(each, turn.agents)
            for each in (self._settings or settings, settings)
        )
        changed = questions.dropped_protections(before, after, channel)
        # During a turn, a switch that was not set in this process may be the work of a command.
        own = loaded.switches.unticked & self._cache.unticked
        unticked = own if is_mid_turn else loaded.switches.unticked
        notices.report_unticked(channel, without_guards([*lost, *changed], own), unticked)
        lost, gone, changed = (without_guards(each, unticked) for each in (lost, gone, changed))
        rules = self._guards.removed_rules(settings)
        dropped = without([*changed, *lost, *gone, *rules], given_up)
        was_asked = await questions.confirm_errors(loaded, settings, turn, self._grants, dropped)
        unnoticed = gone or (is_trusted and await self._trust.lost_unknowingly(lost, loaded))
        must_ask = (is_mid_turn and changed) or (unnoticed and channel.is_attended)
        if dropped and must_ask and not was_asked:
            await questions.confirm_dropped(dropped, channel)
        elif dropped:
            channel.notice("warning", questions.describe_dropped(dropped))
        await self._announce_vanished(turn, loaded, settings, [*dropped, *given_up])
        # Going without trust and without a question, as --no-trust does, gives up nothing for good.
        relied_on = protections if is_trusted or given_up else self._guards.in_force
        await self._guards.save(relied_on, loaded, settings, channel)
        self._skills.rely_on(settings)
        if is_trusted:
            self._trust.note_known(loaded, protections)
        await notices.announce_imports(
            channel, loaded, settings, self._project_trust, is_trusted=is_trusted
        )
        if is_mid_turn:
            self._keep_within_limits(settings, turn)
        notices.report_warnings(channel, settings)
        self._loaded, self._settings, self.is_trusted = loaded, settings, is_trusted
        return loaded

    async def _announce_vanished(
        self, turn: Turn, loaded: LoadedSettings, settings: Settings, told: list[Protection]
    ) -> None:
        """Names the guards that this chat's or the project's last turn had, unless `told` does."""
        in_force = {hook.id for hook in settings.hooks}
        of_project = await asyncio.to_thread(update_last_guards, self._paths, loaded, in_force)
        vanished = [*self._guards.vanished(loaded), *of_project]
        untold = [guard for guard in vanished if without_guards(told, [guard.hook_id]) == told]
        notices.report_vanished(turn.channel, untold, loaded.root)

    async def _load_and_settle_trust(
        self, turn: Turn, is_mid_turn: bool
    ) -> tuple[LoadedSettings, bool, list[Protection]]:
        """Returns the settings, their trust, and the protections that the user just gave up."""
        given_up: list[Protection] = []
        # A no that was given elsewhere must not take away this chat's guards unasked.
        can_object = turn.channel.is_attended and self._project_trust.flag is None
        # A loop, because a script can change again while the question is open.
        while True:
            loaded, is_trusted = await self._load_with_trust(is_mid_turn)
            if is_trusted is None:  # An editor may have saved once more while we compared.
                loaded, is_trusted = await self._load_with_trust(is_mid_turn)
            if is_trusted is None:
                loaded, is_trusted = await self._without_later_powers(loaded, turn)
            if not is_mid_turn:
                await self._guards.read(loaded, is_trusted=is_trusted is True)
            in_force = without(self._guards.in_force, given_up)
            if is_trusted or (is_trusted is False and not (in_force and can_object)):
                return loaded, is_trusted, given_up
            given_up += await self._trust.ask(
                loaded, turn.channel, in_force, is_in_use=is_mid_turn and self.is_trusted
            )

    async def _without_later_powers(
        self, loaded: LoadedSettings, turn: Turn
    ) -> tuple[LoadedSettings, bool | None]:
        """Goes without what 0.1.0 did not read, if only that lacks trust and no question is due."""
        attended = turn.channel.is_attended
        if not (settled := await self._trust.settle_earlier_part(loaded, is_attended=attended)):
            return loaded, None
        if settled[1]:
            notices.report_unreviewed(turn.channel, settled[0])
        return settled

    async def _load_with_trust(self, is_mid_turn: bool) -> tuple[LoadedSettings, bool | None]:
        loaded = await self._cache.load()
        if not is_mid_turn:
            await self._trust.read_record(loaded)
        return loaded, await self._trust.settle(loaded)
