"""A model's SDK loads in the background, and only once."""

import gc
import weakref

from agent_ls.models import http
from agent_ls.models.catalog import Catalog
from tests.support.project import eventually
from tests.support.replies import say


def test_hooks_run_and_a_turn_can_be_stopped_while_the_sdk_loads(project):
    project.forks, project.env["TEST_SLOW_IMPORT"] = False, "google.genai.types"
    project.add_hook("UserPromptSubmit", "true")
    try:
        turn_id = project.begin()
        project.client.wait_for_event(type="hookRun")
        project.cancel()
        assert (project.finish(turn_id).reason, project.model.requests) == ("cancelled", [])
    finally:
        project.write(project.user_home / "import.go", "")

    assert project.turn(say("Loaded.")).text == "Loaded."


async def test_a_model_that_was_dropped_is_freed(project):
    catalog, dropped = Catalog(project.root, project.env, {}), []
    for number in range(3):
        model = catalog.open(f"gemini/gemini-{number}")
        await model.warm_up()
        dropped.append(weakref.ref(model))
    await http.client().aclose()  # It holds connections of this test's loop.
    http.client.cache_clear()

    def is_freed():
        gc.collect()
        return dropped[1]() is None

    # The first model exists when the SDK is imported, which exempts it from collection.
    eventually(is_freed)
