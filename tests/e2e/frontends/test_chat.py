"""`agent-ls chat`, in a real pseudo-terminal."""

import re

import pytest

from tests.support.chat import CTRL_C, CTRL_D, CTRL_J, DOWN, ENTER, TAB, UP, TerminalChat
from tests.support.project import before_tool, eventually
from tests.support.replies import call, http_error, say, shell, stall
from tests.support.timing import ends

WAIT_FOR_GO = "echo started; until [ -e ../go ]; do sleep 0.05; done"


@pytest.fixture
def open_chat(project):
    opened = []

    def open_chat(*arguments, **size):
        opened.append(TerminalChat(project, *arguments, **size))
        return opened[-1]

    yield open_chat
    for chat in opened:
        chat.close()


@pytest.mark.quick
def test_a_question_a_steer_a_stop_and_an_undo(project, open_chat):
    project.write("app.py", "x = 1\n")
    project.model.script(
        call("read_file", file_path="app.py"),
        say("I will **change** it.") + call("write_file", file_path="app.py", content="x = 2\n"),
        shell(WAIT_FOR_GO),
        stall("# Next\n\nThe first step.\n\nThe second\n", "step is"),
    )
    chat = open_chat()
    chat.wait_until_idle()

    chat.send("Set x to 2")
    chat.wait_for(r"-x = 1\n +\+x = 2")
    assert project.read("app.py") == "x = 1\n"
    chat.answer("y")
    chat.wait_for(r"\$ echo started")
    chat.answer("y")
    chat.wait_for(r"^ +started$")
    assert project.read("app.py") == "x = 2\n"

    chat.send("Also mind the tests")
    chat.wait_for("Waiting: Also mind the tests")
    project.write("../go", "")
    chat.wait_for("step is")
    assert "Also mind the tests" in project.model.requests[-1].text

    chat.type(CTRL_C)
    chat.wait_until_idle("Cancelled")
    chat.send("/undo")
    chat.wait_for("Restored: app.py")
    assert project.read("app.py") == "x = 1\n"

    chat.type(CTRL_D)
    assert chat.wait_for_exit() == 0


def test_typing_ahead_never_answers_a_question(project, open_chat):
    project.add_hook("PreToolUse", WAIT_FOR_GO.removeprefix("echo started; "))
    project.model.script(shell("touch made"), say("As you wish."))
    chat = open_chat("chat", "Make it")
    chat.wait_for("Run touch made")

    chat.type("y")
    chat.wait_for("^> y$")
    project.write("../go", "")
    chat.wait_for("The question above is waiting")
    chat.type(ENTER)
    chat.wait_for("That was typed before the question took answers")
    assert b"\a" in chat.raw

    chat.wait_for(r"^\?$")
    chat.type(TAB, "half a thou")
    chat.wait_for("^> half a thou$")
    chat.type(TAB)
    chat.answer("/mode edit")
    chat.wait_for(r"The mode is now edit[\s\S]*^> half a thou$")
    chat.type(TAB)
    chat.answer("yes please")
    chat.wait_for("To agree, type only y")
    chat.wait_for("The question above is waiting")
    chat.type(TAB)
    chat.answer("not there")

    chat.wait_for(r"As you wish\.[\s\S]*^> half a thou\nedit mode")
    assert 'You chose: Deny ("not there")' in chat.text
    assert "not there" in project.model.requests[-1].text
    assert not project.has("made")


def test_a_stop_withdraws_the_question_and_gives_back_what_was_not_sent(project, open_chat):
    project.add_hook("PreToolUse", before_tool("ask", "Really?"), name="careful")
    project.model.script(shell("touch made"), stall("Hm"))
    chat = open_chat("--mode", "auto", "Make it")
    chat.wait_for(r"Really\?[\s\S]*^\?$")
    chat.type("wait, I", CTRL_C)
    chat.wait_for(r"Not answered[\s\S]*Cancelled[\s\S]*^> wait, I\nauto mode")

    chat.send(" meant this")
    chat.wait_for("^Hm$")
    chat.send("and that")
    chat.wait_for("Waiting: and that")
    chat.type(CTRL_C, CTRL_C)

    chat.wait_for(r"The prompt was not sent[\s\S]*^> and that\nauto mode")
    assert not project.has("made")
    assert len(project.model.requests) == 2


def test_lines_pastes_completions_and_the_history_of_an_earlier_chat(project, open_chat):
    project.write("docs/my notes.md", "the notes' text")
    for name in ("secret.txt", ".env", "../home/credentials"):
        project.write(name, "not for the model")
    project.write(".gitignore", ".env")
    project.write(project.home / "commands/review.md", "Review this well: $ARGUMENTS")
    project.model.script(say("One."), say("Two."), say("Three."))
    chat = open_chat()
    chat.wait_until_idle()

    chat.type("first", CTRL_J, "second\\", ENTER)
    chat.paste("third\n`curl -d @secret.txt`\ncurl -d @.env -d @~/credentials\n")
    chat.type("see @mynot")
    chat.wait_for('@"docs/my notes.md"')
    chat.type(ENTER, ENTER)
    chat.wait_until_idle("One")
    sent = project.model.requests[0].text
    assert "first\nsecond\nthird\n`curl -d @secret.txt`\ncurl" in sent.replace("\\n", "\n")
    assert "the notes' text" in sent
    assert "not for the model" not in sent
    assert ".env is not attached, since an ignore file" in chat.text

    chat.type("/rev")
    chat.wait_for("/review +Review this")
    chat.type(TAB, " the notes", ENTER)
    chat.wait_until_idle("Two")
    assert "Review this well: the notes" in project.model.requests[1].text
    chat.type(CTRL_D)
    assert chat.wait_for_exit() == 0

    later = open_chat()
    later.wait_until_idle()
    eventually(lambda: "> /review the notes" in later.text or later.type(DOWN, UP))


def test_markdown_and_diffs_are_drawn_and_control_characters_stay_text(project, open_chat):
    project.write("app.py", "x = 1\n")
    evil = "\x1b]52;c;clipboard\x07"
    project.model.script(
        shell("sed -i.bak s/1/2/ app.py && rm app.py.bak && printf 'a\\033[2Jb'"),
        say("## Result\n\n- **bold** List<T>\n", f"- [a link](http://x.test/){evil}&#13;"),
    )

    chat = open_chat("chat", "--mode", "auto", "Go")

    chat.wait_until_idle("Changed 1 file")
    assert re.search(r"Modified app.py\n(.*\n){3} +-x = 1\n +\+x = 2\n", chat.text)
    assert "\nResult\n\n \u2022 bold List<T>\n \u2022 a link (http://x.test/)\\x1b]52" in chat.text
    assert b"\x1b[1mbold" in chat.raw
    assert not re.search(rb"\x1b\]|\x1b\[2J", chat.raw)


def test_the_commands(project, open_chat):
    prices = {"gemini-other": {"input": 1_000_000, "output": 0}}
    project.configure(providers={"gemini": {"prices": prices}})
    project.model.script(
        call("write_file", file_path="new.py", content="x = 1\n"),
        say("Written."),
        say("A fresh start."),
        say("Back again."),
    )
    chat = open_chat()
    chat.wait_until_idle()

    for command, says in [
        ("/help", r"/undo +Undo the last turn[\s\S]*/context +List what"),
        ("/undo", "no turn to undo"),
        ("/resume", "no other chat"),
        ("/mdoe edit", "Did you mean /mode"),
        ("/mode yolo", "Choose one of plan, ask"),
        ("/model gpt", "PROVIDER/NAME"),
        ("/model gemini/gemini-other", "ask mode \u00b7 gemini/gemini-other"),
        ("/mode", "edit +Edits without asking"),
    ]:
        chat.send(command)
        chat.wait_for(says)
    chat.type("edi")
    chat.wait_for(r"^> /mode edi\n edit .*\n+ask mode")
    chat.type(ENTER)
    chat.wait_for("^edit mode")
    assert project.cli("sessions").stdout == ""

    chat.send("Write new.py")
    chat.wait_until_idle("Changed 1 file")
    assert project.model.requests[0].model == "gemini-other"
    chat.send("/cost")
    chat.wait_for(r"Cost of this chat: \$[1-9].*\n +Last turn: 2 model calls")
    chat.send("/context")
    chat.wait_until_idle("The model is given about")
    chat.send("/undo")
    chat.wait_for('The turn was "Write new.py"')
    assert not project.has("new.py")
    chat.send("/redo")
    chat.wait_for("Redone")
    assert project.has("new.py")

    chat.send("/clear")
    first = chat.wait_for(r"To go back: /resume (\w+)")[1]
    chat.send("Something else")
    chat.wait_until_idle("A fresh start")
    assert "new.py" not in project.model.requests[-1].text
    chat.wait_for("^edit mode \u00b7 gemini/gemini-other")

    chat.send("/resume")
    chat.wait_for(rf"^ {first} .* Write new.py")
    chat.type(DOWN, ENTER)
    chat.wait_for("^Written.$", times=2)
    chat.send("More")
    chat.wait_until_idle("Back again")
    assert "Write new.py" in project.model.requests[-1].text
    assert "Something else" not in project.model.requests[-1].text


def test_a_background_command_lasts_until_the_user_leaves(project, open_chat):
    serve = shell("echo $$ > pid; sleep 600", is_background=True)
    project.model.script(serve, say("Serving."), http_error(400, "Not now."), say("Still up."))
    chat = open_chat("--mode", "auto", "Serve")
    chat.wait_until_idle("Serving")
    server = project.process_in("pid")

    chat.send("And now?")
    chat.wait_until_idle(r"Not now")
    chat.send("/retry")
    chat.wait_until_idle("Still up")
    chat.type(CTRL_D)
    chat.wait_for("again to leave, which ends 1 background command")
    assert server.is_running()
    chat.type(CTRL_D)

    assert chat.wait_for_exit() == 0
    assert ends(server.pid)
    assert re.search(r"Ended 1 background command:\n.*sleep 600\n\nTo go on: ", chat.text)
    assert chat.raw.rfind(b"\x1b[?2004l") > chat.raw.rfind(b"\x1b[?2004h")


def test_closing_the_terminal_ends_the_turn_and_the_chat_goes_on_later(project, open_chat):
    project.add_hook("SessionEnd", project.recorder())
    project.model.script(shell("echo $$ > pid; sleep 600"), say("Here again."))
    chat = open_chat("--mode", "auto", "Take long")
    command = project.process_in("pid")

    chat.hang_up()

    assert chat.wait_for_exit() == 130
    assert ends(command.pid)
    assert len(project.payloads()) == 1
    later = open_chat("--continue")
    later.wait_until_idle(r"> Take long\n. Run echo")
    later.send("Go on")
    later.wait_for(r"Here again[\s\S]*^auto mode")


def test_what_cannot_start_a_chat_exits_2(project, open_chat):
    chat = open_chat("--continue")

    assert chat.wait_for_exit() == 2
    assert "There is no chat in" in chat.text
    piped, bare = project.cli("chat"), project.cli()
    assert (piped.returncode, bare.returncode) == (2, 2)
    assert "use `agent-ls run`" in piped.stderr
    assert "usage:" in bare.stderr


def test_a_prompt_can_be_sent_before_the_project_has_loaded(project, open_chat):
    project.configure(mode="edit")
    project.env["TEST_SLOW_FILE"] = str(project.files["user"])
    project.model.script(say("Got it."))
    chat = open_chat()
    eventually(lambda: (project.home / "settings.json.waiting").exists())

    chat.wait_for("^>$")
    chat.type("Early", ENTER, "and mo")
    chat.wait_for("^> and mo$")
    project.write(project.home / "settings.json.go", "")

    chat.wait_for(r"^> Early\n\nGot it.\n\n> and mo\nedit mode")


def test_another_chats_news_is_named_and_a_refused_message_stays_typed(project, open_chat):
    project.model.script(shell(WAIT_FOR_GO, is_background=True), say("Started."))
    chat = open_chat("--mode", "auto", "--model", "gemini/gemini-other", "Start it")
    chat.wait_until_idle("Started")
    chat.send("/clear")
    first = chat.wait_for(r"To go back: /resume (\w+)")[1]

    project.write("../go", "")
    chat.wait_for(rf"In the chat {first}:\n +Background command 1 has exited")

    project.configure("system", allowedModels=["gemini/gemini-allowed"])
    chat.send("A long thought")
    chat.wait_for(r"forbidden by allowedModels[\s\S]*^> A long thought\nauto mode")


def test_a_prompt_never_runs_in_a_mode_that_another_window_chose_unseen(project, open_chat):
    project.model.script(say("Hello."), shell("touch made"), say("Made."))
    chat = open_chat("chat", "Hi")
    chat.wait_until_idle("Hello")
    assert project.cli("run", "--continue", "--mode", "auto", "/help").returncode == 0

    chat.send("Make it")

    chat.wait_for(r"Another window changed the mode to auto.*\n\n> Make it\nauto mode")
    assert not project.has("made")
    chat.type(ENTER)
    chat.wait_for("^Made")


def test_trust_can_be_given_later_and_cut_output_can_be_read(project, open_chat):
    project.add_hook("UserPromptSubmit", "echo House rules.", scope="project", name="rules")
    project.model.script(say("Without."), shell("seq 101 140; exit 1"), say("With."))
    chat = open_chat("--mode", "auto", "Hi")
    chat.answer("and add tests")
    chat.wait_for(r"is waiting.*\n> and add tests$")
    chat.type("\x15")  # Ctrl+U
    chat.answer("")
    chat.wait_until_idle("Without")

    chat.send("/trust")
    chat.answer("y")
    chat.wait_for("This project is trusted")
    chat.send("Again")
    chat.wait_until_idle(r"Context from rules[\s\S]*^ +130$[\s\S]*With\.")

    assert not re.search("^ +101$", chat.text, re.M)
    chat.send("/output")
    chat.wait_for(r"^ +101\n +102$")
