import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.collector import serve_collector


@pytest.fixture
def collector(project):
    """The collector that the user's settings name. A busy machine must not lose the last trace."""
    with serve_collector() as collector:
        project.configure(telemetry={"otlpEndpoint": collector.url})
        project.env["TEST_EXIT_WAIT_SECONDS"] = str(TIMEOUT_SECONDS)
        yield collector
