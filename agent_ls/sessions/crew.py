"""Puts together the agents of one turn, handing each piece the few things that it needs."""

import fnmatch
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from agent_ls.agent.asker import Asker
from agent_ls.agent.compaction import Compactor
from agent_ls.agent.ending import StepBudget
from agent_ls.agent.history import History
from agent_ls.agent.loop import Agent
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.side_call import consult
from agent_ls.agent.stop_hooks import work_until_let_go
from agent_ls.agent.subagent import ANY_AGENT, MAX_DEPTH, AgentDefinition, AgentTool
from agent_ls.agent.system_prompt import system_prompt
from agent_ls.agent.task import Task
from agent_ls.agent.tool_path import ToolPath
from agent_ls.editor import Chat
from agent_ls.hooks.background import Background
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.failures import Failures
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.matching import for_a_hooks_own_request
from agent_ls.hooks.moments import Scene, Subagent, SubagentStart, SubagentStop
from agent_ls.hooks.run import Runner
from agent_ls.hooks.verdict import Result
from agent_ls.messages import user_says
from agent_ls.models.base import Model, Request
from agent_ls.protocol.events import HookRun
from agent_ls.rules.rule import Rule
from agent_ls.sessions.instructions import Instructions
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import Transcript
from agent_ls.sessions.permissions import TurnPermissions
from agent_ls.sessions.toolbox import Toolbox
from agent_ls.tools.activate_skill import Template
from agent_ls.tools.base import CallSite, Tool
from agent_ls.tools.mcp.pool import Servers
from agent_ls.tools.seen import Seen
from agent_ls.tools.workspace import Workspace, output_chars_for


@dataclass(frozen=True)
class Role:
    """What sets one agent apart from the others of its turn."""

    model: Model
    chat: Chat
    scene: Scene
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
class Crew:
    settings: LiveSettings
    open_model: Callable[[str], Model]
    hook_env: Mapping[str, str]
    withheld_keys: Sequence[str]
    background: Background
    steps: StepBudget
    today: date
    users_instructions: list[Path]
    templates: Sequence[Template]
    servers: Servers
    transcript: Transcript
    observe: Callable[[Result, HookRun], None]

    def hooks(
        self, role: Role, current: Callable[[], Awaitable[Sequence[Hook]]] | None = None
    ) -> Hooks:
        async def checked() -> Sequence[Hook]:
            return (await self.settings.current(role.chat)).hooks

        async def needing_no_model() -> Sequence[Hook]:
            return for_a_hooks_own_request(await hooks.current())

        async def ask_model(system: str, question: str) -> str:
            idle_seconds = self.settings.last.limits.model_idle_seconds
            path = ModelPath(
                role.model,
                replace(hooks, current=needing_no_model),
                idle_seconds,
                role.workspace.masks,
            )
            return await consult(path, system, question)

        excuse = partial(self.settings.excuse, role.chat)
        failures = Failures(self.settings.is_excused, excuse, self.withheld_keys)
        runner = Runner(role.scene, self.hook_env, ask_model, role.chat.editor)
        hooks = Hooks(
            current or checked, runner, role.chat, failures, self.background, self.observe
        )
        return hooks

    async def agent(
        self,
        role: Role,
        history: History,
        take_steering: Callable[[Agent], Awaitable[None]] | None = None,
    ) -> Agent:
        limits, scene, is_subagent = self.settings.last.limits, role.scene, role.depth > 0
        hooks = self.hooks(role)
        model = ModelPath(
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
            self.settings, workspace, scene.mode, role.chat, skill_folders, role.only
        )
        warn = partial(self.settings.warn_once, role.chat)
        instructions = Instructions(workspace, permissions.policy, warn)
        templates = await instructions.readable(self.templates)
        toolbox = Toolbox(
            workspace,
            [template for template in templates if template.is_for_model],
            self.settings.last.agents,
            partial(self._run_subagent, role),
            self.servers,
        )

        def equip() -> ToolPath:
            for problem in self.servers.problems:
                warn(problem)
            every = toolbox.current()
            offered = {name: tool for name, tool in every.items() if role.may_use(tool)}
            withheld = [name for name in every if name not in offered]
            return ToolPath(
                offered, withheld, hooks, permissions, workspace.masks, instructions.on_touching
            )

        system = system_prompt(
            scene.root, workspace.other_folders, scene.mode, self.today, is_subagent=is_subagent
        )
        written = [*await instructions.up_front(self.users_instructions), *role.instructions]
        task = Task(history)
        asker = Asker(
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
        self, parent: Role, definition: AgentDefinition, task: str, site: CallSite
    ) -> str:
        model = self.open_model(definition.model) if definition.model else parent.model
        if model is not parent.model:
            await model.connect()
        scene = parent.scene
        path = scene.transcript.with_name(f"agent-{site.call_id}.jsonl")
        subagent = Subagent(site.call_id, definition.name, path)
        role = Role(
            model=model,
            chat=parent.chat.under(site.call_id),
            scene=replace(scene, model=model.name, subagent=subagent),
            # What one agent has read, the other has not.
            workspace=replace(parent.workspace, seen=Seen()),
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
        agent.task.take_up(user_says(task + context))
        limit = self.settings.last.limits.stop_continuations
        return await work_until_let_go(agent, SubagentStop, limit)
