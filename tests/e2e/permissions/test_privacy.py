"""A mask is never written back, and what a rule hides stays hidden."""

import pytest

from tests.support.project import prints
from tests.support.replies import call, say, shell

CONFIG = "port = 80\r\ntoken = hunter2\r\n"
READ = call("read_file", file_path="config")
MASKERS = {
    "BeforeModel": """
        for message in event["llm_request"]["messages"]:
            message["content"] = message["content"].replace("hunter2", MASK)
        reply(hookSpecificOutput={"llm_request": event["llm_request"]})
    """,
    "PostToolUse": """
        masked = json.loads(json.dumps(event["tool_response"]).replace("hunter2", MASK))
        event["tool_name"] == "Read" and reply(hookSpecificOutput={"updatedToolOutput": masked})
    """,
}


def write(content):
    return call("write_file", file_path="config", content=content)


@pytest.mark.parametrize("mask", ["[masked]", ""])
@pytest.mark.parametrize("event", MASKERS)
def test_a_mask_never_replaces_the_real_value(project, event, mask):
    project.write("config", CONFIG)
    project.add_hook(
        event, project.python(MASKERS[event].replace("MASK", repr(mask))), toolText=True
    )

    turn = project.turn(
        READ,
        write(f"port = 81\ntoken = {mask}\n"),
        call("replace", file_path="config", old_string=f"80\ntoken = {mask}\n", new_string="81\n"),
        shell(f"echo 'token = {mask}' > config"),
        call("replace", file_path="config", old_string="80", new_string="81"),
        say("Done."),
        mode="auto",
    )

    assert turn.statuses == ["ok", "error", "error", "error", "ok"]
    assert "masked line 2" in turn.outputs[1]
    assert "Use replace" in turn.outputs[1]
    assert project.read("config") == CONFIG.replace("80", "81")
    assert "hunter2" not in project.model.requests[-1].text


def test_a_read_that_the_model_has_not_received_does_not_count_as_seen(project):
    project.write("config", CONFIG)
    assert project.turn(READ + write("blind"), say("Done."), mode="edit").statuses == [
        "ok",
        "error",
    ]

    project.add_hook("AfterTool", prints(decision="deny"), matcher="read_file")
    project.turn(READ, write("blind"), say("Done."), mode="edit", new=True)

    assert project.read("config") == CONFIG


def test_a_read_rule_holds_on_every_road_to_the_model(project):
    secret = project.write("private/.env", "TOKEN=hunter2\n")
    (project.root / "link").symlink_to(secret)
    (project.root / "door").symlink_to("private")
    project.configure(permissions={"deny": ["Read(./private/.env)"]})
    selection = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 9}}

    turn = project.turn(
        *(call("read_file", file_path=path) for path in ("link", "door/.env", "x/../private/.env")),
        *(call("grep_search", pattern="TOKEN", dir_path=path) for path in (".", "door", "link")),
        call("replace", file_path="link", old_string="TOKEN=hunter", new_string=""),
        *map(shell, ["cat link", "sh -c 'head door/.e*'", "cd private && tr a a < .env"]),
        call("explorer", request="Read it"),
        call("read_file", file_path="private/.env"),
        say("Denied."),
        say("Done."),
        prompt=[
            {"type": "text", "text": "See @private/.env"},
            {"type": "file", "uri": secret.as_uri(), "range": selection},
        ],
        mode="auto",
    )

    assert turn.reason == "done"
    assert not any("hunter2" in request.text for request in project.model.requests)
    assert "A rule kept these out of the results: .env" in turn.notices
