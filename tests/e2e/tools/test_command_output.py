"""A command's output keeps its order and loses its drawing, and hooks still get both streams."""

import re
from pathlib import Path

from tests.support.project import GEMINI
from tests.support.replies import say, shell
from tests.support.sandbox import confined

ALTERNATING = "for n in $(seq 200); do echo out$n; echo err$n >&2; done"
IN_ORDER = "\n".join(f"out{n}\nerr{n}" for n in range(1, 201))


def test_the_order_is_exact_for_the_model_the_chat_and_hooks_that_get_one_text(project):
    project.add_foreign(GEMINI, "AfterTool", project.recorder())
    project.add_hook("PostToolUse", "true", matcher="Edit")
    in_background = shell(f"{ALTERNATING}; sleep 300", is_background=True, wait_for="err200")

    turn = project.turn(shell(ALTERNATING), in_background, say("Done."), mode="auto")

    assert turn.outputs[0] == IN_ORDER
    assert turn.outputs[1].startswith(f"{IN_ORDER}\n[Background command 1 is running.")
    assert "".join(event["text"] for event in turn.all("toolOutput")) == f"{IN_ORDER}\n" * 2
    assert project.payloads()[0]["tool_response"]["returnDisplay"] == IN_ORDER


def test_the_order_is_exact_in_the_sandbox(project, sandbox):
    in_background = shell(f"{ALTERNATING}; sleep 300", is_background=True, wait_for="err200")

    turn = confined(project, shell(ALTERNATING), in_background)

    assert [output.partition("\n[")[0] for output in turn.outputs] == [IN_ORDER] * 2


def test_a_hook_gets_stderr_apart_and_can_redact_what_a_colour_had_split(project):
    redact = """
        result = event["tool_response"]
        assert (result["stdout"], result["stderr"]) == ("a\\nc", "key SECRET"), result
        result["stderr"] = result["stderr"].replace("SECRET", "[masked]")
        reply(hookSpecificOutput={"hookEventName": "PostToolUse", "updatedToolOutput": result})
    """
    project.add_hook("PostToolUse", project.python(redact), matcher="Bash")
    command = r"echo a; printf 'key SEC\033[31mRET\033[0m\n' >&2; echo c"

    turn = project.turn(shell(command), say("Done."), mode="auto")

    assert turn.outputs == ["a\nc\nkey [masked]"]


def test_progress_is_a_frame_in_the_chat_and_only_its_end_is_kept(project):
    command = (
        r"printf '\033[32mstart\033[0m\n\r10%%'; until [ -e go ]; do sleep 0.01; done; "
        r"printf '\r50%%\r100%%\n' >&2; seq 20000"
    )
    turn_id = project.begin(shell(command), say("Done."), mode="auto")
    project.client.wait_for_event(type="toolOutput", _frame="10%")
    project.write("go", "")

    turn = project.finish(turn_id)

    expected = "start\n100%\n" + "".join(f"{n}\n" for n in range(1, 20001))
    assert "".join(event["text"] for event in turn.all("toolOutput")) == expected
    assert turn.outputs[0].startswith("start\n100%\n1\n")
    stored = re.search(r"All of the output is in (.*)\]", turn.outputs[0])[1]
    assert Path(stored).read_bytes().decode() == expected
