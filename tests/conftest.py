import contextlib
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.fake_gemini import FakeGemini
from tests.support.fork import CAN_FORK
from tests.support.site import serve_site

pytest.register_assert_rewrite("tests.support.project", "tests.support.client")

from tests.support.project import REPOSITORY, Project  # noqa: E402 (after the line above)
from tests.support.sandbox import why_no_sandbox  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ALWAYS_QUICK = [REPOSITORY / "tests/unit", REPOSITORY / "tests/releases"]


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses by the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if any(map(item.path.is_relative_to, ALWAYS_QUICK)):
            item.add_marker(pytest.mark.quick)


@pytest.fixture
def project(tmp_path, request):
    with FakeGemini() as model:
        project = Project(tmp_path.resolve(), model)
        # The quick tests cover each main path, so they also show that it loads what it needs.
        project.forks = CAN_FORK and not request.node.get_closest_marker("quick")
        yield project
        stderr = project.close()
    assert model.refusals == [], "the provider refused a request"
    assert "Traceback" not in stderr, stderr


@pytest.fixture
def site():
    with serve_site() as server:
        yield server


@pytest.fixture
def sandbox():
    """Skips the test where bubblewrap cannot run. In CI on Linux that is a failure."""
    if sys.platform != "linux":
        pytest.skip("the sandbox's tests are written for Linux")
    if problem := why_no_sandbox():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)


@pytest.fixture
def recordings():
    """Real replies and payloads, which are kept beside the repository and not in it."""
    folder = REPOSITORY.parent / "shared"
    if not (folder / "model-streams").is_dir():
        pytest.skip("the recordings in ../shared are not here")
    return folder


@pytest.fixture
def use(project):
    """Starts another fake provider, and makes it the one that the project's replies go to."""
    with contextlib.ExitStack() as stack:

        def start(kind):
            project.model = stack.enter_context(kind())
            project.env |= project.model.env
            project.configure(model=project.model.name)
            stack.callback(_has_refused_nothing, project.model)
            return project.model

        yield start


def _has_refused_nothing(model):
    assert model.refusals == [], "the provider refused a request"


@pytest.fixture(scope="session")
def installer_env():
    """scripts/test has filled uv's cache, so these installs need no network."""
    cache = subprocess.check_output(["uv", "cache", "dir"], text=True).strip()
    kept = {name: value for name, value in os.environ.items() if name.startswith("UV_")}
    return kept | {"UV_CACHE_DIR": cache, "UV_OFFLINE": "1", "UV_PYTHON": sys._base_executable}
