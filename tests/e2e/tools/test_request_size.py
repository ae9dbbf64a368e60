"""What every request costs before the user has said anything."""

import json

from tests.support.replies import say

EDITOR = {"experimental": {"agentLs": {"version": 1, "diagnostics": {}, "_language": {}}}}


def test_a_bare_request_with_every_tool_is_under_12_kb(project):
    project.start_server(EDITOR)

    project.turn(say("Hello."))

    (request,) = project.model.requests
    assert {"ask_user", "navigate_code", "rename_symbol", "read_diagnostics"} <= {*request.tools}
    assert len(json.dumps(request.body)) < 12_000
