"""Whatever a hook prints, a deny in it is never read as a yes."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.dialects.output import read
from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Hook, RawOutput
from agent_ls.rules.access import Decision
from agent_ls.workbench.samples import event_of, sample_context, sample_for
from tests.support.fuzz import damaged

OUTPUT = {
    "decision": "deny",
    "reason": "No",
    "continue": True,
    "systemMessage": "Hi",
    "agentLs": {
        "choices": [{"label": "a", "decision": "allow"}],
        "diagnostics": [{"file": "a", "line": 1, "message": "b"}],
    },
    "hookSpecificOutput": {
        "additionalContext": "c",
        "updatedInput": {"command": "ls"},
        "tool_input": {"command": "ls"},
        "decision": {"behavior": "allow", "updatedInput": {"command": "ls"}},
        "updatedToolOutput": {"stdout": "a"},
        "llm_request": {"messages": [{"role": "user", "content": "a"}], "config": {"topK": 1}},
        "llm_response": {"candidates": [{"content": {"parts": ["a"]}}]},
        "toolConfig": {"mode": "ANY", "allowedFunctionNames": ["glob"]},
        "tailToolCallRequest": {"name": "glob", "args": {}},
    },
}
HOOKS = [
    Hook("", "", event, dialect, Path(), "user")
    for dialect in DIALECTS
    for event, kind in dialect.events.items()
    if kind.event_type is not Unsupported
]


@settings(max_examples=400)
@given(st.sampled_from(HOOKS), damaged(OUTPUT), st.sampled_from([0, 0, 1, 2]))
def test_hook_output(hook, output, code):
    context = sample_context(Path("/session"), Path("/project"), "model")
    event = event_of(sample_for(hook, context), hook.dialect, context)

    outcome = hook.dialect.outcome(hook, event, context, RawOutput(code, json.dumps(output), ""))

    if hook.is_guard and isinstance(output, dict) and output.get("decision") == "deny":
        assert outcome.refuses


@given(*[st.text('ab{}["\n :', max_size=20)] * 2, st.none() | st.just(2))
def test_no_noise_around_a_deny_turns_it_into_a_yes(before, after, indent):
    said = read(f"{before}\n{json.dumps({'decision': 'block'}, indent=indent)}\n{after}")
    assert said.outcome.decision is Decision.DENY or said.outcome.failure
