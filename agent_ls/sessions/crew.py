"""Puts together the agents of one turn, handing each piece the few things that it needs."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from agent_ls.agent.compaction import Compactor
from agent_ls.agent.ending import StepBudget
from agent_ls.agent.history import History
from agent_ls.agent.loop import Agent
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.side_call import consult
from agent_ls.agent.stop_hooks import work_until_let_go
from agent_ls.agent.subagent import MAX_DEPTH, AgentDefinition, AgentTool
from agent_ls.agent.system_prompt import system_prompt
from agent_ls.agent.tool_path import ToolPath
from agent_ls.editor import Chat
from agent_ls.hooks.actions import AskModel
from agent_ls.hooks.background import Background
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.failures import Failures
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.moments import BeforeModel, Scene, Subagent, SubagentStart, SubagentStop
from agent_ls.hooks.run import Runner
from agent_ls.messages import user_says
from agent_ls.models.base import Model, Request
from agent_ls.sessions.instructions import Instructions
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import Transcript
from agent_ls.sessions.permissions import TurnPermissions
from agent_ls.tools.base import CallSite, Tool
from agent_ls.tools.builtin import BUILTIN_TOOLS
from agent_ls.tools.seen import Seen
from agent_ls.tools.workspace import Workspace


@dataclass(frozen=True)
class Role:
    """What sets one agent apart from the others of its turn."""

    model: Model
    chat: Chat
    scene: Scene
    workspace: Workspace
    # None: all of them.
    tool_names: Sequence[str] | None = None
    instructions: Sequence[str] = ()
    depth: int = 0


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

    def hooks(
        self, role: Role, current: Callable[[], Awaitable[Sequence[Hook]]] | None = None
    ) -> Hooks:
        async def checked() -> Sequence[Hook]:
            return (await self.settings.current(role.chat)).hooks

        async def needing_no_model() -> Sequence[Hook]:
            return [
                h
                for h in await hooks.current()
                if not isinstance(h.action, AskModel) and h.kind.moment is BeforeModel
            ]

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
        runner = Runner(role.scene, self.hook_env, ask_model)
        hooks = Hooks(current or checked, runner, role.chat, failures, self.background)
        return hooks

    async def agent(
        self,
        role: Role,
        history: History,
        take_steering: Callable[[Agent], Awaitable[None]] | None = None,
    ) -> Agent:
        limits, scene, is_subagent = self.settings.last.limits, role.scene, role.depth > 0
        hooks = self.hooks(role)
        every = self._every_tool(role)
        offered = {name: tool for name, tool in every.items() if _may_use(role, tool)}
        permissions = TurnPermissions(self.settings, role.workspace, scene.mode, role.chat)
        instructions = Instructions(
            role.workspace, permissions.policy, partial(self.settings.warn_once, role.chat)
        )
        model = ModelPath(
            role.model, hooks, limits.model_idle_seconds, role.workspace.masks, is_subagent
        )
        return Agent(
            brief=Request(
                model=role.model.name,
                system=system_prompt(
                    scene.root,
                    role.workspace.other_folders,
                    scene.mode,
                    self.today,
                    is_subagent=is_subagent,
                ),
                messages=(),
                tools=[tool.spec for tool in offered.values()],
                instructions=[
                    *await instructions.up_front(self.users_instructions),
                    *role.instructions,
                ],
            ),
            history=history,
            model=model,
            tools=ToolPath(
                tools=offered,
                withheld=[name for name in every if name not in offered],
                hooks=hooks,
                permissions=permissions,
                instructions_for=instructions.on_touching,
                masks=role.workspace.masks,
            ),
            hooks=hooks,
            steps=self.steps,
            max_length_continuations=limits.length_continuations,
            compactor=Compactor(history, model, limits.context_tokens or role.model.context_tokens),
            take_steering=take_steering,
        )

    def _every_tool(self, role: Role) -> Mapping[str, Tool[Any]]:
        tools: list[Tool[Any]] = [tool(role.workspace) for tool in BUILTIN_TOOLS]
        run = partial(self._run_subagent, role)
        tools += [AgentTool(definition, run) for definition in self.settings.last.agents]
        return {tool.name: tool for tool in tools}

    async def _run_subagent(
        self, parent: Role, definition: AgentDefinition, task: str, site: CallSite
    ) -> str:
        model = self.open_model(definition.model) if definition.model else parent.model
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
            instructions=definition.all_instructions,
            depth=parent.depth + 1,
        )
        agent = await self.agent(
            role, History(Transcript(path, scene.session_id, scene.root), role.workspace.seen.clear)
        )
        hooks = agent.hooks
        agent.take_up(user_says(task + hooks.take_context(await hooks.fire(SubagentStart()))))
        limit = self.settings.last.limits.stop_continuations
        return await work_until_let_go(agent, SubagentStop, limit)


def _may_use(role: Role, tool: Tool[Any]) -> bool:
    if isinstance(tool, AgentTool) and role.depth >= MAX_DEPTH:
        return False
    return role.tool_names is None or tool.name in role.tool_names
