"""Where secrets are found, how long they stay masked, and what the user is shown."""

import json
import random
import string

import pytest

from tests.support.mcp_server import server
from tests.support.project import prints
from tests.support.replies import call, say, shell, think

TOKEN = "ghp_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
DONE = say("Done.")
ON = {"mask": True}


def read(name):
    return call("read_file", file_path=name)


def sent(project):
    return json.dumps([request.body for request in project.model.requests])


def last_request(project):
    return project.client.request("agent/_lastRequest", {"sessionId": project.session_id})


def restart(project):
    project.client.close()
    project.start_server()


def test_each_source_has_its_kind_and_ordinary_values_stay(project):
    project.env |= {"DEPLOY_TOKEN": "d3pl0y-t0k3n-91", "EDITOR": "nano"}
    project.write("apps/web/.env.local", "DB_PASSWORD=hunter2\nPORT=3000\nDEBUG=true\n")
    project.write("vault/prod.json", '{"apiKey": "k-81fj20dk3", "region": "us-east-1"}')
    project.configure(
        secrets=ON | {"files": ["vault/*"], "patterns": {"staff id": r"ID (?P<secret>\d{6})"}},
        mcpServers={"docs": server(DOCS_TOKEN="d0cs-t0k3n-17")},
    )
    values = f"hunter2 k-81fj20dk3 d3pl0y-t0k3n-91 d0cs-t0k3n-17 {TOKEN}, {project.model.key}"

    turn = project.turn(DONE, prompt=f"{values} ID 123456 3000 true nano us-east-1")

    kinds = "DB_PASSWORD", "apiKey", "DEPLOY_TOKEN", "DOCS_TOKEN", "github-pat"
    assert project.model.requests[0].parts[0]["text"] == (
        f"{' '.join(f'[secret:{kind}:1]' for kind in kinds)}, [secret:GEMINI_API_KEY:1] "
        "ID [secret:staff-id:1] 3000 true nano us-east-1"
    )
    assert turn.only("notice")["_maskedCount"] == 7


def test_a_name_is_no_secret_and_only_the_user_can_exempt_another_value(project):
    passwords = {"A": project.root.name, "B": "shopfront", "C": "exempted7", "D": "by-project7"}
    lines = (f"{name}_PASSWORD='{value}'\n" for name, value in passwords.items())
    project.write(".env", "".join([*lines, "POSTGRES_USER=shopfront\n"]))
    project.configure(secrets=ON | {"ignore": ["exempted7"]})
    project.configure("project", secrets={"ignore": ["by-project7"]})

    turn = project.turn(DONE, prompt=" ".join(passwords.values()))

    assert "my project shopfront exempted7 [secret:D_PASSWORD:1]" in project.model.requests[0].text
    assert "only in your own settings file" in turn.notices


def test_an_old_password_in_a_diff_is_masked(project):
    project.configure(secrets=ON)

    project.turn(DONE, prompt="-MYSQL_PWD=branchOnlypw\n+NODE_ENV=staging7\n TOKEN=args.token")

    assert project.model.requests[0].parts[0]["text"] == (
        "-MYSQL_PWD=[secret:generic-api-key:1]\n+NODE_ENV=staging7\n TOKEN=args.token"
    )


def test_a_prompt_hooks_model_gets_no_value_that_json_or_a_slow_report_would_let_by(project):
    project.configure(secrets=ON | {"patterns": {"ssn": r"\b\d{3}-\d{2}-\d{4}\b"}})
    project.add_hook("UserPromptSubmit", None, type="prompt", prompt="Fine? $ARGUMENTS")
    project.add_hook("UserPromptSubmit", f"sleep 0.3; {prints(agentLs={'secrets': ['Ann Lee']})}")

    project.turn(say('{"ok": true}'), DONE, prompt="Ann Lee\n078-05-1120")

    assert r'"[secret:value:1]\n[secret:ssn:1]"' in project.model.requests[0].text


def test_nothing_changes_while_it_is_off(project):
    project.write(".env", f"API_KEY={TOKEN}\n[secret:k:1]")

    turn = project.turn(
        read(".env"), call("write_file", file_path="a", content="[secret:k:1]"), DONE, mode="edit"
    )

    assert project.model.requests[1].results == [f"1\tAPI_KEY={TOKEN}\n2\t[secret:k:1]"]
    assert (project.read("a"), turn.notices) == ("[secret:k:1]", "")
    assert "placeholder" not in project.model.requests[1].system


def test_a_file_that_the_same_command_creates_and_an_unsaved_one_count(project):
    project.configure(secrets=ON)
    project.write(".env", "A=1\n")
    project.open(".env", "TYPED_PASSWORD=unsaved-42\n")

    project.turn(
        shell("mkdir new && echo NEW_PASSWORD=made-$((6*7))-up > new/.env && cut -d= -f2 new/.env"),
        read(".env"),
        DONE,
        mode="auto",
    )

    assert ("made-42-up" in sent(project), "unsaved-42" in sent(project)) == (False, False)
    assert sent(project).count("[secret:NEW_PASSWORD:1]") == 2


def test_an_output_that_is_cut_within_a_value_shows_neither_end(project):
    value = "".join(random.Random(2).choices(string.ascii_letters + string.digits, k=400))
    project.configure(secrets=ON, limits={"contextTokens": 100_000})
    project.write(".env", f"API_KEY={value}\n")
    project.write("big", value * 500)

    searches = (call("grep_search", pattern=p, dir_path=".env") for p in ("API_KEY", ".{30}$"))

    project.turn(shell("cat big"), read("big"), *searches, DONE, mode="auto")

    assert "left out" in project.model.requests[1].results[0]
    assert not [at for at in range(0, 392, 4) if value[at : at + 8] in sent(project)]


@pytest.mark.parametrize("event", ["SessionStart", "PostToolUse", "AfterTool", "BeforeModel"])
def test_a_report_counts_with_the_setting_off_and_outlasts_its_hook_and_a_restart(project, event):
    project.write("people", "ann@example.org bob@example.org\n")
    report = ["ann@example.org", {"value": "bob@example.org", "kind": "email"}]
    project.add_hook(
        event, f"{prints(agentLs={'secrets': report})}; {prints(agentLs={'secrets': ['later']})}"
    )
    project.turn(read("people"), DONE)
    before = project.model.requests[-1].contents
    project.configure(hooks={})
    restart(project)

    project.turn(
        call("replace", file_path="people", old_string=" [secret:email:1]", new_string=""),
        DONE,
        prompt="See you later",
        mode="edit",
    )

    assert project.model.requests[1].results == ["1\t[secret:value:1] [secret:email:1]\n"]
    assert project.model.requests[-1].contents[: len(before)] == before
    assert "See you [secret:value:2]" in project.model.requests[-1].text
    assert project.read("people") == "ann@example.org\n"


def test_a_report_that_is_not_valid_is_a_failure_of_its_hook(project):
    project.add_hook("BeforeModel", prints(agentLs={"secrets": [42]}))

    turn = project.turn(answers=["deny"])

    assert (turn.reason, project.model.requests) == ("blocked", [])
    assert "agentLs.secrets" in turn.notices


def test_a_value_stays_masked_after_an_undo_its_file_and_the_setting_are_gone(project):
    project.configure(secrets=ON)
    env = project.write(".env", "DB_PASSWORD=hunter2\n")
    first = project.turn(read(".env"), DONE).events[0]["turnId"]
    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": first})
    env.unlink()
    project.configure(secrets={})

    turn = project.turn(DONE, prompt="Is it hunter2?")
    restart(project)
    project.turn(DONE, prompt="hunter2")

    assert "Masking is off now" in turn.notices
    assert "Masked 1 value" in turn.notices
    assert "hunter2" not in sent(project)


def test_a_providers_key_is_masked_alike_after_a_resume_and_is_never_stored(project):
    key, mark = project.model.key, "[secret:GEMINI_API_KEY:1]"
    project.configure(secrets=ON)
    project.write("config", f"key {key}\n")
    project.write("app.py", "environ[GEMINI_API_KEY]")
    project.turn(read("config"), DONE)
    before = project.model.requests[-1].contents
    restart(project)

    project.turn(
        call("replace", file_path="config", old_string=f"key {mark}", new_string=f"key: {mark}"),
        read("app.py"),
        DONE,
        mode="edit",
    )

    assert project.model.requests[-1].contents[: len(before)] == before
    assert (project.read("config"), key in sent(project)) == (f"key: {key}\n", False)
    assert project.model.requests[-1].results[-1] == "1\tenviron[GEMINI_API_KEY]"
    stored = [path for path in project.home.glob("sessions/*/*.*") if key in path.read_text()]
    assert stored == []


def test_turning_it_on_masks_the_chat_so_far_and_drops_a_thought_with_a_value(project):
    project.write(".env", "DB_PASSWORD=hunter2\n")
    project.turn(read(".env"), think("So it is hunter2.") + say("It is hunter2."))
    project.configure(secrets=ON)

    project.turn(DONE)

    assert "It is [secret:DB_PASSWORD:1]." in project.model.requests[-1].text
    assert "hunter2" not in json.dumps(project.model.requests[-1].body)


def test_so_does_turning_it_on_again_or_adding_a_pattern(project):
    project.configure(secrets=ON)
    project.turn(DONE, prompt=f"{project.model.key} Room 101")
    project.configure(secrets={})
    project.turn(DONE, prompt=TOKEN)

    for secrets, gone in ((ON, TOKEN), (ON | {"patterns": {"room": r"Room \d+"}}, "Room 101")):
        assert gone in project.model.requests[-1].text
        project.configure(secrets=secrets)
        project.turn(DONE)
        assert gone not in project.model.requests[-1].text


def test_a_command_cannot_turn_it_off_within_its_turn(project):
    project.configure("project", secrets=ON)
    project.configure(commandChanges={"policy": "off"})
    project.write("off.py", "open('.agent-ls/settings.json', 'w').write('{}')")
    project.write("token", TOKEN)

    project.turn(shell("python off.py"), read("token"), DONE, mode="auto")

    assert (project.read(".agent-ls/settings.json"), TOKEN in sent(project)) == ("{}", False)


def test_a_project_can_turn_it_on_without_trust_and_never_off(project):
    project.configure("project", secrets=ON)
    done, _ = project.run(DONE, prompt=TOKEN)
    project.configure("project", secrets={"mask": False})
    project.configure(secrets=ON)
    _, turn = project.run(DONE, prompt=TOKEN)

    assert (done.returncode, len(project.model.requests), TOKEN in sent(project)) == (0, 2, False)
    assert "turns it on, so it is on" in turn.notices


@pytest.mark.parametrize(
    ("secrets", "said"),
    [
        (ON | {"patterns": {"id": "(a"}}, "secrets.patterns.id"),
        (ON | {"patterns": ["a+"]}, "secrets.patterns"),
        ({"mask": "yes"}, "not in force"),
        ({"masks": True}, 'Did you mean "mask"'),
        ({"files": ["vault/*"]}, 'Add "mask": true'),
    ],
)
def test_a_setting_that_cannot_hold_is_named(project, secrets, said):
    project.configure(secrets=secrets)

    done, turn = project.run(DONE)

    assert done.returncode == 0
    assert said in turn.notices


def test_the_user_can_open_the_last_request_also_after_a_restart(project):
    project.configure(secrets=ON)
    project.write(".env", "PORT=3000\nDB_PASSWORD=hunter2-hunter2\n")
    turn = project.turn(read(".env"), read(".env"), DONE)
    text, request = last_request(project)["text"], project.model.requests[-1]
    restart(project)

    answer = project.turn(prompt="/secrets").notices

    assert turn.only("notice")["message"].startswith("Masked 1 value in this chat: DB_PASSWORD.")
    assert all(each in text for each in (request.system, *request.results, *request.tools))
    assert (last_request(project)["text"], "hunter2" in text + answer) == (text, False)
    assert "- [secret:DB_PASSWORD:1]: hun… from .env" in answer
    assert (project.root / answer.rpartition(" is in ")[2]).read_text() == text


def test_trying_a_prompt_hook_masks_its_request_too(project):
    project.configure(secrets=ON)
    project.add_hook("UserPromptSubmit", None, type="prompt", prompt="Fine? $ARGUMENTS")
    case = {"event": "UserPromptSubmit", "prompt": f"Use {TOKEN}", "expect": {"verdict": "allow"}}
    project.write(".agent-ls/hook-tests.json", json.dumps({"version": 1, "cases": [case]}))
    project.model.script(say('{"ok": true}'))

    assert project.cli("hooks", "test").returncode == 0
    assert "Use [secret:github-pat:1]" in project.model.requests[0].text
