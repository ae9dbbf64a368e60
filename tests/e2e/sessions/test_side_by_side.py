"""Two chats of one window run at once, and neither disturbs the other."""

import pytest

from tests.support.changes import edit, kinds
from tests.support.client import WAIT
from tests.support.project import eventually, is_gone
from tests.support.replies import say, shell


class Chat:
    """A running turn in a new session. Its replies go only to that session's requests."""

    def __init__(self, project, scripts, name, *replies, **options):
        self.project, self.name, self.prompt = project, name, f"This is chat {name}."
        scripts[self.prompt] = list(replies)

        def reply(request):
            return next(left for prompt, left in scripts.items() if prompt in request.text).pop(0)

        self.turn_id = project.begin(
            *[reply] * len(replies), prompt=self.prompt, new=True, **options
        )
        self.id = project.session_id

    def question(self):
        def is_ours(message):
            return message.get("method") == "agent/approve" and (
                message["params"]["sessionId"] == self.id
            )

        return self.project.client.wait_for(is_ours)

    def answer(self, option):
        self.project.client.send({"id": self.question()["id"], "result": {"optionId": option}})

    def paused_command(self):
        return self.project.process_in(f"../{self.name}.pid")

    def let_go(self):
        self.project.write(f"../{self.name}.go", "")

    def request(self, method):
        return self.project.client.request(method, {"sessionId": self.id, "turnId": self.turn_id})

    def finish(self):
        turn = self.project.finish(self.turn_id)
        assert {event["sessionId"] for event in turn.events} == {self.id}
        return turn


@pytest.fixture
def start(project):
    scripts = {}
    return lambda *arguments, **options: Chat(project, scripts, *arguments, **options)


def hold_questions(project):
    project.client.handlers["agent/approve"] = lambda _: WAIT


def pause(name):
    return f"echo $$ > ../{name}.pid; until [ -e ../{name}.go ]; do sleep 0.01; done"


def work(project, name):
    """An edit, then a command that writes one file before its pause and one after it."""
    project.write(f"{name}.py", "old\n")
    command = f"echo 1 > {name}.early; {pause(name)}; echo 2 > {name}.late"
    return name, edit(f"{name}.py", "old", "new"), shell(command), say(f"Done {name}.")


def test_each_chat_has_its_own_changes_and_undoes_only_those(project, start):
    one, two = (start(*work(project, name), mode="auto") for name in ("one", "two"))
    one.paused_command(), two.paused_command()

    one.let_go()
    first = one.finish()
    assert one.request("agent/undo")["conflicts"] == []
    two.let_go()
    second = two.finish()

    for name, turn in (("one", first), ("two", second)):
        made = dict.fromkeys((f"{name}.early", f"{name}.late"), "created")
        assert kinds(project, turn) == {f"{name}.py": "modified", **made}
        assert (turn.text, turn.questions) == (f"Done {name}.", [])
    assert {path.name: path.read_text() for path in project.root.iterdir()} == {
        "one.py": "old\n",
        "two.py": "new\n",
        "two.early": "1\n",
        "two.late": "2\n",
    }


def test_stop_ends_only_that_chats_command(project, start):
    one, two = (start(*work(project, name), mode="auto") for name in ("one", "two"))
    stopped, running = one.paused_command(), two.paused_command()

    project.client.request("agent/cancel", {"sessionId": one.id})

    first = one.finish()
    assert (first.reason, set(kinds(project, first))) == ("cancelled", {"one.py", "one.early"})
    eventually(lambda: is_gone(stopped))
    assert not is_gone(running)
    two.let_go()
    assert two.finish().statuses == ["ok", "ok"]


def test_an_open_question_holds_up_only_its_chat_and_its_answer_stays_there(project, start):
    hold_questions(project)
    one = start("one", shell("touch made"), say("Done."))
    one.question()

    assert start("two", shell("touch two"), say("Done."), mode="auto").finish().statuses == ["ok"]
    three = start("three", shell("touch made"), say("Done."))
    three.question()
    one.answer("allowSession")
    assert kinds(project, one.finish()) == {"made": "created"}

    three.answer("deny")
    assert three.finish().statuses == ["denied"]


def test_an_edit_that_waited_for_its_answer_does_not_overwrite_the_other_chats(project, start):
    project.write("app.py", "a\nb\n")
    hold_questions(project)
    one = start("one", edit("app.py", "a", "A"), say("Done."))
    one.question()
    start("two", edit("app.py", "b", "B"), say("Done."), mode="edit").finish()

    one.answer("allow")

    assert (one.finish().statuses, project.read("app.py")) == (["error"], "a\nB\n")


def test_of_edits_to_one_file_at_the_same_moment_none_overwrites_another(project, start):
    project.write("app.py", "a\nb\nc\n")
    hold_questions(project)
    chats = [start(line, edit("app.py", line, line.upper()), say("Done.")) for line in "abc"]
    for chat in chats:
        chat.question()

    for chat in chats:
        chat.answer("allow")

    (made,) = (chat.name for chat in chats if chat.finish().statuses == ["ok"])
    assert project.read("app.py") == "a\nb\nc\n".replace(made, made.upper())


def hold_the_write_lock(project, start):
    """Starts a chat whose edit waits for the editor. Returns the way to let it go on."""
    project.write("held.txt", "a\n")
    project.open("held.txt", "a\ntyped\n")
    project.client.handlers["workspace/applyEdit"] = lambda _: WAIT
    start("holder", edit("held.txt", "a\n", "A\n"), say("Done."), mode="auto")
    request = project.client.wait_for(lambda m: m.get("method") == "workspace/applyEdit")
    return lambda: project.client.send({"id": request["id"], "result": {"applied": False}})


def test_a_stop_ends_an_edit_that_waits_for_another_chats(project, start):
    project.write("app.py", "old\n")
    hold_questions(project)
    chat = start("one", edit("app.py", "old", "new"))
    chat.question()
    let_go = hold_the_write_lock(project, start)
    chat.answer("allow")
    project.client.wait_for_event(type="questionAnswered")
    project.client.request("agent/listSessions")

    chat.request("agent/cancel")

    assert (chat.finish().reason, project.read("app.py")) == ("cancelled", "old\n")
    let_go()  # Or the server would wait for the editor's answer before it exits.


def test_a_stop_does_not_drop_a_put_back_that_waits_for_another_chats_edit(project, start):
    project.write("frozen.txt", "good\n")
    project.write("thaw.sh", "echo bad > frozen.txt\n")
    project.configure(permissions={"deny": ["Edit(frozen.txt)"]})
    hold_questions(project)
    chat = start("one", shell("sh thaw.sh"), say("Done."), mode="auto")
    chat.question()
    let_go = hold_the_write_lock(project, start)
    chat.answer("putBack")
    eventually(lambda: list(project.home.glob("sessions/*/put-back/*/frozen.txt")))

    chat.request("agent/cancel")
    let_go()

    assert "Put back as before" in chat.finish().notices
    assert project.read("frozen.txt") == "good\n"


def test_trust_for_one_chat_leaves_the_other_chats_question_open(project, start):
    project.add_hook("UserPromptSubmit", "echo hello", scope="project")
    hold_questions(project)
    one, two = start("one", say("Done.")), start("two", say("Done."))
    two.question()

    one.answer("allow")
    assert one.finish().only("contextInjected")["text"] == "hello"

    two.answer("deny")
    assert two.finish().all("contextInjected") == []


@pytest.mark.parametrize("is_mid_turn", [False, True])
def test_trust_for_good_in_one_chat_withdraws_the_other_chats_question(project, start, is_mid_turn):
    def add_hook():
        project.add_hook("Stop", "echo ran >> ../stops", scope="project")

    project.configure(commandChanges={"policy": "off"})
    hold_questions(project)
    if not is_mid_turn:
        add_hook()
    chats = [start(name, shell(pause(name)), say("Done."), mode="auto") for name in ("one", "two")]
    if is_mid_turn:
        for chat in chats:
            chat.paused_command()
        add_hook()
    for chat in chats:
        chat.let_go()
        assert chat.question()["params"]["kind"] == "trust"

    chats[0].answer("allowAlways")

    first, second = (chat.finish() for chat in chats)
    assert (first.reason, second.reason, project.read("../stops")) == ("done", "done", "ran\nran\n")
    assert second.only("questionAnswered")["isWithdrawn"]
    assert {"id": chats[1].question()["id"]} in project.client.params_of("$/cancelRequest")
