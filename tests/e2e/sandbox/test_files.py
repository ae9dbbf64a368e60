"""Hidden and read-only files in ordinary work: Git, the file tools, and what the row says."""

import os
import re

import pytest

from tests.support.changes import commit_all, git, kinds
from tests.support.project import eventually
from tests.support.replies import call, say, shell
from tests.support.sandbox import confined, refusals

pytestmark = pytest.mark.usefixtures("sandbox")


def deny(project, *rules):
    project.configure(permissions={"deny": list(rules)})


def test_a_search_runs_unasked_and_passes_over_a_denied_file(project):
    project.write(".env", "TOKEN=CANARY")
    project.write("app.py", "TOKEN = load()")
    deny(project, "Read(.env)")

    turn = confined(project, "grep -r TOKEN .", 'for f in $(ls -A); do head "$f"; done', "cat .env")

    assert (turn.questions, turn.statuses) == ([], ["ok", "ok", "denied"])
    assert "app.py:TOKEN" in turn.outputs[0]
    assert "hides these from every command: .env" in turn.outputs[0]
    assert "CANARY" not in "".join(turn.outputs)
    assert refusals(turn) == "The sandbox hides .env, because Read(.env) covers it."
    assert "outside_sandbox" not in turn.outputs[1]


def test_a_project_with_a_hidden_file_can_be_copied_and_put_under_git(project):
    project.write(".env", "TOKEN=CANARY")
    project.write("app.py", "")
    git(project, "--version")
    deny(project, "Read(.env)")

    turn = confined(
        project,
        "cp -r . $TMPDIR/copy",
        "git init -q && git config user.name Other && git add -A && git commit -qm One",
    )

    assert (turn.questions, turn.statuses) == ([], ["ok", "ok"])
    assert git(project, "show", "--name-only", "--format=%an").split() == ["Other", "app.py"]


def test_the_agent_can_remove_its_own_clone_and_worktree_and_not_change_the_users(project):
    for folder in (".", "users"):
        project.write(f"{folder}/{len(folder)}.py", "")
        commit_all(project, folder)

    turn = confined(
        project,
        "git -C users config core.pager less",
        "git clone -q users clone && git worktree add -q tree",
        "rm -rf clone && git worktree remove tree",
        answers=["allow"],
    )

    assert turn.statuses == ["error", "ok", "ok"]
    assert not (project.has("clone") or project.has("tree"))


def test_a_checkout_that_cannot_change_a_protected_file_says_how_to_finish(project):
    project.write(".vscode/settings.json", "{}")
    commit_all(project)
    git(project, "switch", "-qc", "other")
    project.write(".vscode/settings.json", "{ }")
    project.write(".vscode/tasks.json", "{}")
    commit_all(project)

    told = refusals(confined(project, "git switch main"))

    assert re.search("settings.json.*Run `git restore` on it", told)
    assert re.search("tasks.json.*Delete it outside the sandbox", told)


def test_the_model_is_told_where_the_file_tools_find_the_temporary_folder(project):
    confined(project, "echo one > /tmp/a")
    folder = re.search(r"that folder as (\S+), and", str(project.model.requests[0]))[1]

    turn = confined(
        project,
        call("read_file", file_path=f"{folder}/a"),
        call("write_file", file_path=f"{folder}/b", content="two"),
        "cat /tmp/b",
    )

    assert (turn.questions, "one" in turn.outputs[0], turn.outputs[2]) == ([], True, "two")


def test_a_file_that_appears_between_commands_is_hidden_too(project):
    deny(project, "Read(*.pem)")
    project.write("read.sh", "cat a/b/key.pem lib/certifi/cacert.pem")
    project.write("lib/certifi/cacert.pem", "public roots")
    project.write("a/b/other", "")
    confined(project, "true")
    project.write("a/b/key.pem", "CANARY")

    output = confined(project, "sh read.sh").outputs[0]

    assert "CANARY" not in output
    assert "public roots" in output


def test_a_denied_name_above_the_project_is_hidden_and_a_system_folder_is_not(project):
    project.write("../.env", "CANARY")
    project.write("read.sh", "cat ../.env; ls /usr/bin/env")
    deny(project, "Read(.env)", "Read(usr/)")

    output = confined(project, "sh read.sh").outputs[0]

    assert "CANARY" not in output
    assert "/usr/bin/env" in output.splitlines()


def test_a_command_ends_when_the_editor_replaces_a_file_that_is_hidden_from_it(project):
    project.write(".env", "old")
    deny(project, "Read(.env)")
    confined(project, shell("sleep 600", is_background=True))

    os.replace(project.write("new", "CANARY"), project.root / ".env")

    notice = project.client.wait_for_event(type="notice")
    assert ".env was replaced" in str(notice)
    eventually(lambda: "exited" in confined(project, call("background_command", id="1")).outputs[0])


@pytest.mark.parametrize("is_tracked", [True, False])
def test_git_commits_around_hidden_files_and_leaves_them_as_they_are(project, is_tracked):
    secrets = {".env": "CANARY=1\n", "my secrets/a [1].txt": "CANARY\n", "my secrets/b/run": "#!x"}
    project.write("app.py", "x = 1\n")
    project.write("../home/.config/git/ignore", "*.log\n")
    for name in secrets if is_tracked else ():
        project.write(name, secrets[name])
    commit_all(project)
    for name in secrets:
        project.write(name, secrets[name])
    deny(project, "Read(.env)", "Read(./my secrets/**)")
    before = git(project, "status", "--porcelain")

    turn = confined(
        project,
        "echo 'x = 2' > app.py; touch debug.log; git status --porcelain; grep -rs CANARY .",
        "git stash -q && git stash pop -q && git add -A && git commit -qam Two",
    )

    assert turn.outputs[0].partition("\n[")[0] == " M app.py"
    assert (turn.questions, turn.statuses[1]) == ([], "ok"), turn.outputs[1]
    assert git(project, "show", "--name-only", "--format=") == "app.py\n"
    assert git(project, "status", "--porcelain") == before
    assert {name: project.read(name) for name in secrets} == secrets


def test_a_local_change_to_a_hidden_file_is_neither_committed_nor_lost(project):
    project.write(".env", "A=1\n")
    commit_all(project)
    project.write(".env", "A=CANARY\n")
    deny(project, "Read(.env)")

    turn = confined(project, "touch app.py && git add -A && git commit -qm Two")

    assert turn.statuses == ["ok"]
    assert git(project, "show", "HEAD:.env") == "A=1\n"
    assert git(project, "status", "--porcelain") == " M .env\n"


@pytest.mark.parametrize("kind", ["worktree", "subfolder"])
def test_a_commit_works_where_gits_folder_is_outside_the_project(project, kind):
    top = "../main" if kind == "worktree" else ".."
    project.write(f"{top}/.gitignore", "/*\n!/my project\n")
    git(project, "init", "-q", folder=top)
    git(project, "commit", "-q", "--allow-empty", "-m", "One", folder=top)
    if kind == "worktree":
        git(project, "worktree", "add", "-qb", "work", str(project.root), folder=top)

    turn = confined(project, "touch a && git add a && git commit -qm Two", "git config a.b c")

    assert turn.statuses == ["ok", "error"], turn.outputs
    assert git(project, "log", "-1", "--format=%s") == "Two\n"
    assert "config, which is protected" in refusals(turn)


def test_a_git_file_that_a_command_wrote_opens_no_other_repository(project):
    project.write("../other/file", "")
    commit_all(project, "../other")
    project.write(".git", f"gitdir: {project.scratch}/other/.git\n")

    assert confined(project, "touch ../other/.git/new").statuses == ["error"]


def test_a_link_in_allow_write_leads_nowhere_new(project):
    project.configure(sandbox={"filesystem": {"allowWrite": ["build"]}})

    turn = confined(project, "ln -s ~ build", "touch build/new")

    assert turn.statuses == ["ok", "error"]


@pytest.mark.parametrize(
    "name", [".claude/settings.local.json", ".envrc", ".vscode/tasks.json", ".git/commondir"]
)
def test_a_new_file_that_would_run_outside_is_put_back(project, name):
    project.write("make.sh", f"mkdir -p $(dirname {name}); echo '{{}}' > {name}")
    commit_all(project)
    project.configure(commandChanges={"policy": "off"})

    _, turn = project.run(shell("sh make.sh"), say("Ok."), flags=["--mode", "sandbox"])

    assert "Put back" in turn.notices
    assert not project.has(name)


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("echo >> ~/.bashrc", ".bashrc, which is outside the folders"),
        ("python -c \"open('../a b', 'w')\"", "a b, which is outside the folders"),
        ("node -e \"fs.mkdirSync(os.homedir() + '/new')\"", "new, which is outside the folders"),
        ("cd ~ && touch new", "a write outside the folders"),
        ("echo >> .git/config", ".git/config, which is protected"),
        ("git config core.pager less", ".git/config, which is protected"),
        ("mv .git old", ".git, which holds a protected"),
        ("cat ~/.ssh/id_rsa", ".ssh/id_rsa, because it may hold credentials"),
        ("echo 'a.py: Read-only file system'; cat no-such-file 2>&1; true", None),
    ],
)
def test_the_row_and_the_result_say_what_was_refused(project, command, refusal):
    project.write("../home/.ssh/id_rsa", "CANARY")
    project.write("app.py", "")
    commit_all(project)

    turn = confined(project, command)

    assert turn.questions == []
    if refusal:
        assert refusal in refusals(turn)
        assert refusals(turn) in turn.outputs[0]
        assert "outside_sandbox" in turn.outputs[0]
    else:
        assert refusals(turn) == ""


def test_npm_keeps_its_registry_and_not_its_token(project):
    project.write("../home/.npmrc", "registry=http://npm.test/\n//npm.test/:_authToken=CANARY\n")

    assert confined(project, "cat ~/.npmrc").outputs == ["registry=http://npm.test/"]


def test_caches_are_the_projects_own_and_outlast_a_chat(project):
    confined(project, "mkdir -p $XDG_CACHE_HOME && echo kept > $XDG_CACHE_HOME/a; echo > /tmp/b")

    turn = confined(project, "cat $XDG_CACHE_HOME/a; ls /tmp/b 2>/dev/null", new=True)

    assert turn.outputs == ["kept\nExit code: 2"]
    assert not (project.user_home / ".cache").exists()


def test_commands_still_get_long_output_skills_and_a_start_hooks_variables(project):
    project.add_hook("SessionStart", 'echo "export FROM_HOOK=yes" >> "$CLAUDE_ENV_FILE"')
    project.write("../home/.agent-ls/skills/a/SKILL.md", "---\nname: a\ndescription: A\n---\nHi")
    confined(project, "seq 100000")
    stored = next(project.home.glob("sessions/*/output/*"))

    turn = confined(project, f"tail -1 {stored}; tail -1 ~/.agent-ls/skills/a/*; echo $FROM_HOOK")

    assert turn.outputs == ["100000\nHiyes"]


def test_a_rule_that_hides_the_whole_project_is_named(project):
    project.configure(sandbox={"filesystem": {"denyRead": [str(project.scratch)]}})

    turn = confined(project, "touch ran")

    assert "would hide the whole project" in turn.outputs[0]
    assert not project.has("ran")


def test_too_many_hidden_files_are_refused_with_a_cure(project):
    for number in range(1001):
        project.write(f"logs/{number}.log", "")
    deny(project, "Read(*.log)")
    assert "Name their folders instead" in confined(project, "true").outputs[0]

    deny(project, "Read(*.log)", "Read(./logs/**)")
    assert confined(project, "true").statuses == ["ok"]


@pytest.mark.parametrize(("mode", "sandbox_on"), [("sandbox", {}), ("auto", {"enabled": True})])
def test_the_file_tools_ask_before_they_leave_the_bounds(project, mode, sandbox_on):
    files = {"allowWrite": ["~/allowed"], "denyWrite": ["vendor"], "denyRead": ["notes"]}
    project.configure(sandbox={"filesystem": files} | sandbox_on, permissions={"allow": ["Edit"]})
    for name in ("notes/a", "../home/.ssh/id_rsa", "../home/readme"):
        project.write(name, "CANARY")
    free = [
        *(call("write_file", file_path=name, content="") for name in ("a.py", "~/allowed/b")),
        call("read_file", file_path="~/readme"),
        call("grep_search", pattern="CANARY"),
        call("grep_search", pattern="CANARY", dir_path="~"),
    ]
    asking = [
        *(call("write_file", file_path=name, content="") for name in ("~/b", "vendor/c", ".envrc")),
        *(call("read_file", file_path=name) for name in ("notes/a", "~/.ssh/id_rsa")),
    ]

    turn = confined(project, *free, *asking, mode=mode)

    assert turn.statuses == ["ok"] * len(free) + ["denied"] * len(asking)
    assert len(turn.questions) == len(asking)
    assert "CANARY" not in turn.outputs[3]
    assert "readme" in turn.outputs[4]
    assert "id_rsa" not in turn.outputs[4]


def test_the_users_change_to_a_closed_file_is_not_taken_for_the_commands(project):
    names = (".env", ".vscode/settings.json", ".git/config")
    for name in names[:2]:
        project.write(name, "")
    commit_all(project)
    deny(project, "Read(.env)")
    command = shell("touch waiting; until [ -e ../go ]; do sleep 0.01; done")
    turn_id = project.begin(command, say("Ok."), mode="sandbox")
    eventually(lambda: project.has("waiting"))

    for name in (*names, "../go"):
        project.write(name, "[mine]\n")

    turn = project.finish(turn_id)
    assert (turn.questions, kinds(project, turn)) == ([], {"waiting": "created"})
    assert [project.read(name) for name in names] == ["[mine]\n"] * 3


@pytest.mark.parametrize(
    ("name", "is_background", "mode"),
    [
        ("frozen", False, "sandbox"),
        ("frozen", False, "ask"),
        ("frozen", True, "sandbox"),
        ("../home/data/frozen", False, "sandbox"),
    ],
)
def test_an_edit_rule_holds_for_a_command_that_nobody_approved(project, name, is_background, mode):
    project.write(name, "kept")
    project.write("change.sh", f"echo changed > {name}")
    project.configure(sandbox={"enabled": True, "filesystem": {"allowWrite": ["~/data"]}})
    deny(project, "Edit(./frozen)", "Edit(~/data/frozen)")

    command = shell("sh change.sh", is_background=is_background)
    _, turn = project.run(command, say("Ok."), flags=["--mode", mode])

    assert turn.only("toolResult")["sandbox"] == "inside"
    assert project.read(name) == "kept"


def test_a_new_file_that_deny_write_covers_is_put_back(project):
    project.configure(sandbox={"filesystem": {"denyWrite": ["dist", "*.lock"]}})

    command = shell("mkdir dist; touch dist/a a.lock free")
    project.run(command, say("Ok."), flags=["--mode", "sandbox"])

    assert os.listdir(project.root) == ["free"]


def test_a_rule_that_reaches_beyond_the_search_is_named_and_its_doubt_still_asks(project):
    deny(project, f"Read(/{project.scratch}/**/*.pem)")

    turn = confined(project, 'cat "$(echo ../home/keys/a.pem)"')

    assert "not in the other folders" in turn.notices
    assert "cannot be checked" in turn.only("questionAsked")["message"]
