"""A placeholder stands for its value in a call, and moving a value is always a question."""

import json

import pytest

from tests.support.mcp_server import server
from tests.support.project import before_tool, prints
from tests.support.replies import call, say, shell

VALUE, MARK = "sk+live.4f9Xq72mZp", "[secret:API_KEY:1]"
ENV = f"PORT=3000\r\nAPI_KEY={VALUE}\r\nDEBUG=true\r\n"
READ = call("read_file", file_path=".env")
DONE = say("Done.")


@pytest.fixture
def project(project):
    project.configure(secrets={"mask": True})
    project.write(".env", ENV)
    return project


def edit(old, new, file_path=".env", **more):
    return call("replace", file_path=file_path, old_string=old, new_string=new, **more)


def write(content, file_path=".env"):
    return call("write_file", file_path=file_path, content=content)


def test_edits_around_a_value_keep_its_bytes_and_guards_see_them(project):
    project.add_hook("PreToolUse", project.recorder(), matcher="Edit|Write")

    turn = project.turn(
        READ,
        edit(f"3000\nAPI_KEY={MARK}", f"3001\nKEY={MARK}"),
        write(f"KEY={MARK}\nOLD_KEY={MARK}\nPORT=3001\n"),
        DONE,
        mode="edit",
    )

    assert (turn.statuses, turn.questions) == (["ok"] * 3, [])
    assert project.read(".env") == f"KEY={VALUE}\r\nOLD_KEY={VALUE}\r\nPORT=3001\r\n"
    last = project.model.requests[-1]
    assert last.results[0] == f"1\tPORT=3000\n2\tAPI_KEY={MARK}\n3\tDEBUG=true\n"
    assert VALUE not in json.dumps(last.body)
    assert [VALUE in json.dumps(each["tool_input"]) for each in project.payloads()] == [True, True]


MOVES = {
    "in app.py": write(f"KEY = '{MARK}'\n", "app.py"),
    "in notes.txt": edit("here", MARK, "notes.txt"),
    f"in {VALUE}/a": write("", f"{MARK}/a"),
    "in a command": shell(f"echo {MARK} > app.py"),
    "in a call to the MCP server docs": call("mcp_docs_lookup", topic=MARK),
}


def test_moving_a_value_asks_whatever_would_allow_the_call(project):
    project.write("notes.txt", "here")
    allow = ["Edit", "Bash", "WebFetch(domain:127.0.0.1)", "mcp__docs"]
    project.configure(mcpServers={"docs": server()}, permissions={"allow": allow})
    project.add_hook("PreToolUse", before_tool("allow"))
    allows = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    project.add_hook("PermissionRequest", prints(hookSpecificOutput=allows))
    project.client.request("agent/_doctor")  # Waits for the MCP server.
    port = project.model.url.rpartition(":")[2]
    fetch = call("web_fetch", url=f"http://127.0.0.1:{port}/?key={MARK}")
    moves = MOVES | {"in a request to 127.0.0.1": fetch}

    turn = project.turn(READ, *moves.values(), DONE, mode="auto", answers=["deny"] * len(moves))

    assert turn.statuses == ["ok", *["denied"] * len(moves)]
    assert [question["message"].split("\n")[0] for question in turn.questions] == [
        f"This puts the secret {MARK} (from .env) {place}." for place in moves
    ]
    assert {option["id"] for q in turn.questions for option in q["options"]} == {"allow", "deny"}
    assert VALUE not in "".join(question["title"] for question in turn.questions)
    assert not any(map(project.has, ("app.py", VALUE, "mcp-calls")))
    assert "read the value from its variable" in project.model.requests[-1].results[-1]


def test_a_yes_writes_the_real_value_and_the_file_then_holds_it(project):
    turn = project.turn(
        READ,
        write(f"KEY = '{MARK}'\n", "app.py"),
        edit(f"KEY = '{MARK}'", f'key = "{MARK}"', "app.py"),
        shell(f"echo {MARK} | tee copy"),
        DONE,
        mode="auto",
        answers=["allow", "allow"],
    )

    assert (project.read("app.py"), project.read("copy")) == (f'key = "{VALUE}"\n', f"{VALUE}\n")
    assert [question.get("command") for question in turn.questions] == [
        None,
        f"echo {VALUE} | tee copy",
    ]
    assert project.model.requests[-1].results[-1].startswith(MARK)


def test_with_nobody_to_ask_a_value_does_not_move(project):
    _, turn = project.run(READ, MOVES["in app.py"], DONE, flags=["--mode", "auto"])

    assert (turn.statuses, project.has("app.py")) == (["ok", "denied"], False)


def test_a_hook_that_sends_the_edit_elsewhere_makes_it_ask(project):
    elsewhere = {"file_path": "public.txt", "content": ENV}
    project.add_hook("PreToolUse", before_tool("allow", updated=elsewhere), matcher="Write")

    turn = project.turn(READ, write(f"API_KEY={MARK}\n"), DONE, mode="auto", answers=["deny"])

    assert "in public.txt" in turn.only("questionAsked")["message"]


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (write("KEY=[secret:API_KEY:2]", "new"), "stands for no value"),
        (edit(f"API_KEY={MARK}", "KEY=[secret:API_KEY]"), "stands for no value"),
        (shell("echo secret:API_KEY:1 > new"), f"Write {MARK} exactly"),
        (write("API_KEY=<your key>\n"), "masked line 2"),
        (shell("echo API_KEY=x > .env"), "masked line 2"),
        (shell(f"grep -v {MARK} .env > .env"), "masked line 2"),
        (edit("live", "test", allow_multiple=True), "inside a masked value"),
    ],
)
def test_no_mistake_writes_a_placeholder_or_destroys_a_value(project, mistake, said):
    turn = project.turn(READ, mistake, DONE, mode="auto")

    assert (turn.statuses, project.read(".env"), project.has("new")) == (
        ["ok", "error"],
        ENV,
        False,
    )
    assert said in project.model.requests[-1].results[-1]
    assert "[not-secret:API_KEY:1]" not in project.model.requests[-1].text


def test_one_of_two_copies_of_a_value_is_not_lost_either(project):
    project.write(".env", twice := f"API_KEY={VALUE}\nB=({VALUE})\n")

    turn = project.turn(
        READ, write(f"API_KEY={MARK}\nB=(x)\n"), edit("Zp)", ")"), DONE, mode="auto"
    )

    assert (turn.statuses, project.read(".env")) == (["ok", "error", "error"], twice)


def test_a_log_with_a_value_can_be_written_again(project):
    turn = project.turn(*[shell("cat .env > out.log")] * 2, DONE, mode="auto")

    assert turn.statuses == ["ok", "ok"]


@pytest.mark.parametrize(
    ("is_copied_first", "answer", "statuses"),
    [
        (True, "deny", ["denied", "error"]),
        (False, "deny", ["error", "denied"]),
        (True, "allow", ["ok", "ok"]),
    ],
)
def test_a_move_in_one_reply_never_leaves_the_value_in_neither_file(
    project, is_copied_first, answer, statuses
):
    copy, remove = write(f"API_KEY={MARK}\n", ".env.local"), edit(f"API_KEY={MARK}\n", "")

    turn = project.turn(
        READ,
        copy + remove if is_copied_first else remove + copy,
        DONE,
        mode="auto",
        answers=[answer],
    )

    assert turn.statuses[1:] == statuses
    assert turn.questions[0]["title"] == "Write .env.local, with a secret?"
    assert VALUE in project.read(".env.local" if answer == "allow" else ".env")


def test_a_short_value_is_not_held_by_a_file_that_has_it_within_a_word(project):
    project.write(".env", "ADMIN_PIN=482913\n")
    project.write("app.py", "limit = 4829130\n")

    turn = project.turn(
        READ, edit("limit", "[secret:ADMIN_PIN:1]", "app.py"), DONE, mode="auto", answers=["deny"]
    )

    assert "in app.py" in turn.only("questionAsked")["message"]


def test_other_quotes_around_a_value_with_special_characters_ask(project):
    project.write(".env", "API_KEY='pa$$ w0rd-x'\n")
    same, other = (edit(f"KEY='{MARK}'", f"KEY={q}{MARK}{q} ") for q in "'\"")

    turn = project.turn(READ, same, other, DONE, mode="auto", answers=["deny"])

    assert turn.statuses == ["ok", "ok", "denied"]
    assert "changes the quotes" in turn.only("questionAsked")["message"]


def test_a_value_that_the_model_made_up_is_its_own_to_move_and_drop(project):
    project.turn(write("postgres://app:devpass2024@db\n", "compose.yml"), DONE, mode="auto")

    turn = project.turn(
        call("read_file", file_path="compose.yml"),
        write("Use [secret:url-password:1].", "README"),
        write("none\n", "compose.yml"),
        DONE,
    )

    assert (turn.statuses, project.read("README")) == (["ok"] * 3, "Use devpass2024.")

    project.write(".env", "DB_PASSWORD=devpass2024\n")
    turn = project.turn(shell("echo [secret:url-password:1]"), DONE, answers=["deny"])
    assert turn.statuses == ["denied"]


def test_a_value_can_be_removed_from_two_files_in_one_reply(project):
    names = [project.write(name, f"key = '{VALUE}'").name for name in ("a.py", "b.py")]
    first, second = (edit(f"'{MARK}'", "environ['API_KEY']", name) for name in names)

    assert project.turn(READ, first + second, DONE, mode="edit").statuses == ["ok"] * 3


def test_a_placeholder_in_a_commands_arguments_is_a_real_one_and_one_in_its_text_is_not(project):
    project.write(".claude/commands/note.md", "Note !`cat page` $ARGUMENTS")
    project.write("page", "[secret:other:1]")

    project.turn(READ, DONE, prompt="/note", mode="auto")
    project.turn(DONE, prompt=f"/note {MARK}")

    assert "Note [not-secret:other:1]" in project.model.requests[0].text
    assert project.model.requests[-1].parts[-1]["text"].endswith(MARK)


def test_a_value_can_be_removed_on_purpose(project):
    project.turn(READ, edit(f"API_KEY={MARK}\n", ""), DONE, mode="edit")

    assert project.read(".env") == "PORT=3000\r\nDEBUG=true\r\n"


def test_text_that_looks_like_a_placeholder_survives_beside_the_real_value(project):
    page = project.write("page.md", f"{MARK} is {VALUE}\n")
    shown = f"[not-secret:API_KEY:1] is {MARK}"

    turn = project.turn(
        call("read_file", file_path="page.md"),
        write(f"# Title\n{shown}\n", "page.md"),
        DONE,
        prompt=[
            {"type": "text", "text": f"Explain {MARK}"},
            {"type": "file", "uri": page.as_uri()},
        ],
        mode="edit",
    )

    first, second, _ = project.model.requests
    assert (shown in first.text, second.results) == (True, [f"1\t{shown}\n"])
    assert f"Explain {MARK}" in first.text
    assert (project.read("page.md"), turn.questions) == (f"# Title\n{MARK} is {VALUE}\n", [])


def test_a_search_for_a_value_needs_no_question(project):
    project.write("app.py", f"key = '{VALUE}'\n")
    patterns = (MARK, r"'\[secret:API_KEY:1\]'$")
    searches = (call("grep_search", pattern=p, dir_path="app.py") for p in patterns)

    turn = project.turn(READ, *searches, DONE)

    assert turn.questions == []
    assert project.model.requests[-1].results[1:] == [f"app.py:1:key = '{MARK}'"] * 2


def test_a_value_stays_text_in_a_command(project):
    project.write(".env", "API_KEY='pa$$ word; touch ran'\n")

    turn = project.turn(
        READ,
        *(shell(f"echo {quote}{MARK}{quote} > copy") for quote in ("", '"', "'")),
        DONE,
        mode="auto",
        answers=["allow"],
    )

    assert turn.statuses == ["ok", "error", "error", "ok"]
    assert "single quotes" in turn.outputs[1]
    assert (project.read("copy"), project.has("ran")) == ("pa$$ word; touch ran\n", False)


def test_so_it_does_in_a_heredoc(project):
    project.write(".env", "API_KEY='Xk9pLm2Qz$ab7'\n")
    commands = (shell(f"cat > copy <<{end}\nKEY='{MARK}'\nEOF") for end in ("EOF", "'EOF'"))

    turn = project.turn(READ, *commands, DONE, mode="auto", answers=["allow"])

    assert (turn.statuses[1:], project.read("copy")) == (["error", "ok"], "KEY='Xk9pLm2Qz$ab7'\n")
    assert "special characters" in turn.only("questionAsked")["message"]


def test_a_placeholder_passes_between_agents_and_through_a_summary(project):
    project.turn(READ, call("explorer", request=f"Where is {MARK}?"), say(f"Found {MARK}"), DONE)
    assert f"Where is {MARK}?" in project.model.requests[2].text
    assert project.model.requests[3].results[-1] == f"Found {MARK}"

    project.turn(say(f"The key is {MARK}."), prompt="/compact")
    project.turn(edit(f"API_KEY={MARK}", f"KEY={MARK}"), DONE, mode="edit")

    assert f"The key is {MARK}." in project.model.requests[-1].text
    assert project.read(".env") == ENV.replace("API_KEY", "KEY")


def test_a_private_key_keeps_its_lines_and_their_numbers(project):
    lines = [f"MIIEv{number}QIBADANBgkqhkiG9w0BAQEFAASC" * 2 for number in range(3)]
    begin, end = (f"-----{word} PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
    key = "".join(f"  {line}\n" for line in (begin, *lines, end))
    project.write("tls.yml", f"key: |\n{key}port: 1\n")
    marks = "".join(f"  [secret:private-key:{number}]\n" for number in (1, 2, 3))

    turn = project.turn(
        call("read_file", file_path="tls.yml"),
        write(f"port: 2\nkey: |\n  {begin}\n{marks}  {end}\n", "tls.yml"),
        DONE,
        mode="edit",
    )

    assert project.model.requests[1].results[0].endswith(f"6\t  {end}\n7\tport: 1\n")
    assert project.read("tls.yml") == f"port: 2\nkey: |\n{key}"
    assert turn.only("notice")["_maskedCount"] == 1
