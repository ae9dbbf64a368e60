"""What our own clients ask about masking: whether it is on, turning it on, and the last request."""

import codecs
import secrets

import pytest

from agent_ls.util import jsonc
from tests.support.client import RpcError
from tests.support.replies import call, say


def is_masking(client):
    return client.request("agent/_status").get("isMasking", False)


def test_turning_it_on_masks_the_next_request_which_can_then_be_read(project):
    value = secrets.token_hex(12)
    project.write(".env", f"API_KEY={value}\n")
    assert not is_masking(project.client)

    project.client.request("agent/_turnOnMasking")

    assert is_masking(project.client)
    assert jsonc.read(project.files["user"]) == {"secrets": {"mask": True}}
    project.turn(call("read_file", file_path=".env"), say("Seen."), mode="auto")
    chat = {"sessionId": project.session_id}
    text = project.client.request("agent/_lastRequest", chat)["text"]
    assert ("API_KEY=[secret:API_KEY:1]" in text, value in text) == (True, False)


def test_a_chat_that_reached_no_model_has_no_last_request(project):
    project.turn(prompt="/secrets")

    assert project.client.request("agent/_lastRequest", {"sessionId": project.session_id}) == {}


def test_the_rest_of_the_settings_file_stays_as_it_is(project):
    text = '{\r\n  // Mine.\r\n  "secrets": {"files": ["*.key"], "mask": false /* yet */},\r\n}\r\n'
    path = project.write(project.files["user"], codecs.BOM_UTF8 + text.encode())

    project.client.request("agent/_turnOnMasking")

    assert path.read_bytes() == codecs.BOM_UTF8 + text.replace("false", "true").encode()
    assert is_masking(project.client)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"mode": "ask"\n"model"}', "line 2"), ('{"secrets": []}', "secrets should be an object")],
)
def test_a_file_that_cannot_be_changed_is_left_and_the_error_says_why(project, text, cause):
    path = project.write(project.files["user"], text)

    with pytest.raises(RpcError, match=f"not turned on: .*settings.json.*{cause}"):
        project.client.request("agent/_turnOnMasking")

    assert path.read_text() == text


def test_a_second_key_that_keeps_it_off_is_named(project):
    project.write(project.files["user"], '{"secrets": {"mask": false, "mask": false}}')

    with pytest.raises(RpcError, match=r'still off.*"mask" only once'):
        project.client.request("agent/_turnOnMasking")
