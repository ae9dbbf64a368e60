"""Hooks under a limit of 256 open files, which is the default on macOS."""

import sys

import psutil
import pytest

from tests.support.project import eventually
from tests.support.replies import call, say, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it sets another process's limit")


def limit_open_files(project, soft=256):
    psutil.Process(project.client.process.pid).rlimit(psutil.RLIMIT_NOFILE, (soft, 256))


def hooks(command, count, **options):
    entries = [{"type": "command", "command": f"{command} # {n}", **options} for n in range(count)]
    return [{"hooks": entries}]


def outcomes(*turns):
    return [run["outcome"] for turn in turns for run in turn.all("hookRun")]


def test_two_chats_run_all_their_guards_and_children_keep_the_limit(project):
    project.configure(hooks={"UserPromptSubmit": hooks("ulimit -n >> limits; sleep 0.2", 100)})
    limit_open_files(project)

    begun = [project.begin(say("Hi."), new=True) for _ in range(2)]

    assert outcomes(*map(project.finish, begun)) == ["ok"] * 200
    assert project.read("limits").split() == ["256"] * 200


def test_a_guards_timeout_starts_when_the_guard_does(project):
    slow, quick = hooks("sleep 3", 1), hooks("true", 20, timeout=2.5)
    project.configure(hooks={"PreToolUse": slow + quick})
    # With so few, they run one at a time.
    limit_open_files(project, 64)

    turn = project.turn(shell("true"), say("Done."), mode="auto")

    assert (outcomes(turn), turn.statuses) == (["ok"] * 21, ["ok"])


def test_async_hooks_that_never_end_keep_out_no_guard_and_no_command(project):
    waiting = hooks("echo >> started; exec sleep 300", 200, **{"async": True})
    project.configure(hooks={"UserPromptSubmit": waiting, "PreToolUse": hooks("true", 60)})
    limit_open_files(project)
    project.turn(say("Hi."))
    eventually(lambda: project.has("started") and len(project.read("started")) > 20)

    turn = project.turn(shell("true"), say("Done."), mode="auto")

    assert (outcomes(turn), turn.statuses) == (["ok"] * 60, ["ok"])


def test_prompt_hooks_do_not_keep_out_the_guards_of_their_own_requests(project):
    judges = [{"type": "prompt", "prompt": f"Is rule {n} kept?"} for n in range(3)]
    project.configure(hooks={"PreToolUse": [{"hooks": judges}], "BeforeModel": hooks("true", 1)})
    limit_open_files(project, 64)

    turn = project.turn(shell("true"), *[say('{"ok": true}')] * 3, say("Done."), mode="auto")

    assert (set(outcomes(turn)), turn.statuses, turn.text) == ({"ok"}, ["ok"], "Done.")


def test_reads_side_by_side_and_changed_files_share_the_limit(project):
    project.configure(hooks={"PreToolUse": hooks("sleep 0.1", 20)})
    reads = [call("read_file", file_path=project.write(f"{n}.txt", "text").name) for n in range(8)]
    limit_open_files(project)

    turn = project.turn(sum(reads, shell("touch a b c d")), say("Done."), mode="auto")

    assert (outcomes(turn), turn.statuses) == (["ok"] * 20 * (1 + 4 + 8), ["ok"] * 9)
