"""`agent-ls run --result`, and `--output-schema`."""

import json
import signal
import subprocess

import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.project import AGENT_LS, prints
from tests.support.replies import call, cut, http_error, say, shell, stall, think
from tests.support.systems import skip_on_windows

KEYS = ["sessionId", "reason", "text", "denied", "changes", "usage"]
SCHEMA = {
    "type": "object",
    "properties": {"count": {"$ref": "#/$defs/count"}},
    "required": ["count"],
    "$defs": {"count": {"type": "integer"}},
}


def result_of(project, *flags, prompt="Go ahead."):
    done = project.cli("run", *flags, prompt)
    return done, json.loads(done.stdout)


def with_schema(project, *flags, **options):
    # As Windows PowerShell saves it.
    project.write(
        "schema.json", json.dumps(SCHEMA, indent=2).replace("\n", "\r\n").encode("utf-16")
    )
    return result_of(project, "--output-schema", "schema.json", *flags, **options)


@pytest.mark.quick
def test_the_result_has_the_last_answer_and_what_every_agent_did(project):
    prices = {"gemini-4-hydrogen": {"input": 5000, "cachedInput": 2500, "output": 10_000}}
    project.configure(providers={"gemini": {"prices": prices}})
    project.write(
        project.home / "agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\nHelp."
    )
    project.write("old.txt", "one\ntwo\n")
    project.add_hook("PreToolUse", "echo 'Not today.' >&2; exit 2", matcher="Glob", name="guard")
    project.model.script(
        say("Looking.") + call("glob", pattern="*") + shell("rm old.txt"),
        call("helper", request="Write it."),
        call("write_file", file_path="src/né w.py", content="x = 1\n") + shell("touch no"),
        say("The helper's words."),
        think("Hm.") + cut(say("It is ")),
        say("\x1b[1mdone", "."),
    )

    done, result = result_of(project, "--result", "--mode", "auto", "--deny", "Bash(touch:*)")

    assert (done.returncode, done.stdout.count("\n"), list(result)) == (0, 1, KEYS)
    assert (project.home / "sessions" / result["sessionId"]).is_dir()
    assert (result["reason"], result["text"]) == ("done", "It is \x1b[1mdone.")
    by_hook, by_rule = result["denied"]
    assert by_hook["decidedBy"] == {"kind": "hook", "name": "guard"}
    assert by_rule.pop("decidedBy")["kind"] == "rule"
    assert by_rule == {
        "tool": "run_shell_command",
        "title": "Run touch no",
        "args": {"command": "touch no"},
        "reason": "The rule Bash(touch:*) from --deny denies this.",
    }
    assert result["changes"] == [
        {"path": name, "uri": (project.root / name).as_uri(), **change}
        for name, change in {
            "old.txt": {"kind": "deleted", "added": 0, "removed": 2},
            "src/né w.py": {"kind": "created", "added": 1, "removed": 0},
        }.items()
    ]
    assert result["usage"] == {
        "modelCalls": 6,
        "inputTokens": 600,
        "outputTokens": 60,
        "cachedTokens": 240,
        "costUsd": 3,
    }
    assert "Looking.\n> " in done.stderr


@pytest.mark.parametrize(
    ("replies", "flags", "code", "reason", "says"),
    [
        ([say("Looking.") + shell("true")], ["--max-steps", "1"], 1, "stepLimit", "--max-steps"),
        ([http_error(400, "Out of order")], [], 1, "error", "Out of order"),
        ([], [], 3, "blocked", "Not now."),
    ],
)
def test_a_turn_that_ends_early_has_a_result_and_its_exit_code(
    project, replies, flags, code, reason, says
):
    if not replies:
        project.add_hook("UserPromptSubmit", "echo 'Not now.' >&2; exit 2")
    project.model.script(*replies)

    done, result = with_schema(project, *flags)

    assert (done.returncode, list(result)) == (code, [*KEYS, "output"])
    assert (result["reason"], result["text"], result["output"]) == (reason, "", None)
    assert says in done.stderr


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_turn_has_a_result(project, name):
    skip_on_windows("a signal cannot be sent to one process")
    project.model.script(shell("touch made"), stall("Half an ans"))
    command = [*AGENT_LS, "run", "--result", "--mode", "auto", "Go"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    with subprocess.Popen(command, cwd=project.root, env=project.env, **pipes) as process:
        seen = b""
        while b"Half an ans" not in seen:
            piece = process.stderr.read1()
            assert piece, seen
            seen += piece
        process.send_signal(getattr(signal, name))
        result = json.loads(process.communicate(timeout=TIMEOUT_SECONDS)[0])

    assert (process.returncode, result["reason"]) == (130, "cancelled")
    assert (result["text"], [each["path"] for each in result["changes"]]) == (
        "Half an ans",
        ["made"],
    )


@pytest.mark.parametrize("fake", [None, FakeAnthropic, FakeOpenAI, FakeOllama])
def test_an_answer_that_does_not_fit_is_sent_back_with_any_provider(project, use, fake):
    model = use(fake) if fake else project.model
    project.add_hook("Stop", project.recorder())
    model.script(say("Two files."), say('{"count": "two"}'), say('```json\n{"count": 2}\n```'))

    done, result = with_schema(project)

    assert (done.returncode, result["output"]) == (0, {"count": 2})
    assert ("costUsd" in result["usage"]) == (fake is not FakeOpenAI)
    first, second, third = (json.dumps(request.body) for request in model.requests)
    assert "$defs" in first
    assert "Your answer is not the JSON" in second
    assert "$.count: 'two' is not of type 'integer'" in third
    assert [each["last_assistant_message"] for each in project.payloads()] == [result["text"]]


def test_the_tries_are_bounded_and_the_schema_holds_for_one_turn_of_the_main_agent(project):
    project.model.script(
        call("explorer", request="Count."), say("Two."), say("{}"), say('{"count": NaN}'), say("{}")
    )

    done, result = with_schema(project)

    assert (done.returncode, result["reason"]) == (1, "error")
    assert (result["text"], result["output"]) == ("{}", None)
    assert "Gave up after 3 tries. The answer does not fit the schema: $: 'count' is" in done.stderr
    project.run(say("Words."), flags=["--resume", result["sessionId"]])
    demands = ["$defs" in request.system for request in project.model.requests]
    assert demands == [True, False, True, True, True, False]


def test_the_answer_is_checked_as_hooks_leave_it_and_after_a_stop_hook(project):
    once = "if not event['stop_hook_active']: reply(decision='block', reason='Count again.')"
    project.add_hook("Stop", project.python(once))
    project.model.script(say('{"count": 1}'), say("It is still one."), say('{"count": 3}'))
    assert with_schema(project)[1]["output"] == {"count": 3}

    edit = {"candidates": [{"content": {"role": "model", "parts": ["[withheld]"]}}]}
    project.add_hook("AfterModel", prints(hookSpecificOutput={"llm_response": edit}))
    project.model.script(*[say('{"count": 4}')] * 3)
    done, result = with_schema(project)
    assert (done.returncode, result["text"], result["output"]) == (1, "[withheld]", None)


def test_a_built_in_command_answers_in_the_text_and_fits_no_schema(project):
    done, result = with_schema(project, prompt="/help")

    assert (done.returncode, result["reason"], result["output"]) == (1, "error", None)
    assert result["text"].startswith("These are the commands:")
    assert "The answer is not the JSON" in done.stderr


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--output-schema", "none.json"], "output schema none.json: No such file"),
        (["--result", "--json"], "Give only one"),
        (["--output-schema", "none.json", "--json"], "Give only one"),
    ],
)
def test_a_usage_error_has_no_turn_and_no_result(project, flags, says):
    done = project.cli("run", *flags, "Hi")

    assert (done.returncode, done.stdout, project.model.requests) == (2, "", [])
    assert says in done.stderr
