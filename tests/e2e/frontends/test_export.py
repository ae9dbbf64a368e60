"""An exported chat reads like the chat."""

from tests.releases.hook_plays import PIXEL
from tests.support.project import eventually, prints
from tests.support.replies import call, http_error, say, shell, stall


def exported(project):
    """The blocks between the title and the cost."""
    document = project.client.request("agent/_exportSession", {"sessionId": project.session_id})
    return document["text"].partition("\n---\n\nCost of")[0].strip().split("\n\n")[1:]


def test_each_turn_has_its_own_work_and_its_steering(project):
    waits = "touch waiting; until test -e go; do sleep 0.01; done; rm waiting go; echo out"
    running = project.begin(shell(waits), stall("Half"), prompt="A", mode="auto")
    eventually(lambda: project.has("waiting"))
    project.cancel(turnId=project.begin(prompt="B"))
    project.begin(prompt="C", steer=True)
    project.write("go", "")
    project.client.wait_for_event(type="text")
    project.cancel()
    project.finish(running)

    blocks = [block for block in exported(project) if not block.startswith(("**Run", "- "))]

    assert blocks == [
        *("## You", "A", "## Agent", "```text\nout\n```"),
        *("## You (steering)", "C", "## Agent", "Half", "> Cancelled."),
        *("## You (not sent)", "B", "> Cancelled. The prompt was not sent."),
    ]


def test_results_follow_their_calls_and_nothing_is_said_twice(project):
    project.write("a", "one")
    project.write("b", "two")
    project.add_hook("PreToolUse", "echo No way. >&2; exit 2", matcher="Bash", name="guard")
    busy = http_error(503, "Busy", retry_after="0")
    reads = call("read_file", file_path="a") + call("read_file", file_path="b")

    project.turn(busy, busy, reads, shell("true"), say("Done."))

    assert exported(project)[3:] == [
        "> The model answered on try 3. Earlier: Gemini is overloaded.",
        *("**Read a**", "```text\none\n```", "**Read b**", "```text\ntwo\n```"),
        *("**Run true**", "> Blocked by guard (PreToolUse): No way.", "Denied.", "Done."),
    ]


def test_attachments_and_an_image_whose_type_is_markup(project):
    uri = project.write("a.py", "1\n2\n3\n").as_uri()
    lines = {"start": {"line": 1, "character": 0}, "end": {"line": 3, "character": 0}}
    problem = {"uri": uri, "line": 2, "severity": "error", "message": "No <b>"}
    content = [
        {"type": "image", "mimeType": "image/png", "data": PIXEL},
        {"type": "image", "mimeType": "image/png) ![x](http://a/b", "data": PIXEL},
        {"type": "file", "uri": uri, "range": lines},
        {"type": "problems"},
        {"type": "problems", "_chosen": [problem]},
    ]

    project.turn(say("Seen."), prompt=content)

    assert exported(project)[1:3] == [
        f"![An attached image](data:image/png;base64,{PIXEL})",
        "Attached: an image, a.py:2-3, problems, problems",
    ]


def test_an_undone_turn_is_left_out(project):
    project.turn(say("Kept."), prompt="One")
    undone = project.turn(say("Gone."), prompt="Two").events[0]["turnId"]

    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": undone})

    assert exported(project) == ["## You", "One", "## Agent", "Kept.", "> Undone."]


def test_a_message_names_each_hook_that_spoke(project):
    for name in ("lint", "types"):
        project.add_hook("UserPromptSubmit", prints(systemMessage=f"Hi from {name}"), name=name)
    project.add_hook("UserPromptSubmit", "true", name="silent")

    project.turn(say("Ok."))

    assert "> Message from lint, types (UserPromptSubmit): \\[lint\\] Hi from lint" in exported(
        project
    )


def test_an_export_ends_with_the_chats_cost(project):
    project.turn(say("Ok."))

    document = project.client.request("agent/_exportSession", {"sessionId": project.session_id})

    assert document["text"].endswith("Ok.\n\n---\n\nCost of this chat: $0.00017.\n")
