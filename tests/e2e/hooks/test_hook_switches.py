"""A hook's switch belongs to its project, and follows the hook through edits."""

import json
import random
import shutil

import pytest

from tests.support.client import WAIT, RpcError
from tests.support.replies import say, shell

BLOCK = "echo No. >&2; exit 2"


def listed(project):
    return project.client.request("agent/_listHooks")["hooks"]


def states(project):
    return [hook["state"] for hook in listed(project)]


def switch(project, index, *, is_on):
    params = {"hookId": listed(project)[index]["hookId"], "isOn": is_on}
    project.client.request("agent/_switchHook", params)


def set_guards(project, *entries, scope="project"):
    groups = [
        {"matcher": e.get("matcher", "Bash"), "hooks": [{k: e[k] for k in e if k != "matcher"}]}
        for e in entries
    ]
    project.write(project.files[scope], json.dumps({"hooks": {"PreToolUse": groups}}))


def in_a_copy(project):
    """Returns the hooks' states in another project that has the same files."""
    root, project.root = project.root, project.scratch / "other"
    shutil.copytree(root, project.root, dirs_exist_ok=True)
    hooks = json.loads(project.cli("hooks", "list", "--json").stdout)["hooks"]
    project.root = root
    return [hook["state"] for hook in hooks]


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_switch_holds_in_its_project_alone_and_is_not_nagged_about(project, scope):
    set_guards(project, {"command": BLOCK}, scope=scope)
    project.turn(say("Hi."), answers=["allowAlways"])
    written = project.files[scope].read_text()

    switch(project, 0, is_on=False)

    for new in (False, True):
        turn = project.turn(shell("true"), say("Ok."), mode="auto", new=new)
        assert (turn.statuses, turn.questions, turn.notices) == (["ok"], [], "")
    assert (listed(project)[0]["offBy"], in_a_copy(project)) == ("switch", ["on"])
    assert project.files[scope].read_text() == written


@pytest.mark.parametrize("is_from_the_view", [True, False])
def test_only_the_views_own_switch_goes_unasked_during_a_turn(project, is_from_the_view):
    set_guards(project, {"command": "true"}, scope="user")
    for is_on in (False, True):
        switch(project, 0, is_on=is_on)
        if not is_on:
            (record,) = project.home.glob("switches/*.json")
            turned_off = record.read_text()
    turn_id = project.begin(shell("touch made"), say("Ok."), answers=[WAIT, "allow"])
    question = project.client.wait_for(lambda m: m.get("method") == "agent/approve")

    if is_from_the_view:
        switch(project, 0, is_on=False)
    else:
        record.write_text(turned_off)
    project.client.send({"id": question["id"], "result": {"optionId": "allow"}})

    kinds = [each["kind"] for each in project.finish(turn_id).questions]
    assert ("trust" in kinds) != is_from_the_view


def test_an_id_in_disabled_hooks_follows_edits_and_is_ticked_on_here_alone(project):
    set_guards(project, {"command": BLOCK})
    project.configure(disabledHooks=[listed(project)[0]["hookId"]])
    assert listed(project)[0]["offBy"] == "disabledHooks"
    set_guards(project, {"command": BLOCK, "matcher": "Edit"})
    assert states(project) == ["off"]
    set_guards(project, {"command": BLOCK})

    switch(project, 0, is_on=True)

    assert (states(project), in_a_copy(project)) == (["on"], ["off"])
    turn = project.turn(shell("true"), say("Ok."), mode="auto", answers=["allow"])
    assert turn.statuses == ["denied"]


def test_a_tick_overrides_a_name_for_one_hook_and_no_other_setting(project):
    set_guards(project, *({"name": "guard", "command": f"echo {n}"} for n in range(2)))
    project.configure(disabledHooks=["guard"])
    switch(project, 1, is_on=True)
    assert states(project) == ["off", "on"]

    project.configure("local", disabledHooks=["guard"])

    with pytest.raises(RpcError, match="Another setting turns guard off"):
        switch(project, 1, is_on=True)


def test_a_switch_outlasts_a_broken_file_and_another_branch(project):
    set_guards(project, {"command": BLOCK})
    switch(project, 0, is_on=False)
    project.write(project.files["project"], '{"hooks": ')
    assert states(project) == []
    set_guards(project, {"command": BLOCK, "matcher": "Edit"})
    assert states(project) == ["off"]

    shutil.rmtree(project.root / ".agent-ls")
    assert states(project) == []

    set_guards(project, {"command": BLOCK}, {"command": BLOCK, "matcher": "Edit"})
    assert states(project) == ["on", "off"]


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"hooks": [1]}', b"\xff\xfe\x00"])
def test_a_damaged_record_turns_nothing_off_and_is_replaced(project, damage):
    set_guards(project, {"command": BLOCK})
    switch(project, 0, is_on=False)
    next(project.home.glob("switches/*.json")).write_bytes(damage)
    assert states(project) == ["on"]

    switch(project, 0, is_on=False)

    assert states(project) == ["off"]


@pytest.mark.parametrize("seed", range(2))
def test_exactly_the_unticked_hooks_are_off_after_any_edits(project, seed):
    rng, guards, off = random.Random(seed), [], []
    for step in range(40):
        action = rng.choice(["add", "switch", "switch", "edit", "edit", "move", "remove"])
        index, matcher = rng.randrange(len(guards) or 1), f"Bash|Tool{step}"
        if action == "add" or len(guards) < 3:
            name = {"name": f"guard{step}"} if rng.random() < 0.5 else {}
            guards.append({"command": rng.choice(["true", BLOCK]), "matcher": matcher, **name})
            off.append(False)
        elif action == "switch":
            switch(project, index, is_on=off[index])
            off[index] = not off[index]
        elif action == "edit":
            edits = [{"matcher": matcher}, {"timeout": step + 1}]
            edits += [{"command": f"echo {step}"}] if "name" in guards[index] else []
            guards[index] |= rng.choice(edits)
        else:
            guard, is_off = guards.pop(index), off.pop(index)
            if action == "move":
                guards, off = [guard, *guards], [is_off, *off]
        set_guards(project, *guards)

        assert [state == "off" for state in states(project)] == off, (step, action)


def test_another_guard_of_the_same_name_and_a_renamed_one_are_on(project):
    set_guards(project, {"name": "guard", "command": "true", "matcher": "Edit"})
    switch(project, 0, is_on=False)
    set_guards(project, {"name": "guard", "command": BLOCK})
    assert states(project) == ["on"]

    project.configure(disabledHooks=["guard"])
    assert states(project) == ["off"]
    set_guards(project, {"name": "renamed", "command": BLOCK})
    assert states(project) == ["on"]


def test_a_new_hook_is_on_although_its_like_was_off(project):
    for _ in range(2):
        shutil.rmtree(project.root / ".agent-ls", ignore_errors=True)
        project.client.request("agent/_addHook", {"recipeId": "guard", "scope": "project"})
        assert states(project) == ["on"]
        switch(project, 0, is_on=False)


def test_a_switch_from_another_window_is_named_in_the_next_turn(project):
    set_guards(project, {"name": "guard", "command": BLOCK}, scope="user")
    project.turn(say("Hi."))
    first = project.client
    params = {"hookId": listed(project)[0]["hookId"], "isOn": False}
    project.start_server().request("agent/_switchHook", params)
    project.model.script(say("Ok."))

    first.request(
        "agent/prompt",
        {"sessionId": project.session_id, "content": [{"type": "text", "text": "Go"}]},
    )

    assert "since the last turn: the guard guard" in first.wait_for_event(type="notice")["message"]
    first.wait_for_event(type="text", text="Ok.")
