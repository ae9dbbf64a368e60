"""Makes a tree of spans from one turn's events, in OpenTelemetry's GenAI conventions."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from agent_ls.hooks.wording import shown_deciders
from agent_ls.protocol.content import text_of
from agent_ls.protocol.events import (
    Envelope,
    Event,
    FilesChanged,
    HookBlocked,
    HookRun,
    Notice,
    QuestionAnswered,
    QuestionAsked,
    TextDelta,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    TurnStarted,
    Usage,
)
from agent_ls.store.joining import LastMessage
from agent_ls.telemetry.span import Span
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show
from agent_ls.util.system import path_of_uri

Recorded = list[tuple[Envelope, Event]]

_MAIN_AGENT = "agent-ls"
_NANOS_A_MILLI = 1_000_000
# The others have the name that the conventions give them, or none there.
_PROVIDER_NAMES = {"gemini": "gcp.gemini"}
# A model can write anything in place of a tool's name or a call's id.
_PLAIN_NAME = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_NO_FAILURES = ("done", "blocked", "cancelled")
_MAX_FILES = 200


def trace_of(events: Recorded, root: Path) -> Span:
    """Returns the root span of a whole turn, or the span of one event from between turns."""
    builder = _TraceBuilder(root, _time_of(events[0][0]), _time_of(events[-1][0]))
    for envelope, event in events:
        builder.add(envelope, event)
    first = events[0][0]
    trace = builder.finish() if first.turn_id else builder.finish().children[0]
    trace.content["agent_ls.project.path"] = str(root)
    for span in trace.walk():
        span.attributes["gen_ai.conversation.id"] = first.session_id
        span.attributes["agent_ls.turn.id"] = first.turn_id
    return trace


@dataclass
class _Agent:
    span: Span
    answer: LastMessage = field(default_factory=LastMessage)


class _TraceBuilder:
    """Builds one trace. A span lasts to the end of the turn unless an event ends it earlier."""

    def __init__(self, root: Path, start: int, end: int) -> None:
        self._root, self._end = root, end
        self._turn = _agent_span(_MAIN_AGENT, start, end)
        # By the id of the call that started it. The main agent's is None.
        self._agents: dict[str | None, _Agent] = {None: _Agent(self._turn)}
        self._calls: dict[str | None, Span] = {}
        self._questions: dict[str, Span] = {}
        self._hook_spans: dict[str | None, Span] = {}
        self._hook_runs: dict[str | None, list[HookRun]] = {}

    def add(self, envelope: Envelope, event: Event) -> None:
        time = _time_of(envelope)
        agent = self._agent(envelope.parent_call_id, time)
        match event:
            case TurnStarted():
                self._turn.content["gen_ai.input.messages"] = _said("user", text_of(event.content))
            case TextDelta():
                agent.answer.add(event)
            case Usage():
                self._add_model_call(agent.span, event, time)
            case FilesChanged():
                count = len(event.files) + (event.omitted or 0)
                self._turn.attributes["agent_ls.changes.count"] = count
            case TurnEnded():
                self._end_turn(event)
            case _:
                self._add_to_call(agent.span, event, time)

    def finish(self) -> Span:
        for agent in self._agents.values():
            span = agent.span
            if answer := _said("assistant", agent.answer.text):
                answer[0]["finish_reason"] = "error" if span.error else "stop"
                span.content["gen_ai.output.messages"] = answer
            if span is not self._turn:
                # No event marks its start or its end.
                span.start = min(each.start for each in span.walk())
                span.end = max(each.end for each in span.walk())
        return self._turn

    def _agent(self, call_id: str | None, time: int) -> _Agent:
        """Returns the agent that a call has started, which its first event here creates."""
        if call_id not in self._agents:
            call = self._calls.get(call_id, self._turn)
            name = str(call.attributes.get("gen_ai.tool.name", "unknown"))
            self._agents[call_id] = _Agent(span := _agent_span(name, time, time))
            call.children.append(span)
        return self._agents[call_id]

    def _add_to_call(self, agent: Span, event: Event, time: int) -> None:
        """Adds a call to the agent, or a hook or question to its call if it has one."""
        match event:
            case ToolCalled():
                span = self._calls[event.call_id] = _call_span(event, time, self._end)
                agent.children.append(span)
            case ToolFinished() if span := self._calls.get(event.call_id):
                self._end_call(span, event, time)
            case HookRun():
                span = self._hook_spans[event.run_id] = _hook_span(event, time)
                self._hook_runs.setdefault(event.call_id, []).append(event)
                self._calls.get(event.call_id, agent).children.append(span)
            case HookBlocked() if span := self._hook_spans.get(event.run_id):
                span.attributes["agent_ls.hook.blocked"] = True
                span.content["agent_ls.message"] = event.reason
            case Notice(run_id=str()) if span := self._hook_spans.get(event.run_id):
                span.content["agent_ls.message"] = event.message
            case QuestionAsked():
                span = self._questions[event.question_id] = _question_span(event, time, self._end)
                parent = self._calls.get(event.call_id, agent)
                span.attributes["gen_ai.tool.name"] = parent.attributes.get("gen_ai.tool.name")
                parent.children.append(span)
            case QuestionAnswered() if span := self._questions.get(event.question_id):
                answer = "unanswered" if event.is_unanswered else event.option_id
                span.end, span.attributes["agent_ls.question.answer"] = time, answer
                span.content["agent_ls.question.note"] = event.note

    def _add_model_call(self, agent: Span, usage: Usage, time: int) -> None:
        provider, _, model = (usage.model or "").partition("/")
        names = {
            "gen_ai.provider.name": _PROVIDER_NAMES.get(provider, provider),
            "gen_ai.request.model": model,
        }
        attributes = {
            "gen_ai.operation.name": "chat",
            **names,
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
            "agent_ls.cost_usd": usage.cost_usd,
        }
        start = time - (usage.duration_ms or 0) * _NANOS_A_MILLI
        agent.children.append(Span(f"chat {model}", start, time, attributes, is_client=True))
        # A side call, such as a hook's, may go to another model than the agent's own.
        if usage.context_tokens or "gen_ai.request.model" not in agent.attributes:
            agent.attributes |= names

    def _end_call(self, span: Span, result: ToolFinished, time: int) -> None:
        changes = result.changes or []
        span.end, span.error = time, "tool_error" if result.status == "error" else None
        span.attributes |= {
            "agent_ls.tool.status": result.status,
            "agent_ls.tool.duration_ms": result.duration_ms,
            "agent_ls.tool.sandbox": result.sandbox,
            "agent_ls.refusals.count": len(result.refusals or ()) or None,
            "agent_ls.changes.count": len(changes) + (result.omitted_changes or 0) or None,
        }
        span.content["gen_ai.tool.call.result"] = result.shown_output
        span.content["agent_ls.refusals.messages"] = result.refusals
        span.content["agent_ls.title"] = result.title or span.content["agent_ls.title"]
        span.content["agent_ls.changes.files"] = [
            {"path": show(self._root, path_of_uri(each.uri)), "kind": each.kind}
            | ({"isPutBack": True} if each.is_put_back else {})
            for each in changes[:_MAX_FILES]
        ]
        if agent := self._agents.get(result.call_id):
            agent.span.error = span.error
        if by := result.decided_by:
            runs = self._hook_runs.get(result.call_id) or self._hook_runs.get(None, [])
            name = shown_deciders(by.name, result.status, runs) if by.kind == "hook" else by.name
            span.attributes["agent_ls.decided_by.kind"] = by.kind
            # An answer such as "always allow" makes a rule that quotes its call.
            is_content = by.kind in ("rule", "sandbox") and result.status != "denied"
            (span.content if is_content else span.attributes)["agent_ls.decided_by.name"] = name

    def _end_turn(self, ending: TurnEnded) -> None:
        self._turn.error = None if ending.reason in _NO_FAILURES else ending.reason
        self._turn.attributes["agent_ls.turn.reason"] = ending.reason
        self._turn.content["agent_ls.message"] = ending.shown_text or ending.message
        for span in self._hook_spans.values():
            # A run that was cancelled is `failed` too, but only a real failure has a notice.
            if span.error and "agent_ls.message" not in span.content:
                span.error, span.attributes["agent_ls.hook.outcome"] = None, "cancelled"
        if ending.is_unsent:
            # A hook may have kept it from the model because of what it holds.
            del self._turn.content["gen_ai.input.messages"]


def _agent_span(name: str, start: int, end: int) -> Span:
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return Span(f"invoke_agent {name}", start, end, {**attributes})


def _call_span(call: ToolCalled, start: int, end: int) -> Span:
    name = call.name if _PLAIN_NAME.fullmatch(call.name) else "unknown"
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": call.call_id if _PLAIN_NAME.fullmatch(call.call_id) else None,
    }
    content = {"agent_ls.title": call.title, "gen_ai.tool.call.arguments": call.args}
    return Span(f"execute_tool {name}", start, end, attributes, content)


def _hook_span(run: HookRun, end: int) -> Span:
    return Span(
        f"hook {run.shown_name}",
        end - run.duration_ms * _NANOS_A_MILLI,
        end,
        {
            "agent_ls.hook.name": run.shown_name,
            "agent_ls.hook.id": run.hook_id,
            "agent_ls.hook.event": run.event,
            "agent_ls.hook.outcome": run.outcome,
        },
        {"agent_ls.hook.source": run.source},
        error="hook_failed" if run.outcome == "failed" else None,
    )


def _question_span(question: QuestionAsked, start: int, end: int) -> Span:
    content = {
        "agent_ls.title": question.title,
        "agent_ls.message": question.message,
        "agent_ls.question.command": question.command,
        "agent_ls.question.options": {option.id: option.label for option in question.options},
    }
    kind = question.kind
    return Span(f"question {kind}", start, end, {"agent_ls.question.kind": kind}, content)


def _said(role: str, text: str) -> list[Json]:
    """Returns a text as the conventions' list of messages."""
    return [{"role": role, "parts": [{"type": "text", "content": text}]}] if text else []


def _time_of(envelope: Envelope) -> int:
    return round(datetime.fromisoformat(envelope.time).timestamp() * 1000) * _NANOS_A_MILLI
