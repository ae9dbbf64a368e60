"""Whether one session may use its project's settings, and the question that decides it."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel, save_choice
from agent_ls.protocol.questions import Answer, Question
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.protections import Protection, without
from agent_ls.trust import questions
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.record import Review
from agent_ls.trust.reviewed import reviewed_protections


class SessionTrust:
    """The trust that holds in one session: the project's, and what was answered in this chat."""

    def __init__(self, project: ProjectTrust) -> None:
        self._project = project
        self._for_session, self._stored = project.track(None), project.track(None)
        # The ids of the guards whose failure, by a stored answer, only warns.
        self.excused_hooks: Sequence[str] = ()
        # The project as the user last knew it in this chat, and the protections that it had before
        # the user's own changes.
        self._known = project.track(None, may_start_empty=False)
        self._known_protections: Sequence[Protection] = ()

    async def read_record(self, loaded: LoadedSettings) -> None:
        """Takes over the stored decisions.

        Never call it during a turn: a record that appears then may be the work of its commands.
        """
        self._stored = await self._project.stored_review(loaded)
        self.excused_hooks = (await self._project.read_record(loaded)).excused_hooks

    async def settle(self, loaded: LoadedSettings) -> bool | None:
        """Settles trust where no question is needed. Returns it, or None if the user must be asked.

        It ties --trust to the first settings that it sees, so a later change is still reviewed.
        """
        if self._project.flag is False:
            return False
        as_it_is = Review.of(loaded, is_trusted=True)
        if self._project.flag and not self._for_session.review:
            self._for_session = self._project.track(as_it_is)
        if not self._decision(loaded):
            await self._project.follow_own_edits()
        if not loaded.snapshot:
            # An empty project counts as trusted, so that the first rule an answer saves is too.
            self._for_session, self._stored = (
                tracked if tracked.review == as_it_is else self._project.track(as_it_is)
                for tracked in (self._for_session, self._stored)
            )
        return self._decision(loaded)

    async def settle_earlier_part(
        self, loaded: LoadedSettings, *, is_attended: bool
    ) -> tuple[LoadedSettings, bool] | None:
        """Settles trust for only what version 0.1.0 read, where that may take a question's place.

        It may where nobody can answer, and where the stored decision is from that version.
        """
        if is_attended:
            review = self._stored.review
            part = review and review.part_from_first_release(loaded)
            return (part, review.is_trusted) if review and part else None
        part = loaded.earlier_part
        decision = await self.settle(part) if part else None
        return None if part is None or decision is None else (part, decision)

    def was_given_in_chat(self, loaded: LoadedSettings) -> bool:
        return self._for_session.decision(loaded) is True

    def forget_answer(self) -> None:
        """Drops what was answered in this chat, so that the project's decision holds."""
        self._for_session = self._project.track(None)

    def note_known(self, loaded: LoadedSettings, protections: Sequence[Protection]) -> None:
        """Notes that the user knows these settings, and what became of these protections."""
        if not self._known.decision(loaded):
            review = Review.of(loaded, is_trusted=True)
            self._known = self._project.track(review, may_start_empty=False)
        self._known_protections = protections

    async def lost_unknowingly(
        self, lost: Sequence[Protection], loaded: LoadedSettings
    ) -> Sequence[Protection]:
        """Returns the lost protections whose removal the user neither made nor saw in this chat.

        That the settings are trusted does not tell: that trust may be older, or from elsewhere.
        """
        if lost and not self._known.decision(loaded):
            await self._project.follow_own_edits()
        return without(lost, self._known_protections) if self._known.decision(loaded) else lost

    async def ask(
        self,
        loaded: LoadedSettings,
        channel: Channel,
        in_force: Sequence[Protection],
        *,
        is_in_use: bool,
    ) -> list[Protection]:
        """Asks for trust, and returns the protections that the user chose to go on without.

        `in_force` are those that this chat has relied on, and `is_in_use` says that the running
        turn uses the project's settings. Raises TurnStopped if the answer is to stop.
        """
        reviews = (self._for_session.review, self._stored.review)
        earlier = next((r for r in reviews if r and r.is_trusted and r.snapshot), None)
        reviewed = await asyncio.to_thread(reviewed_protections, loaded, earlier)
        lost = list(dict.fromkeys([*in_force, *reviewed]))
        must_trust = bool(lost) or is_in_use
        question = await asyncio.to_thread(
            questions.turn_question, loaded, earlier, lost, must_trust=must_trust
        )
        as_it_is = Review.of(loaded, is_trusted=True)
        answer = await self._answer_to(question, channel, as_it_is) if channel.is_attended else None
        if isinstance(answer, Review):
            self._stored = self._project.track(answer)
            return []
        # An editor may only now have turned out to be unable to ask.
        if not channel.is_attended:
            raise TurnStopped(
                "blocked",
                f"This project's hooks and settings need your trust.\n{question.message}\n"
                "Run `agent-ls trust`, or pass --trust or --no-trust for one run.",
            )
        choice = answer.option_id if answer else None
        # Closing the question is no decision to work without settings that the user relies on.
        if (choice == "deny" and must_trust) or (choice is None and (must_trust or earlier)):
            raise TurnStopped(
                "blocked",
                "This project's hooks and settings are not trusted as they are now, so the turn "
                "stopped. Send a prompt to be asked again.",
            )
        decided = Review.of(loaded, is_trusted=choice in ("allow", "allowAlways"))
        self._for_session = self._project.track(decided)
        if decided.is_trusted:  # The question has shown which of these the change removes.
            self.note_known(loaded, reviewed)
        if choice in ("deny", "allowAlways"):
            await save_choice(channel, lambda: self._project.save_review(decided))
            self._project.announce(decided)
        return lost if choice == questions.GO_ON_WITHOUT else []

    def accept_edit(self, path: Path, loaded: LoadedSettings) -> None:
        """Extends trust to a change that the user approved, if nothing else has changed.

        It writes the record, so call it on a thread. Raises OSError.
        """
        self._for_session.accept_approved(path, loaded)
        self._known.accept_approved(path, loaded)
        if self._stored.accept_approved(path, loaded) and self._stored.review:
            self._project.save_review(self._stored.review)

    async def _answer_to(
        self, question: Question, channel: Channel, trusting: Review
    ) -> Answer | Review | None:
        """Returns the answer, or `trusting` if the user first trusts the same settings elsewhere.

        The question is then withdrawn.
        """
        async with asyncio.TaskGroup() as tasks:
            elsewhere = tasks.create_task(self._project.until_announced(trusting))
            asking = tasks.create_task(channel.ask(question))
            asking.add_done_callback(lambda _: elsewhere.cancel())
            elsewhere.add_done_callback(lambda _: asking.cancelling() or asking.cancel())
        return trusting if asking.cancelled() else asking.result()

    def _decision(self, loaded: LoadedSettings) -> bool | None:
        decisions = (tracked.decision(loaded) for tracked in (self._for_session, self._stored))
        return max((decision for decision in decisions if decision is not None), default=None)
