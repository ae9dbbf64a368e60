"""Making a rule or a guard for a tool call in the chat."""

import json
import os
import random
import shlex
import shutil
import subprocess

import pytest

from agent_ls.util import jsonc
from agent_ls.util.system import path_of_uri
from tests.support.client import RpcError
from tests.support.mcp_server import server
from tests.support.project import before_tool
from tests.support.replies import Reply, call, say, shell

SECRET = "hunter2-Xk29fj3kdL0q"


def made(project, *calls, **options):
    """Has the model make these calls, which nobody allows, and returns what names each."""
    options = {"answers": ["deny"] * len(calls)} | options
    turn = project.turn(sum(calls, Reply()), say("Ok."), **options)
    return [{"sessionId": project.session_id, "callId": c["callId"]} for c in turn.all("toolCall")]


def listed(project, which):
    return project.client.request("agent/_listOffers", which)


def denies(project):
    return f"in {project.files['user'].resolve()} denies this"


def offers(project, which):
    return {offer["label"]: offer for offer in listed(project, which)["offers"]}


def take(project, which, offer_id, scope="project"):
    return project.client.request("agent/_takeOffer", which | {"offerId": offer_id, "scope": scope})


def line_of(result):
    return path_of_uri(result["uri"]).read_text("utf-8").split("\n")[result["line"] - 1].strip()


def again(project, *calls, mode="auto"):
    return project.turn(sum(calls, Reply()), say("Ok."), mode=mode, answers=["deny"] * len(calls))


def test_what_is_offered_for_each_kind_of_call(project):
    project.configure(mcpServers={"docs": server()}, permissions={"deny": ["WebFetch"]})
    project.write("src/app.py", "x = 1\n")
    expected = [
        (
            shell("cd src && CI=1 git commit -m 'a b' | tail -1"),
            ["Bash(git commit -m 'a b')", "Bash(git commit:*)"],
            ["Bash(CI=1 git commit:*)"],
        ),
        (
            shell("mkdir out"),
            ["Bash(mkdir out)", "Bash(mkdir:*)"],
            ["Bash(mkdir out)", "Bash(mkdir:*)"],
        ),
        (shell("rm gone.txt"), ["Bash(rm gone.txt)", "Bash(rm:*)"], ["Bash(rm gone.txt)"]),
        (shell("rm *.gone"), ["Bash(rm:*)"], []),
        (
            call("write_file", file_path="src/new.py", content=""),
            ["Edit(./src/new.py)", "Edit(./src/**)"],
            ["Edit(./src/new.py)", "Edit(./src/**)"],
        ),
        (
            call("write_file", file_path="a.md", content=""),
            ["Edit(./a.md)", "Edit(*.md)"],
            ["Edit(./a.md)"],
        ),
        (call("read_file", file_path="src/app.py"), ["Read(./src/app.py)", "Read(./src/**)"], []),
        (call("grep_search", pattern="x"), ["Grep"], []),
        (
            call("web_fetch", url=f"{project.model.url}/page"),
            ["WebFetch(domain:127.0.0.1)", "WebFetch"],
            ["WebFetch(domain:127.0.0.1)"],
        ),
        (
            call("mcp_docs_lookup", topic="a"),
            ["mcp__docs__lookup", "mcp__docs__*"],
            ["mcp__docs__lookup", "mcp__docs__*"],
        ),
        (call("write_todos", todos=[]), [], []),
    ]

    calls = made(project, *(each for each, _, _ in expected))

    for which, (_, restricting, allowing) in zip(calls, expected, strict=True):
        assert list(offers(project, which)) == [
            *(f"{verb} {rule}" for verb in ("Deny", "Ask before") for rule in restricting),
            "Write a guard script",
            *(f"Allow {rule}" for rule in allowing),
        ]
        take(project, which, "guard")
    assert listed(project, calls[6])["note"] == "This call needs no allow rule."
    turn = again(project, *(each for each, _, _ in expected))
    assert all("This is not allowed here" in output for output in turn.outputs), turn.outputs
    assert project.cli("hooks", "check").stdout.startswith("0 errors, 0 warnings")


def test_a_sub_agent_and_its_calls_in_a_stored_chat(project):
    project.write("notes.txt", "42\n")
    asked = call("explorer", request="Read the notes")
    turn = project.turn(asked, call("read_file", file_path="notes.txt"), say("42."), say("Ok."))
    outer, inner = (
        {"sessionId": project.session_id, "callId": each["callId"]} for each in turn.all("toolCall")
    )
    project.start_server()

    assert next(iter(offers(project, outer))) == "Deny Agent(explorer)"
    assert next(iter(offers(project, inner))) == "Deny Read(./notes.txt)"
    take(project, outer, "guard")
    assert "the agent fits explorer" in again(project, asked).outputs[0]


@pytest.mark.parametrize("scope", ["project", "local", "user"])
def test_it_holds_at_once_with_no_review_and_is_added_only_once(project, scope):
    project.write(project.files[scope], '\ufeff{\r\n  // Mine.\r\n  "permissions": {},\r\n}')
    allowed, guarded = made(project, shell("mkdir a"), shell("touch b"))

    def take_both():
        guard = take(project, guarded, "guard", scope)
        return take(project, allowed, "Allow Bash(mkdir:*)", scope), guard

    rule, guard = take_both()
    assert (line_of(rule), line_of(guard)) == ('"Bash(mkdir:*)"', 'r"touch",')
    assert not (rule["isWarning"] or guard["isWarning"])
    (hook,) = project.client.request("agent/_listHooks")["hooks"]
    assert (hook["hookId"], hook["name"]) == (guard["hookId"], "block-touch")
    turn = again(project, shell("mkdir c"), shell("ls && touch d"), shell("ls touched"), mode="ask")
    assert (turn.statuses, turn.questions) == (["ok", "denied", "error"], [])

    script = path_of_uri(guard["uri"])
    script.write_text(script.read_text().replace('r"touch",', 'r"cp",\n    r"touch",'))
    before = project.files[scope].read_bytes(), script.read_bytes()
    rule, second = take_both()
    assert before == (project.files[scope].read_bytes(), script.read_bytes())
    assert "already has" in rule["message"]
    assert (second["uri"], second["line"]) == (guard["uri"], guard["line"] + 1)
    assert b"// Mine." in before[0]


def test_what_is_only_for_me_stays_out_of_git(project):
    subprocess.run(["git", "init", "-q"], cwd=project.root, env=project.env, check=True)
    (which,) = made(project, shell("touch a"))

    take(project, which, "guard", "local")

    status = ["git", "status", "--porcelain", "-uall"]
    shown = subprocess.run(status, cwd=project.root, env=project.env, capture_output=True).stdout
    assert shown == b"?? .agent-ls/.gitignore\n"


def test_it_says_what_would_still_win(project):
    project.configure(permissions={"deny": ["Bash(touch:*)"], "ask": ["Bash(mkdir:*)"]})
    project.add_hook("PreToolUse", "if grep -q 'cp a'; then exit 2; fi", name="no-copies")
    rewrite = before_tool("allow", updated={"command": "true"})
    project.add_hook("PreToolUse", f"if grep -q 'mv a'; then {rewrite}; fi")
    commands = ("touch a", "mkdir a", "cp a b", "mv a b", "rmdir a")
    denied, asked, blocked, rewritten, plain = made(project, *map(shell, commands))

    def warning(which, label):
        return offers(project, which)[label].get("warning", "")

    assert f"Bash(touch:*) {denies(project)}" in warning(denied, "Ask before Bash(touch a)")
    assert "Bash(mkdir:*) asks" in warning(asked, "Allow Bash(mkdir a)")
    assert "no-copies objected" in warning(blocked, "Allow Bash(cp a b)")
    assert "rewrote" in warning(rewritten, "Deny Bash(mv a b)")
    assert not warning(asked, "Deny Bash(mkdir a)") + warning(plain, "Allow Bash(rmdir a)")
    result = take(project, denied, "Allow Bash(touch a)")
    assert result["isWarning"]
    assert f"Bash(touch:*) {denies(project)}" in result["message"]

    managed = project.system_root / "claude-code/managed-settings.json"
    project.write(managed, json.dumps({"allowManagedPermissionRulesOnly": True}))
    assert "administrator" in warning(plain, "Allow Bash(rmdir a)")


def test_a_rule_for_a_file_wins_over_one_for_an_mcp_tool(project):
    project.write(".env", "A=1")
    project.configure(mcpServers={"docs": server()}, permissions={"deny": ["Read(.env)"]})

    (which,) = made(project, call("mcp_docs_lookup", topic=".env"))

    warning = offers(project, which)["Allow mcp__docs__lookup"]["warning"]
    assert f"Read(.env) {denies(project)}" in warning


def test_it_does_not_vouch_for_what_nobody_has_reviewed(project):
    (which,) = made(project, shell("touch a"))
    project.add_hook("Stop", "touch unreviewed", scope="project")

    for offer_id in ("guard", "Allow Bash(touch a)"):
        assert "until you trust" in take(project, which, offer_id)["message"]

    assert project.turn(say("Ok."), answers=["deny"]).questions[0]["kind"] == "trust"


@pytest.mark.parametrize(
    ("saved", "buffer", "message"),
    [
        ("{}", '{"mode": "edit"}', "has unsaved changes. Save it"),
        ('{"mode": ', None, "is not valid: line 1"),
        ('{"hooks": [], "permissions": {"deny": 1}}', None, "should be a"),
    ],
)
def test_a_file_that_is_unsaved_or_broken_is_left_alone(project, saved, buffer, message):
    (which,) = made(project, shell("touch a"))
    project.write(project.files["project"], saved)
    if buffer:
        project.open(project.files["project"], buffer)

    for offer_id in ("Deny Bash(touch a)", "guard"):
        with pytest.raises(RpcError, match=message):
            take(project, which, offer_id)
    with pytest.raises(RpcError, match=message):
        project.client.request("agent/_addHook", {"recipeId": "guard", "scope": "project"})

    assert [path.read_text() for path in project.root.glob(".agent-ls/**/*")] == [saved]


def test_only_what_is_offered_can_be_taken(project):
    valid, invalid = made(project, shell("touch a"), call("no_such_tool"))

    with pytest.raises(RpcError, match="no longer fits"):
        take(project, valid, "Allow Bash")
    with pytest.raises(RpcError, match="unknown tool or bad arguments"):
        listed(project, invalid)


def test_no_secret_is_shown_or_written(project):
    project.configure(secrets={"mask": True})
    project.write(".env", f"PASSWORD={SECRET}\n")
    project.turn(call("read_file", file_path=".env"), say("Ok."))
    calls = [
        shell("touch [secret:PASSWORD:1]"),
        call("write_file", file_path="out/[secret:PASSWORD:1].txt", content=""),
        shell(f"mkdir {project.model.key}"),
    ]

    for which in made(project, *calls):
        offered = offers(project, which)
        for offer in offered.values():
            take(project, which, offer["id"])
        written = [p.read_text() for p in project.root.glob(".agent-ls/**/*") if p.is_file()]
        for text in (SECRET, "secret:", project.model.key, "GEMINI_API_KEY"):
            assert text not in json.dumps([offered, written])

    assert all("not allowed here" in output for output in again(project, *calls).outputs)


def generated_call(rng):
    """A harmless call, with text that a rule or a script could mistake for its own syntax."""
    pieces = [*"ab1 ._-'\"\\()[]{}*?#!$;|&~=é大", '"""', "\n", "{0}", "%s", "\u2028"]

    def word():
        return "x" + "".join(rng.choices(pieces, k=rng.randint(0, 5)))

    if rng.random() < 0.35:
        name = rng.choice(["", f"in-{word()}/"]) + word() + ".txt"
        return call("write_file", file_path=name, content="")
    programs = ["touch", "mkdir -p", "'touch'", "CI=1 touch", "timeout 9 touch", "echo", '"$NONE"']
    commands = (
        f"{rng.choice(programs)} {rng.choice([shlex.quote(word()), 'x*', 'x$NONE', 'x > y'])}"
        for _ in range(rng.randint(1, 2))
    )
    return shell(rng.choice([" && ", "; ", " | ", "\n"]).join(commands))


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("TEST_SEEDS", "1"))))
def test_every_offer_decides_the_call_that_it_was_made_for(project, seed):
    rng = random.Random(seed)
    calls = [generated_call(rng) for _ in range(10)]

    for each, which in zip(calls, made(project, *calls, mode="plan"), strict=True):
        offered = list(offers(project, which).values())
        assert offered[0]["kind"] in ("deny", "guard")
        for offer in offered:
            kind = offer["kind"]
            result = take(project, which, offer["id"], "user")
            turn = again(project, each, mode="ask" if kind == "allow" else "auto")
            said = "".join([*turn.outputs, *(q["message"] for q in turn.questions)])
            if kind == "allow":
                assert (turn.questions, "denied" in turn.statuses) == ([], False), (each, offer)
            elif kind == "guard":
                assert "This is not allowed here" in said, (each, offer)
                shutil.rmtree(path_of_uri(result["uri"]).parent)
            else:
                (rule,) = jsonc.read(project.files["user"])["permissions"][kind]
                verb = denies(project) if kind == "deny" else "asks first"
                assert f"The rule {rule} {verb}" in said, (each, offer)
            project.files["user"].unlink()
