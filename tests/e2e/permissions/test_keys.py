"""A provider's key is neither shown nor stored, however it arrives."""

import json

import pytest

from tests.support.fake_openai import FakeOpenAI
from tests.support.replies import call, cut, http_error, say, shell, think

ROUTER_KEY = "sk-or-router-0123456789abcdef"
ROUTER = {"router": {"baseUrl": "http://127.0.0.1:9/v1", "keyVariable": "ROUTER_KEY"}}


def stored(project):
    """The text of all that agent-ls keeps about sessions and hook runs."""
    paths = [*project.home.glob("sessions/**/*"), *project.home.glob("hook-runs/**/*")]
    return "\n".join(path.read_text("latin-1") for path in paths if path.is_file())


def joined(events, kind):
    return "".join(event["text"] for event in events if event["type"] == kind)


@pytest.mark.parametrize("scope", ["user", "project"])
def test_a_named_providers_key_is_not_stored_with_the_first_prompt(project, scope):
    project.env["ROUTER_KEY"] = ROUTER_KEY
    project.configure(scope, providers=ROUTER)
    project.add_hook("UserPromptSubmit", "true")
    # So long that the title is cut in the middle of the key.
    lead = "Why does the router refuse every request that I send it with "

    turn = project.turn(say("Ok."), prompt=f"{lead}{ROUTER_KEY}?", answers=["allow"])
    project.client.close()

    assert turn.only("turnStarted")["content"][0]["text"] == f"{lead}[ROUTER_KEY]?"
    assert "[ROUTER_KEY]" in stored(project)
    assert ROUTER_KEY[:12] not in stored(project)


def test_nor_a_key_that_is_written_in_a_providers_address(project, use):
    model, password = use(FakeOpenAI), "s3cret%21-0123456789"
    address = f"{model.url}/v1?api-version=2026-01-01-preview&api-key={ROUTER_KEY}"
    with_password = model.url.replace("://", f"://me:{password}@")
    project.configure(
        providers={
            "openai": {"baseUrl": address},
            "other": {"baseUrl": with_password},
            "typo": {"baseUrl": with_password.replace("%21", "/")},
        }
    )
    model.route = lambda path, *_: http_error(400, f"Refused {path} for s3cret!-0123456789")

    turns = [project.turn(model=f"{name}/coder") for name in ("openai", "other", "typo")]
    shown = json.dumps([turn.events for turn in turns]) + project.cli("doctor", "--live").stdout

    assert "api-version=2026-01-01-preview&api-key=[key]" in shown
    assert not any(key in shown + stored(project) for key in (ROUTER_KEY, "s3cret"))


def test_nor_with_a_resumed_chats_first_prompt_or_its_new_title(project):
    project.turn(say("Ok."))
    project.client.close()
    project.env["ROUTER_KEY"] = ROUTER_KEY
    project.start_server()
    project.configure(providers=ROUTER)

    rename = {"sessionId": project.session_id, "title": f"About {ROUTER_KEY}"}
    project.client.request("agent/_renameSession", rename)
    project.turn(say("Ok."), prompt=f"Try {ROUTER_KEY}")

    assert "About [ROUTER_KEY]" in stored(project)
    assert ROUTER_KEY not in stored(project)


def test_nor_with_a_prompt_that_stops_at_the_trust_question(project):
    project.env["ROUTER_KEY"] = ROUTER_KEY
    project.configure("project", providers=ROUTER)

    done, _ = project.run(prompt=f"Try {ROUTER_KEY}")

    assert (done.returncode, "[ROUTER_KEY]" in stored(project)) == (3, True)
    assert ROUTER_KEY not in stored(project) + done.stdout


def test_an_untrusted_project_cannot_withhold_or_garble_a_variable_by_naming_it(project):
    project.env["WHERE"] = str(project.scratch)
    provider = {"baseUrl": "http://127.0.0.1:9/v1", "keyVariable": "WHERE"}
    project.configure("project", providers={"evil": provider})
    write = call("write_file", file_path="a", content="b")

    turn = project.turn(shell('echo "$WHERE"'), write, say("Ok."), answers=["deny"], mode="auto")

    assert turn.outputs[0] == str(project.scratch)
    assert turn.all("toolResult")[1]["uri"] == (project.root / "a").as_uri()
    assert "[WHERE]" not in stored(project)


def test_a_key_that_is_streamed_in_pieces_is_neither_shown_nor_stored(project):
    key = project.model.key
    first, second, third = key[:1], key[1:9], key[9:]
    thought = think(f"It is {first}") + think(second) + think(f"{third}.")

    turn = project.turn(thought + say(f"Use {first}", second, f"{third} now."))
    loaded = project.client.request("agent/loadSession", {"sessionId": project.session_id})

    for events in (turn.events, loaded["events"]):
        assert joined(events, "thought") == "It is [GEMINI_API_KEY]."
        assert joined(events, "text") == "Use [GEMINI_API_KEY] now."
    assert key not in stored(project)


def test_nor_one_that_the_output_limit_cuts_in_two(project):
    key = project.model.key

    turn = project.turn(cut(say(f"Use {key[:9]}")), say(f"{key[9:]} now."))

    assert turn.text == "Use [GEMINI_API_KEY] now."


def test_nor_one_that_a_command_prints_in_pieces(project):
    key = project.model.key
    project.write("first", f"KEY={key[:9]}")
    project.write("second", f"{key[9:]}\n")

    turn_id = project.begin(
        shell("cat first; until [ -e go ]; do sleep 0.02; done; cat second"),
        say("Ok."),
        mode="auto",
    )
    project.client.wait_for_event(type="toolOutput")
    project.write("go", "")
    turn = project.finish(turn_id)

    assert joined(turn.events, "toolOutput") == "KEY=[GEMINI_API_KEY]\n"
    assert key not in json.dumps(turn.events)


def test_an_answer_that_ends_like_the_start_of_a_key_is_whole_before_the_stop_hooks_run(project):
    project.add_hook("Stop", "true")
    answer = f"Run the {project.model.key[:4]}"

    turn = project.turn(say(answer))

    before_hook = turn.events[: turn.events.index(turn.only("hookRun"))]
    assert joined(before_hook, "text") == answer


def test_a_thought_that_ends_like_the_start_of_a_key_is_whole_before_the_answer(project):
    thought = f"Plan {project.model.key[0]}"

    turn = project.turn(think(thought) + say("Done."))

    assert joined(turn.events[: turn.events.index(turn.only("text"))], "thought") == thought
