"""One chat: its state, and the requests that a front end can make of it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path
from uuid import uuid4

from agent_ls.agent.budget import CostMeter, TurnBudget
from agent_ls.agent.ending import TurnStopped
from agent_ls.editor import Editor
from agent_ls.models.messages import Message
from agent_ls.protocol.base import Mode
from agent_ls.protocol.content import Block, text_of
from agent_ls.protocol.events import ChatCost, Notice
from agent_ls.protocol.methods import PromptParams, UndoResult
from agent_ls.protocol.private import JobSummary, RestoreReport
from agent_ls.session.active_skills import ActiveSkills
from agent_ls.session.agent_factory import AgentFactory
from agent_ls.session.changes import SessionChanges
from agent_ls.session.channel import TurnChannel
from agent_ls.session.conversation import Conversation
from agent_ls.session.events import EventStream
from agent_ls.session.grants import Grants
from agent_ls.session.hooks import SessionHooks
from agent_ls.session.jobs_command import describe, shown_command
from agent_ls.session.mode import SessionMode
from agent_ls.session.models import SessionModels
from agent_ls.session.open_questions import OpenQuestions
from agent_ls.session.queue import TurnQueue
from agent_ls.session.restorer import Restorer
from agent_ls.session.review import Review
from agent_ls.session.sandbox import SessionSandbox
from agent_ls.session.secrets import SessionSecrets
from agent_ls.session.settings.guards import ChatGuards
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.tools import SessionTools
from agent_ls.session.turn import Requirements, Turn
from agent_ls.session.turn_runner import TurnRunner
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.layer import Layer
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.policy.mode_limits import ModeLimits
from agent_ls.store.journal import UndoJournal
from agent_ls.store.log import SessionLog
from agent_ls.store.recovery import closing_events, closing_messages
from agent_ls.store.replay import Selection, SessionError
from agent_ls.telemetry.exporter import TraceExporter
from agent_ls.telemetry.recorder import TraceRecorder
from agent_ls.tools.builtin.reading.selection import keep_selections
from agent_ls.tools.mcp.pool import McpPool
from agent_ls.tools.mcp.server import McpServer
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.session_trust import SessionTrust
from agent_ls.util.text import one_line
from agent_ls.workbench.runs.records import HookRecords
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.jobs import BY_USER, Job, Jobs
from agent_ls.workspace.sandbox.support import SandboxSupport
from agent_ls.workspace.workspace import Workspace


class Session:
    """Owns all that lasts from one turn of a chat to the next, until the process exits.

    Its requests raise SessionError if they cannot be carried out.
    """

    def __init__(
        self,
        log: SessionLog,
        *,
        is_stored: bool,
        editor: Editor,
        paths: Paths,
        workspace: Workspace,
        settings_cache: SettingsCache,
        project_trust: ProjectTrust,
        keys: ProviderKeys,
        mcp_pool: McpPool,
        hook_records: HookRecords,
        tracker: ChangeTracker,
        sandbox_support: SandboxSupport,
        traces: TraceExporter,
    ) -> None:
        """A session that is not stored yet makes its log at its first prompt."""
        self.id = log.session_id
        self._log, self.is_stored, self._keys = log, is_stored, keys
        self._settings_cache, self._workspace = settings_cache, workspace
        # Requests are carried out in the order in which they came.
        self._one_request = asyncio.Lock()

        self._events = EventStream(self.id, keys)
        # The log comes first, so that the front end shows nothing that a crash could lose.
        self._events.subscribe(log.add_event)
        self._events.subscribe(editor.emit)
        self._questions = OpenQuestions(self.id, editor)
        self._noticed: set[str] = set()
        self._cost = CostMeter()
        self._queue = TurnQueue(on_turn_end=self._unlock_if_idle)
        self._conversation = Conversation(log, keys)
        journal = UndoJournal(log, tracker)
        restorer = Restorer(workspace, tracker, journal.copies)
        self._review = Review(
            workspace=workspace,
            log=log,
            events=self._events,
            journal=journal,
            restorer=restorer,
            conversation=self._conversation,
            go_on_from=self._go_on_from,
        )

        self.mode = SessionMode(self._queue, self._events, save=self._save_selection)
        self.trust = SessionTrust(project_trust)
        self.guards = ChatGuards(log)
        grants = self._grants = Grants(log, project_trust, self.trust)
        skills = self._skills = ActiveSkills(log)
        settings = SessionSettings(
            paths=paths,
            workspace=workspace,
            cache=settings_cache,
            keys=keys,
            project_trust=project_trust,
            trust=self.trust,
            guards=self.guards,
            grants=grants,
            skills=skills,
            tracker=tracker,
            switch_mode=self.mode.switch,
            keep_within_limits=self._keep_within_limits,
        )
        sandbox = SessionSandbox(
            paths=paths,
            workspace=workspace,
            log=log,
            settings=settings,
            mode=self.mode,
            events=self._events,
            support=sandbox_support,
            tracker=tracker,
        )
        secrets = self._secrets = SessionSecrets(workspace, settings, keys, log)
        recorder = TraceRecorder(traces, settings_cache, keys, workspace, secrets.masker.masks)
        self._events.subscribe(recorder.add_event)
        self._models = SessionModels(paths, keys, settings)
        self._hooks = SessionHooks(
            workspace=workspace,
            keys=keys,
            records=hook_records,
            settings=settings,
            grants=grants,
            skills=skills,
            mode=self.mode,
            models=self._models,
            log=log,
            masker=secrets.masker,
        )
        self._jobs = Jobs(self._announce_job_end)
        self._announcing: set[asyncio.Task[None]] = set()
        self._tools = SessionTools(
            workspace=workspace,
            mcp_pool=mcp_pool,
            keys=keys,
            settings=settings,
            log=log,
            journal=journal,
            masks=secrets.masker.masks,
            sandbox=sandbox,
            jobs=self._jobs,
        )
        factory = AgentFactory(
            paths=paths,
            workspace=workspace,
            log=log,
            settings=settings,
            mode=self.mode,
            grants=grants,
            skills=skills,
            models=self._models,
            hooks=self._hooks,
            tools=self._tools,
            sandbox=sandbox,
            masker=secrets.masker,
            changes=partial(
                SessionChanges,
                paths=paths,
                workspace=workspace,
                folder=log.folder,
                settings=settings,
                mode=self.mode,
                grants=grants,
                tracker=tracker,
                journal=journal,
                restorer=restorer,
            ),
        )
        self._runner = TurnRunner(
            settings_cache=settings_cache,
            settings=settings,
            mode=self.mode,
            models=self._models,
            hooks=self._hooks,
            tools=self._tools,
            sandbox=sandbox,
            conversation=self._conversation,
            skills=skills,
            queue=self._queue,
            factory=factory,
            jobs=self._jobs,
            redact=keys.redact,
            secrets=secrets,
            journal=journal,
        )

    @property
    def is_idle(self) -> bool:
        return not (self._queue.turns or self._one_request.locked() or self._questions.is_waiting)

    @property
    def is_loaded(self) -> bool:
        """Whether it has a history in memory, which unloading would free."""
        return self.is_stored and self._conversation.is_loaded

    @property
    def selection(self) -> Selection:
        """The model, mode and effort that were chosen for the prompts from now on."""
        return Selection(self._models.chosen, self.mode.chosen, self._models.effort)

    @property
    def output_folder(self) -> Path:
        """Where long texts are kept with the chat. The model may read them without asking."""
        return self._log.output_folder

    @property
    def running_jobs(self) -> list[JobSummary]:
        return [
            JobSummary(session_id=self.id, id=job.id, command=shown_command(job, self._keys.redact))
            for job in self._jobs.running
        ]

    async def stop_job(self, job_id: str) -> None:
        if not (job := self._jobs.get(job_id)):
            raise SessionError(f"This chat has no background command {job_id}.")
        await job.stop(BY_USER)

    async def submit(self, prompt: PromptParams, requirements: Requirements) -> str:
        """Stores a prompt and queues its turn. Returns the turn's id."""
        async with self._one_request:
            content = await keep_selections(prompt.content, self._workspace)
            # The settings name the variables that hold keys, and the prompt may quote a key.
            loaded = await self._settings_cache.load()
            _check_choices(prompt, loaded.layers)
            shown = self._keys.redact_prompt(prompt.content)
            prompt = prompt.model_copy(update={"content": content})
            if not self.is_stored:
                self._log.create(title=one_line(text_of(shown), 80) or "Attachments")
                self.is_stored = True
            async with self._log_locked():
                self._models.choose(prompt)
                if prompt.mode:
                    self.mode.choose(prompt.mode)
                selection = self._save_selection()
                channel = TurnChannel(
                    self._events,
                    self._questions,
                    self._noticed,
                    self._runner.is_steering_waiting,
                    str(uuid4()),
                )
                self._log.add_accepted(channel.turn_id, shown)
                turn = Turn(prompt, shown, selection, channel, TurnBudget(self._cost), requirements)
                self._queue.add(turn, self._runner.run)
                # The prompt is likely to be the reply, and would wait behind the question.
                self._questions.withdraw("plan", "agent")
                return channel.turn_id

    async def cancel(self, turn_id: str | None = None, *, is_interrupted: bool = False) -> None:
        """Cancels that turn, or all, once any prompt that came before has been queued."""
        async with self._one_request:
            self.cancel_now(turn_id, is_interrupted=is_interrupted)
        self._unlock_if_idle()

    def cancel_now(self, turn_id: str | None = None, *, is_interrupted: bool = False) -> None:
        """`is_interrupted` says that the front end is leaving, so this is not the user's stop."""
        self._queue.cancel(turn_id, is_interrupted=is_interrupted)

    async def set_mode(self, mode: Mode) -> None:
        """Changes the mode from the next tool call on, also in a running turn."""
        async with self._one_request:
            if refusal := ModeLimits.of((await self._settings_cache.load()).layers).refusal(mode):
                raise SessionError(refusal)
            if not self.is_stored:
                self.mode.choose(mode)
                return
            async with self._log_locked():
                self.mode.switch(mode)
                if mode != "plan":
                    self._questions.withdraw("plan")

    def use_editors_servers(self, servers: Sequence[McpServer]) -> None:
        """Adds the front end's own MCP servers, from the next turn on."""
        self._tools.editors_servers = servers

    async def recover(self) -> None:
        """Closes what a crash left open in the log, unless the chat is running elsewhere."""
        with contextlib.suppress(SessionError):
            async with self._one_request, self._log_locked():
                pass

    async def original(self, turn_id: str, path: Path) -> str | None:
        return await self._review.original(turn_id, path)

    async def last_request(self) -> str | None:
        """Returns what the last request to a model held, if that is known."""
        return await asyncio.to_thread(self._secrets.last_request.text)

    async def keep_files(self, turn_id: str, uris: list[str]) -> None:
        async with self._one_request, self._log_locked():
            self._review.keep(turn_id, uris)

    async def revert_file(self, turn_id: str, path: Path, *, is_reverted: bool) -> RestoreReport:
        async with self._between_turns():
            return await self._review.revert(turn_id, path, is_reverted=is_reverted)

    async def preview_undo(self, turn_id: str) -> RestoreReport:
        async with self._between_turns():
            return await self._review.preview_undo(turn_id)

    async def undo(self, turn_id: str) -> UndoResult:
        async with self._between_turns():
            report = await self._review.undo(turn_id)
        return UndoResult(restored=report.restored, conflicts=[s.path for s in report.skipped])

    async def redo(self) -> RestoreReport:
        async with self._between_turns():
            return await self._review.redo()

    def unload_if_idle_for(self, seconds: float) -> None:
        """Frees what an idle session can get back: its history, models and MCP servers.

        Its grants, trust and background commands stay, so the user is not asked anything again.
        """
        if self.is_loaded and self.is_idle and self._log.seconds_since_written() > seconds:
            self._conversation.unload()
            self._secrets.unload()
            self._models.unload()
            self._tools.unload()

    async def warn(self, message: str) -> None:
        """Shows a warning that comes from the project, in the running turn or between turns."""
        await self._publish_between_turns(Notice(severity="warning", message=message))

    async def until_idle(self) -> None:
        await self._queue.until_empty()

    async def close(self, *, is_interrupted: bool = False) -> None:
        """Cancels the turns, fires the end hooks, and stops the background commands."""
        await self.cancel(is_interrupted=is_interrupted)
        await self.until_idle()
        await self._hooks.close()
        running = list(self._jobs.running)
        await self._tools.close()
        await asyncio.gather(*self._announcing)
        if news := self._jobs.take_news():
            # Otherwise the model would count on them when the chat is resumed.
            with contextlib.suppress(SessionError):
                async with self._one_request, self._log_locked():
                    self._conversation.history.add_context(news)
                    # Only stored, for the chat to show when it is opened again.
                    for job in running:
                        notice = Notice(severity="info", message=describe(job, self._keys.redact))
                        self._log.add_event(self._events.next_envelope(None, None), notice)

    def _keep_within_limits(self, settings: Settings, turn: Turn) -> None:
        """Applies limits that have changed during a turn. Raises TurnStopped."""
        if self.mode.has_turn_begun:
            self.mode.keep_within(settings.mode_limits, turn)
            self._tools.check_servers(settings)

    def _announce_job_end(self, job: Job) -> None:
        message = f"{describe(job, self._keys.redact)}\n{job.output.last_lines}".rstrip()
        notice = Notice(severity="warning" if job.exit_code else "info", message=message)
        if turn := next(iter(self._queue.turns), None):
            self._events.publish(notice, turn.id)
            return
        self._announcing.add(task := asyncio.create_task(self._publish_between_turns(notice)))
        task.add_done_callback(self._announcing.discard)

    async def _publish_between_turns(self, notice: Notice) -> None:
        """Sends nothing while another window has the chat, whose log must not get our numbers."""
        with contextlib.suppress(SessionError):
            async with self._one_request, self._log_locked():
                self._events.publish(notice, next((turn.id for turn in self._queue.turns), None))

    @contextlib.asynccontextmanager
    async def _log_locked(self) -> AsyncIterator[None]:
        """Keeps other processes from the log, with the state in memory brought up to date.

        The lock stays while a turn is queued or running.
        """
        try:
            self._log.lock()
            if not self._queue.turns:
                await self._catch_up()
            yield
        except TurnStopped as error:
            raise SessionError(str(error)) from None
        finally:
            if not self._queue.turns:
                self._log.unlock()

    @contextlib.asynccontextmanager
    async def _between_turns(self) -> AsyncIterator[None]:
        async with self._one_request, self._log_locked():
            if self._queue.turns:
                raise SessionError("A turn is running. Stop it first.")
            yield

    def _unlock_if_idle(self) -> None:
        if not (self._queue.turns or self._one_request.locked()):
            self._log.unlock()

    async def _catch_up(self) -> None:
        """Reads the log if another process has added to it, or if the history was unloaded."""
        if not self._log.has_grown_elsewhere():
            if not self._conversation.is_loaded:
                messages = (await asyncio.to_thread(self._log.read)).messages
                self._conversation.load(self._secrets.with_keys(messages))
            return
        stored = await asyncio.to_thread(self._log.read, to_go_on=True)
        self._events.continue_after(stored.last_seq)
        self._models.chosen, self.mode.chosen = stored.selection.model, stored.selection.mode
        self._models.effort, self._cost.total = stored.selection.effort, stored.cost or ChatCost()
        self._grants.put_in_force(stored.grants)
        self._skills.put_in_force(stored.grants)
        self._secrets.load(stored.secrets)
        self._go_on_from(stored.messages, stored.unsent)
        events, messages = list(closing_events(stored)), list(closing_messages(stored))
        # Not published: a front end that is waiting for a turn's end must not take these for it.
        for event, turn_id, parent_call_id in events:
            self._log.add_event(self._events.next_envelope(turn_id, parent_call_id), event)
        # A chat must still open if the disk is full.
        with contextlib.suppress(TurnStopped):
            for message in messages:
                self._conversation.history.add(message)

    def _go_on_from(
        self, messages: Sequence[Message], unsent: Sequence[Block] | None = None
    ) -> None:
        self._conversation.reset(self._secrets.with_keys(messages), unsent)
        self._hooks.reset(has_history=bool(messages))
        self._secrets.masker.forget_shown()

    def _save_selection(self) -> Selection:
        self._log.save_selection(self.selection)
        return self.selection


def _check_choices(prompt: PromptParams, layers: Sequence[Layer]) -> None:
    """Raises SessionError if the prompt names a mode or a model that the administrator forbids.

    Another agent's ban on `auto` leads to a stricter mode instead, so that a script still runs.
    """
    administrator, modes = Administrator.of(layers), ModeLimits.of(layers)
    if administrator.is_broken:  # The turn will stop, and say what is wrong.
        return
    refusals = (
        prompt.mode and not modes.is_listed(prompt.mode) and modes.refusal(prompt.mode),
        prompt.model and administrator.model_limits.refusal(prompt.model),
    )
    if message := "\n".join(each for each in refusals if each):
        raise SessionError(message)
