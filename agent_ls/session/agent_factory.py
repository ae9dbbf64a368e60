"""Puts agents together, and hands each piece the few things that it needs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from agent_ls.agent.history import History
from agent_ls.agent.loop import Agent
from agent_ls.agent.model_call.compaction import Compactor
from agent_ls.agent.model_call.completer import Completer
from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.slash import user_commands
from agent_ls.agent.stop_hooks import run_with_stop_hooks
from agent_ls.agent.subagent import AgentDefinition, AgentTool
from agent_ls.agent.system_prompt import system_prompt
from agent_ls.agent.tool_call.pipeline import ToolPipeline
from agent_ls.agent.turn_prompts import TurnPrompts
from agent_ls.hooks.events import Subagent, SubagentStart, SubagentStop
from agent_ls.instructions.delivery import Instructions
from agent_ls.instructions.locations import Locations
from agent_ls.masking.masked_request import MaskedRequests
from agent_ls.masking.masker import Masker
from agent_ls.models.base import Request
from agent_ls.models.messages import Message, Text, user_message
from agent_ls.session.active_skills import ActiveSkills
from agent_ls.session.agent_spec import AgentSpec
from agent_ls.session.changes import SessionChanges
from agent_ls.session.commands import preload, prompt_commands, readable_templates
from agent_ls.session.context_report import ContextReport
from agent_ls.session.grants import Grants
from agent_ls.session.hooks import SessionHooks
from agent_ls.session.mode import SessionMode
from agent_ls.session.models import SessionModels
from agent_ls.session.permissions import AgentPermissions
from agent_ls.session.sandbox import SessionSandbox
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.state_note import state_note
from agent_ls.session.tools import SessionTools, Toolset
from agent_ls.session.turn import Turn
from agent_ls.settings.definitions.definition import with_variables
from agent_ls.settings.paths import Paths
from agent_ls.store.log import SessionLog
from agent_ls.tools.base import CallContext, output_chars_for
from agent_ls.tools.builtin.ask_user import AskUser
from agent_ls.tools.template import Template
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class AgentFactory:
    """Builds a session's agents, each for one turn, and runs the sub-agents that they call."""

    paths: Paths
    workspace: Workspace
    log: SessionLog
    settings: SessionSettings
    mode: SessionMode
    grants: Grants
    skills: ActiveSkills
    models: SessionModels
    hooks: SessionHooks
    tools: SessionTools
    sandbox: SessionSandbox
    masker: Masker
    changes: Callable[[Turn], SessionChanges]
    # Fixed for the session, so that the provider's cache still hits after midnight.
    today: date = field(default_factory=date.today)

    async def build(
        self,
        spec: AgentSpec,
        history: History,
        read_tracker: ReadTracker,
        take_steering: Callable[[Agent], Awaitable[None]] | None = None,
    ) -> Agent:
        limits, channel = self.settings.in_force.limits, spec.channel
        is_subagent = spec.subagent is not None
        warn = partial(channel.notice_once, "warning")
        hooks = self.hooks.engine(spec)
        pipeline = ModelPipeline(
            spec.model,
            hooks,
            channel,
            limits.model_idle_seconds,
            self.masker,
            MaskedRequests(self.masker.masks) if is_subagent else self.masker.main_requests,
            spec.turn.budget,
            self.models.check,
            limits.context_tokens,
            accepts_silence=is_subagent,
        )
        permissions = self._permissions(spec)
        instructions = self._instructions(spec, permissions, read_tracker, pipeline.window)
        instructions.on_loaded = partial(self.hooks.report_instructions, hooks)
        templates = await self._templates(spec, permissions)
        toolset = self._toolset(spec, read_tracker, templates, output_chars_for(pipeline.window))

        def tool_pipeline() -> ToolPipeline:
            for problem in spec.mcp_servers.problems:
                warn(problem)
            every = toolset.by_name()
            offered = {name: tool for name, tool in every.items() if spec.may_use(tool)}
            return ToolPipeline(
                tools=offered,
                withheld=[name for name in every if name not in offered],
                hooks=hooks,
                channel=channel,
                root=self.workspace.root,
                permissions=permissions,
                masks=self.masker.masks,
                changes=self.changes(spec.turn),
                instructions_for=instructions.on_touching,
            )

        preloaded = preload(templates, spec.skills, permissions.policy())
        written = [*await instructions.load(), *spec.instructions, *preloaded]
        prompt_templates = prompt_commands(
            spec.mcp_servers.prompts.values(), self.settings.in_force.deny
        )
        prompts = TurnPrompts(history)
        note = partial(self.state_note, spec, history)
        compactor = Compactor(history, pipeline, prompts, hooks, channel, is_subagent, note)
        completer = Completer(
            base_request=partial(self._base_request, spec, written),
            history=history,
            prompts=prompts,
            pipeline=pipeline,
            channel=channel,
            compactor=compactor,
            budget=spec.turn.budget,
            max_continuations=limits.length_continuations,
        )
        return Agent(
            channel=channel,
            history=history,
            prompts=prompts,
            completer=completer,
            compactor=compactor,
            tool_pipeline=tool_pipeline,
            hooks=hooks,
            slash_commands=user_commands([*prompt_templates, *templates]),
            take_steering=take_steering,
        )

    async def state_note(self, spec: AgentSpec, history: History) -> Message | None:
        """Returns the note on Git and on who can answer, unless the history's last one holds."""
        text = await asyncio.to_thread(
            state_note,
            history.messages,
            self.workspace.root,
            self.tools.command_runner().env,
            partial(self._permissions(spec).policy().hides, tool="LS"),
            is_attended=spec.can_ask,
        )
        return Message(role="user", parts=(Text(text=text),), is_state_note=True) if text else None

    async def report_context(self, spec: AgentSpec, history: History) -> ContextReport:
        """Returns what this agent's next request would hold. No hook or model is called."""
        window = self.settings.in_force.limits.context_tokens or spec.model.context_tokens
        permissions = self._permissions(spec)
        instructions = self._instructions(spec, permissions, ReadTracker(), window)
        await instructions.load()
        templates = await self._templates(spec, permissions)
        toolset = self._toolset(spec, ReadTracker(), templates, output_chars_for(window))
        return ContextReport(
            root=self.workspace.root,
            window=window,
            system_prompt=self._base_request(spec, ()).system,
            instructions=instructions.start,
            server_instructions=spec.mcp_servers.instructions,
            tools=list(filter(spec.may_use, toolset.by_name().values())),
            history_tokens=history.sendable().tokens,
        )

    def _instructions(
        self, spec: AgentSpec, permissions: AgentPermissions, read_tracker: ReadTracker, window: int
    ) -> Instructions:
        now, warn = self.settings.in_force, partial(spec.channel.notice_once, "warning")
        locations = Locations(
            self.paths, self.workspace.folders, now.instructions, now.plugin_instructions
        )
        return Instructions(locations, read_tracker, permissions.policy, warn, window)

    async def _templates(self, spec: AgentSpec, permissions: AgentPermissions) -> list[Template]:
        """Returns the commands and skills, each set to put its front matter in force when used."""

        def use(name: str, is_by_user: bool) -> None:
            settings, mode = self.settings.in_force, self.mode.current
            self.skills.use(name, spec.turn, settings, mode, is_by_user=is_by_user)

        templates = await readable_templates(
            self.settings.in_force.templates,
            permissions.policy(),
            partial(spec.channel.notice_once, "warning"),
        )
        variables = {
            "CLAUDE_PROJECT_DIR": str(self.workspace.root),
            "CLAUDE_SESSION_ID": self.log.session_id,
        }
        return [
            replace(each, text=with_variables(each.text, variables), on_use=partial(use, each.name))
            for each in templates
        ]

    def _permissions(self, spec: AgentSpec) -> AgentPermissions:
        now = self.settings.in_force
        skill_folders = (each.path.parent for each in now.templates if each.is_skill)
        folders = [f.resolve() for f in (*skill_folders, *(each.folder for each in now.plugins))]
        return AgentPermissions(
            turn=spec.turn,
            settings=self.settings,
            mode=self.mode,
            grants=self.grants,
            workspace=self.workspace,
            commands=self.tools.command_runner(),
            sandbox=self.sandbox,
            readable=[self.log.output_folder, *folders],
            private=self.tools.login_folder,
            only=spec.only,
            is_read_only=spec.is_read_only,
        )

    def _toolset(
        self,
        spec: AgentSpec,
        read_tracker: ReadTracker,
        templates: Sequence[Template],
        output_chars: int,
    ) -> Toolset:
        skills = [template for template in templates if template.is_for_model]
        built_in = self.tools.build(read_tracker, skills, output_chars)
        run = partial(self._run_subagent, spec)
        agents = [AgentTool(agent, run, output_chars) for agent in self.settings.in_force.agents]
        return Toolset([*built_in, AskUser(), *agents], spec.mcp_servers, output_chars)

    def _base_request(self, spec: AgentSpec, instructions: Sequence[str]) -> Request:
        """Returns what every request of this agent has: its system prompt and instructions."""
        system = system_prompt(
            self.workspace.root,
            [*self.workspace.other_folders, *self.settings.in_force.additional_folders],
            self.mode.current,
            self.today,
            is_subagent=spec.subagent is not None,
            sandbox_temporary=self.sandbox.runner.temporary if self.sandbox.is_confining else None,
        )
        effort = spec.turn.selection.effort or self.settings.in_force.effort
        # A server that started late joins at the next step.
        written = [*instructions, *spec.mcp_servers.instructions.values()]
        return Request(spec.model.name, system, (), instructions=written, effort=effort)

    async def _run_subagent(
        self, parent: AgentSpec, definition: AgentDefinition, task: str, call: CallContext
    ) -> str:
        """Runs a sub-agent on its task, and returns its answer."""
        model = await self.models.connect(definition.model) if definition.model else parent.model
        parent.turn.agents.add(definition.name)
        path = self.log.folder / f"agent-{call.call_id}.jsonl"
        spec = parent.for_subagent(definition, Subagent(call.call_id, definition.name, path), model)
        # What one agent has read, another has not.
        read_tracker = ReadTracker()
        history = History(replace(self.log.transcript, path=path), read_tracker.clear)
        agent = await self.build(spec, history, read_tracker)
        context = agent.hooks.take_context(await agent.hooks.fire(SubagentStart()))
        agent.prompts.add(user_message(task + context))
        limit = self.settings.in_force.limits.stop_continuations
        return await run_with_stop_hooks(agent, SubagentStop, limit)
