import re

import pytest

from tests.support.replies import Reply


@pytest.fixture
def recorded(recordings):
    """Returns the reply in a recording. A file's name gives any status other than 200."""

    def reply(name):
        status = re.search(r"-(\d{3})\b", name)
        body = (recordings / "model-streams" / name).read_bytes()
        return Reply(status=int(status[1]) if status else 200, body=body)

    return reply
