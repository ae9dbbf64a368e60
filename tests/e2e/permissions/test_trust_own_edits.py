"""What the user typed, or had New Hook write, needs no question. Nothing else is vouched for."""

import json

import pytest

from tests.support.buffer import Buffer
from tests.support.client import WAIT
from tests.support.project import eventually
from tests.support.replies import call, say, shell

SCRIPT, HELPER = ".agent-ls/hooks/note.sh", ".agent-ls/hooks/helper.sh"
SETTINGS = ".agent-ls/settings.json"
TRUSTED, TYPED, FOREIGN = "echo trusted\n", "echo typed\n", "echo foreign\n"


def settings(*commands, **others):
    hooks = [{"type": "command", "command": command} for command in commands]
    return json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": hooks}]}, **others})


@pytest.fixture
def hooked(project):
    project.write(SCRIPT, TRUSTED)
    project.write(HELPER, "true\n")
    project.write(SETTINGS, settings(f"sh {SCRIPT}"))
    return project


@pytest.fixture
def trusted(hooked):
    assert hooked.cli("trust", "--yes").returncode == 0
    return hooked


def said_unasked(project, **options):
    """What the prompt hooks print in a turn that must raise no question."""
    turn = project.turn(say("Ok."), **options)
    assert turn.questions == []
    return [event["text"] for event in turn.all("contextInjected")]


def is_asked(project, **options):
    turn = project.turn(say("Ok."), answers=["deny"], **options)
    return [question["kind"] for question in turn.questions[:1]] == ["trust"]


def new_hook(project):
    project.client.request("agent/_addHook", {"recipeId": "guard", "scope": "project"})


def test_typing_holds_in_every_chat_and_after_a_restart(trusted):
    said_unasked(trusted)

    Buffer(trusted, SCRIPT).change(TYPED).save()

    assert said_unasked(trusted) == said_unasked(trusted, new=True) == ["typed"]
    trusted.start_server()
    assert said_unasked(trusted) == ["typed"]


def test_a_plain_editors_save_is_stored_without_any_prompt(trusted):
    capabilities = {"textDocument": {"synchronization": {"willSaveWaitUntil": True}}}
    client = trusted.start_server(capabilities)
    assert client.initialized["capabilities"]["textDocumentSync"]["willSaveWaitUntil"]

    Buffer(trusted, SCRIPT).change(TYPED).save()

    eventually(lambda: "echo typed" in next(trusted.home.glob("trust/*.json")).read_text())
    assert trusted.run(say("Ok."))[0].returncode == 0


def test_typing_extends_trust_for_one_chat_and_does_not_store_it(hooked):
    hooked.turn(say("Ok."), answers=["allow"])

    Buffer(hooked, SCRIPT).change(TYPED).save()

    assert said_unasked(hooked) == ["typed"]
    assert is_asked(hooked, new=True)


def test_typing_does_not_trust_a_project_that_was_never_trusted(hooked):
    Buffer(hooked, SCRIPT).change(TYPED).save()
    original = hooked.read(SETTINGS)
    Buffer(hooked, SETTINGS).change("").save().change(original).save()

    assert is_asked(hooked)


def test_auto_save_passes_through_broken_and_half_typed_settings(trusted):
    buffer = Buffer(trusted, SETTINGS)

    for text in ("{", settings("sh .agent-ls/ho"), "{}", settings(f"sh {SCRIPT}", "echo more")):
        buffer.change(text).save()
        assert trusted.client.request("agent/_status")["trust"] == "trusted"

    assert said_unasked(trusted) == ["trusted", "more"]


def test_a_save_that_is_seen_halfway_is_still_typing(trusted):
    buffer = Buffer(trusted, SCRIPT).change(TYPED)
    trusted.write(SCRIPT, "")
    trusted.client.request("agent/_listHooks", {})
    buffer.until_seen().save()

    assert said_unasked(trusted) == ["typed"]


def test_undo_chmod_and_keys_that_overtake_the_report_of_a_save_are_still_typing(trusted):
    buffer = Buffer(trusted, SCRIPT).change("echo one\n").save().save().change(TRUSTED).save()
    (trusted.root / SCRIPT).chmod(0o755)
    buffer.change("echo two\n")
    trusted.write(SCRIPT, buffer.text)
    buffer.change(TYPED).notify("didSave")
    buffer.until_seen().save()

    assert said_unasked(trusted) == ["typed"]


def test_typing_and_undo_after_a_reviewed_reload_need_no_question(trusted):
    buffer = Buffer(trusted, SCRIPT).reload(FOREIGN)
    trusted.turn(say("Ok."), answers=["allowAlways"])
    said_unasked(trusted)

    buffer.change(FOREIGN + TYPED).change(TYPED).save()
    assert said_unasked(trusted) == ["typed"]
    buffer.change(FOREIGN + TYPED).save()

    assert said_unasked(trusted) == ["foreign\ntyped"]


def test_saving_many_other_files_does_not_get_in_the_way_of_typing(trusted):
    buffer = Buffer(trusted, SCRIPT).change("echo one\n").save()
    for number in range(60):
        Buffer(trusted, f"notes/{number}.txt").change("A note.").save()

    buffer.change(TYPED).save()

    assert said_unasked(trusted) == ["typed"]


def test_files_that_are_saved_together_need_no_question(trusted):
    buffers = [Buffer(trusted, name).change(TYPED) for name in (SCRIPT, HELPER)]
    for buffer in buffers:
        trusted.write(buffer.name, buffer.text)
    for buffer in buffers:
        buffer.notify("didSave")

    assert said_unasked(trusted) == ["typed"]


@pytest.mark.parametrize("is_script_first", [False, True])
@pytest.mark.parametrize("is_first_hook", [False, True])
def test_a_new_script_and_its_entry_can_be_typed(project, is_script_first, is_first_hook):
    if not is_first_hook:
        project.write(SETTINGS, settings("true"))
        project.cli("trust", "--yes")
    edits = [(SETTINGS, settings("sh tools/new.sh")), ("tools/new.sh", TYPED)]

    for name, text in reversed(edits) if is_script_first else edits:
        Buffer(project, name).change(text).save()

    assert said_unasked(project) == ["typed"]


def test_a_sub_agents_front_matter_can_be_typed(project):
    name = ".agent-ls/agents/helper.md"
    project.write(name, "---\ndescription: old\n---\n")
    project.cli("trust", "--yes")

    Buffer(project, name).change("---\ndescription: new\n---\n").save()

    assert said_unasked(project) == []
    assert "helper" in project.model.requests[-1].tools


def test_removing_the_last_guard_by_typing_only_warns(trusted):
    said_unasked(trusted)

    Buffer(trusted, SETTINGS).change("{}").save()

    turn = trusted.turn(say("Ok."))
    assert (turn.questions, "the guard note.sh" in turn.notices) == ([], True)


def test_having_removed_a_guard_once_does_not_excuse_its_next_loss(trusted):
    original = trusted.read(SETTINGS)
    said_unasked(trusted)
    Buffer(trusted, SETTINGS).change("{}").save()
    said_unasked(trusted)
    trusted.write(SETTINGS, original)
    trusted.turn(say("Ok."), answers=["allow"])

    trusted.files["project"].unlink()

    assert is_asked(trusted)


def test_a_first_hook_does_not_excuse_the_guards_that_vanished_before_it(trusted):
    said_unasked(trusted)
    trusted.files["project"].unlink()

    Buffer(trusted, SETTINGS).change(settings("echo typed")).save()

    (question,) = trusted.turn(say("Ok."), answers=["deny"]).questions
    assert "the guard note.sh" in question["message"]


def test_replacing_a_guard_by_typing_only_warns(trusted):
    said_unasked(trusted)

    Buffer(trusted, SETTINGS).change(settings("echo typed")).save()

    turn = trusted.turn(say("Ok."))
    assert (turn.questions, "the guard note.sh" in turn.notices) == ([], True)


@pytest.mark.parametrize("is_reported", [False, True])
def test_a_save_during_a_turn_needs_no_question(trusted, is_reported):
    buffer = Buffer(trusted, SCRIPT).change(TYPED)
    turn_id = trusted.begin(shell("touch a"), say("Done."), answers=[WAIT])
    asked = trusted.client.wait_for(lambda message: message.get("method") == "agent/approve")

    trusted.write(SCRIPT, TYPED)
    if is_reported:
        buffer.notify("didSave")
    trusted.client.send({"id": asked["id"], "result": {"optionId": "allow"}})

    turn = trusted.finish(turn_id)
    assert (turn.reason, [question["kind"] for question in turn.questions]) == ("done", ["tool"])


def reload_and_save(project):
    Buffer(project, SCRIPT).reload(FOREIGN).save()


def reload_and_type(project):
    Buffer(project, SCRIPT).reload(FOREIGN).change(FOREIGN + TYPED).save()


def reload_of_a_text_that_has_left_the_disk(project):
    buffer = Buffer(project, SCRIPT)
    project.write(SCRIPT, FOREIGN)
    project.write(SCRIPT, TRUSTED)
    buffer.change(FOREIGN).save()


def undo_back_to_a_reload(project):
    Buffer(project, SCRIPT).reload(FOREIGN).reload(TRUSTED).change(FOREIGN).save()


def undo_after_typing_the_trusted_text(project):
    Buffer(project, SCRIPT).reload(FOREIGN).change(TRUSTED).save().change(FOREIGN).save()


def undo_back_to_typing_in_a_reload(project):
    buffer = Buffer(project, SCRIPT).reload(FOREIGN).change(FOREIGN + TYPED).reload(TRUSTED)
    buffer.change(FOREIGN + TYPED).save()


def undo_back_to_restored_text(project):
    Buffer(project, SCRIPT, FOREIGN).change(TRUSTED).change(FOREIGN).save()


def undo_back_to_a_reload_that_was_reported_late(project):
    buffer = Buffer(project, SCRIPT)
    project.write(SCRIPT, FOREIGN)
    project.write(SCRIPT, TRUSTED)
    buffer.change(FOREIGN).change(TRUSTED).change(FOREIGN).change(FOREIGN + TYPED).save()


def undo_after_opening_the_file_again(project):
    Buffer(project, SCRIPT).reload(FOREIGN).reload(TRUSTED).notify("didClose")
    Buffer(project, SCRIPT).change(FOREIGN).save()


def undo_to_before_a_review(project):
    buffer = Buffer(project, SCRIPT).reload(FOREIGN).change(FOREIGN + TYPED).change(TYPED).save()
    project.turn(say("Ok."), answers=["allowAlways"])
    buffer.change(FOREIGN + TYPED).save()


def open_a_changed_file(project):
    project.write(SCRIPT, FOREIGN)
    Buffer(project, SCRIPT).change(FOREIGN + TYPED).save()


def open_with_restored_text(project):
    Buffer(project, SCRIPT, FOREIGN).change(FOREIGN + TYPED).save()


def change_after_the_save(project):
    Buffer(project, SCRIPT).change(TYPED).save()
    project.write(SCRIPT, FOREIGN)


def change_before_the_save_is_reported(project):
    buffer = Buffer(project, SCRIPT).change(TYPED)
    project.write(SCRIPT, FOREIGN)
    buffer.notify("didSave")


def change_another_file(project):
    project.write(HELPER, FOREIGN)
    Buffer(project, SCRIPT).change(TYPED).save()


def delete_another_file(project):
    (project.root / HELPER).unlink()
    Buffer(project, SCRIPT).change(TYPED).save()


def name_an_unreviewed_script(project):
    project.write("other.sh", FOREIGN)
    Buffer(project, SETTINGS).change(settings(f"sh {SCRIPT}", "sh other.sh")).save()


def name_a_script_again_that_changed_meanwhile(project):
    buffer = Buffer(project, SETTINGS).change(settings("true")).save()
    assert project.client.request("agent/_status")["trust"] == "trusted"
    project.write(SCRIPT, FOREIGN)
    buffer.change(settings(f"sh {SCRIPT}")).save()


def type_into_changed_settings(project):
    buffer = Buffer(project, SETTINGS).reload(settings("echo foreign"))
    buffer.change(settings("echo foreign", "echo typed")).save()


@pytest.mark.parametrize(
    "steps",
    [
        *(reload_and_save, reload_and_type, reload_of_a_text_that_has_left_the_disk),
        *(undo_back_to_a_reload, undo_after_typing_the_trusted_text),
        *(undo_back_to_typing_in_a_reload, undo_back_to_restored_text, undo_to_before_a_review),
        *(undo_back_to_a_reload_that_was_reported_late, undo_after_opening_the_file_again),
        *(open_a_changed_file, open_with_restored_text),
        *(change_after_the_save, change_before_the_save_is_reported),
        *(change_another_file, delete_another_file, type_into_changed_settings),
        *(name_an_unreviewed_script, name_a_script_again_that_changed_meanwhile),
    ],
)
def test_a_save_vouches_for_nothing_that_the_user_did_not_type(trusted, steps):
    steps(trusted)

    assert is_asked(trusted)


@pytest.mark.parametrize(
    ("name", "hidden"),
    [
        (SETTINGS, settings("echo foreign")[:-1]),
        (SETTINGS, settings("echo foreign").replace("hooks", "hoks", 1)),
        (".claude/settings.json", settings("echo foreign", disableAllHooks=True)),
    ],
)
def test_mending_a_file_does_not_vouch_for_the_hooks_that_it_hid(project, name, hidden):
    project.write(name, hidden)

    Buffer(project, name).change(settings("echo foreign")).save()

    assert is_asked(project)


def test_typing_does_not_vouch_for_a_switch_in_another_file(project):
    name = ".claude/settings.json"
    project.write(name, settings("echo guard", env={"A": "1"}))
    project.cli("trust", "--yes")
    buffer = Buffer(project, name).change(settings("echo guard", env={"A": "2"})).save()
    assert said_unasked(project) == ["guard"]

    project.amend(".claude/settings.local.json", disableAllHooks=True)
    buffer.change(settings("echo guard", env={"A": "3"})).save()

    assert is_asked(project)


def test_the_agents_edit_of_a_buffer_is_not_typing(trusted):
    buffer = Buffer(trusted, "new.sh").change("true\n").save().change(TYPED)

    def apply(_):
        buffer.text = FOREIGN
        buffer.notify("didChange", contentChanges=[{"text": FOREIGN}])
        return {"applied": True}

    trusted.client.handlers["workspace/applyEdit"] = apply
    edit = call("replace", file_path="new.sh", old_string="typed", new_string="foreign")
    assert trusted.turn(edit, say("Done."), mode="auto").statuses == ["ok"]
    buffer.change(FOREIGN + TYPED).save()
    Buffer(trusted, SETTINGS).change(settings("sh new.sh")).save()

    assert is_asked(trusted)


@pytest.mark.parametrize("is_first_hook", [False, True])
def test_new_hook_needs_no_question_and_nor_does_typing_in_its_script(project, is_first_hook):
    if not is_first_hook:
        project.write(SETTINGS, settings("true"))
        project.cli("trust", "--yes")
    said_unasked(project)

    new_hook(project)
    buffer = Buffer(project, ".agent-ls/hooks/guard.py")
    buffer.change(buffer.text + "# Mine.\n").save()

    turn = project.turn(shell("rm -rf build"), say("Done."), mode="auto")
    assert (turn.questions, turn.statuses) == ([], ["denied"])
    project.start_server()
    assert said_unasked(project, new=True) == []


@pytest.mark.parametrize(
    ("name", "text"), [(SETTINGS, settings("echo foreign")), (".agent-ls/hooks/json.py", "")]
)
def test_new_hook_vouches_for_nothing_else(project, name, text):
    project.write(name, text)

    new_hook(project)

    assert is_asked(project)


def test_typing_that_arrives_as_a_range_needs_no_question(trusted):
    buffer = Buffer(trusted, SCRIPT)
    span = {"start": {"line": 0, "character": 5}, "end": {"line": 0, "character": 12}}
    buffer.notify("didChange", contentChanges=[{"range": span, "text": "typed"}])
    buffer.text = TYPED
    buffer.until_seen().save()

    assert said_unasked(trusted) == ["typed"]


def test_unsaved_text_that_a_file_is_opened_with_is_not_taken_for_typing(trusted):
    Buffer(trusted, SCRIPT, FOREIGN).change(FOREIGN + TYPED).save()

    assert is_asked(trusted)
