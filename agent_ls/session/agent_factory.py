"""Puts together the agents of one turn, handing each piece the few things that it needs."""

import fnmatch
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from agent_ls.agent.ending import StepBudget
from agent_ls.agent.history import History
from agent_ls.agent.loop import Agent
from agent_ls.agent.model_call.compaction import Compactor
from agent_ls.agent.model_call.completer import Completer
from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.model_call.prompt_hooks import consult
from agent_ls.agent.prompts import TurnPrompts
from agent_ls.agent.stop_hooks import run_with_stop_hooks
from agent_ls.agent.subagent import ANY_AGENT, MAX_DEPTH, AgentDefinition, AgentTool
from agent_ls.agent.system_prompt import system_prompt
from agent_ls.agent.tool_call.pipeline import ToolPipeline
from agent_ls.editor import Channel
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import HookContext, Subagent, SubagentStart, SubagentStop
from agent_ls.hooks.failures import FailurePolicy
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.matching import for_a_hooks_own_request
from agent_ls.hooks.runner import HookRunner
from agent_ls.hooks.verdict import HookResult
from agent_ls.models.base import Model, Request
from agent_ls.models.messages import user_message
from agent_ls.protocol.events import HookRun
from agent_ls.rules.rule import Rule
from agent_ls.session.instructions import Instructions
from agent_ls.session.permissions import TurnPermissions
from agent_ls.session.settings import LiveSettings
from agent_ls.session.tools import Toolbox
from agent_ls.store.log import Transcript
from agent_ls.tools.base import CallContext, Tool
from agent_ls.tools.builtin.activate_skill import Template
from agent_ls.tools.mcp.pool import McpServers
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace, output_chars_for


@dataclass(frozen=True)
class AgentSpec:
    """What sets one agent apart from the others of its turn."""

    model: Model
    channel: Channel
    context: HookContext
    workspace: Workspace
    # Globs of tools' names.
    tool_names: Sequence[str] = ("*",)
    denied_tools: Sequence[str] = ()
    only: Sequence[Rule] = ()
    instructions: Sequence[str] = ()
    depth: int = 0

    def may_use(self, tool: Tool[Any]) -> bool:
        def is_in(globs: Sequence[str]) -> bool:
            names = (tool.name, ANY_AGENT) if isinstance(tool, AgentTool) else (tool.name,)
            return any(fnmatch.fnmatchcase(name, glob) for name in names for glob in globs)

        is_too_deep = isinstance(tool, AgentTool) and self.depth >= MAX_DEPTH
        return is_in(self.tool_names) and not (is_in(self.denied_tools) or is_too_deep)


@dataclass(frozen=True)
class AgentFactory:
    settings: LiveSettings
    open_model: Callable[[str], Model]
    hook_env: Mapping[str, str]
    withheld_keys: Sequence[str]
    background: AsyncHooks
    steps: StepBudget
    today: date
    users_instructions: list[Path]
    templates: Sequence[Template]
    servers: McpServers
    transcript: Transcript
    observe: Callable[[HookResult, HookRun], None]

    def hooks(
        self, role: AgentSpec, current: Callable[[], Awaitable[Sequence[Hook]]] | None = None
    ) -> HookEngine:
        async def checked() -> Sequence[Hook]:
            return (await self.settings.current(role.channel)).hooks

        async def needing_no_model() -> Sequence[Hook]:
            return for_a_hooks_own_request(await hooks.current())

        async def ask_model(system: str, question: str) -> str:
            idle_seconds = self.settings.last.limits.model_idle_seconds
            path = ModelPipeline(
                role.model,
                replace(hooks, current=needing_no_model),
                idle_seconds,
                role.workspace.masks,
            )
            return await consult(path, system, question)

        excuse = partial(self.settings.excuse, role.channel)
        failures = FailurePolicy(self.settings.is_excused, excuse, self.withheld_keys)
        runner = HookRunner(role.context, self.hook_env, ask_model, role.channel.editor)
        hooks = HookEngine(
            current or checked, runner, role.channel, failures, self.background, self.observe
        )
        return hooks

    async def agent(
        self,
        role: AgentSpec,
        history: History,
        take_steering: Callable[[Agent], Awaitable[None]] | None = None,
    ) -> Agent:
        limits, context, is_subagent = self.settings.last.limits, role.context, role.depth > 0
        hooks = self.hooks(role)
        model = ModelPipeline(
            role.model,
            hooks,
            limits.model_idle_seconds,
            role.workspace.masks,
            limits.context_tokens,
            is_subagent,
        )
        workspace = replace(role.workspace, output_chars=output_chars_for(model.window))
        skill_folders = [t.path.parent.resolve() for t in self.templates if t.is_skill]
        permissions = TurnPermissions(
            self.settings, workspace, context.mode, role.channel, skill_folders, role.only
        )
        warn = partial(self.settings.warn_once, role.channel)
        instructions = Instructions(workspace, permissions.policy, warn)
        templates = await instructions.readable(self.templates)
        toolbox = Toolbox(
            workspace,
            [template for template in templates if template.is_for_model],
            self.settings.last.agents,
            partial(self._run_subagent, role),
            self.servers,
        )

        def equip() -> ToolPipeline:
            for problem in self.servers.problems:
                warn(problem)
            every = toolbox.current()
            offered = {name: tool for name, tool in every.items() if role.may_use(tool)}
            withheld = [name for name in every if name not in offered]
            return ToolPipeline(
                offered, withheld, hooks, permissions, workspace.masks, instructions.on_touching
            )

        system = system_prompt(
            context.root, workspace.other_folders, context.mode, self.today, is_subagent=is_subagent
        )
        written = [*await instructions.up_front(self.users_instructions), *role.instructions]
        task = TurnPrompts(history)
        asker = Completer(
            brief=Request(role.model.name, system, messages=(), instructions=written),
            history=history,
            task=task,
            model=model,
            compactor=Compactor(history, model, task),
            steps=self.steps,
            max_continuations=limits.length_continuations,
        )
        return Agent(
            history=history,
            task=task,
            asker=asker,
            equip=equip,
            hooks=hooks,
            commands={template.name: template for template in templates if template.is_for_user},
            take_steering=take_steering,
        )

    async def _run_subagent(
        self, parent: AgentSpec, definition: AgentDefinition, task: str, site: CallContext
    ) -> str:
        model = self.open_model(definition.model) if definition.model else parent.model
        if model is not parent.model:
            await model.connect()
        context = parent.context
        path = context.transcript.with_name(f"agent-{site.call_id}.jsonl")
        subagent = Subagent(site.call_id, definition.name, path)
        role = AgentSpec(
            model=model,
            channel=parent.channel.under(site.call_id),
            context=replace(context, model=model.name, subagent=subagent),
            # What one agent has read, the other has not.
            workspace=replace(parent.workspace, seen=ReadTracker()),
            tool_names=parent.tool_names if definition.tools is None else definition.tools,
            denied_tools=[*parent.denied_tools, *definition.denied_tools],
            only=definition.only or parent.only,
            instructions=definition.all_instructions,
            depth=parent.depth + 1,
        )
        agent = await self.agent(
            role, History(replace(self.transcript, path=path), role.workspace.seen.clear)
        )
        hooks = agent.hooks
        context = hooks.take_context(await hooks.fire(SubagentStart()))
        agent.task.take_up(user_message(task + context))
        limit = self.settings.last.limits.stop_continuations
        return await run_with_stop_hooks(agent, SubagentStop, limit)
