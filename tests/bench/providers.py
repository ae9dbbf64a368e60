"""The cold start and the memory of `agent-ls run`, for each API."""

import contextlib
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench.agents import COMMAND, lasting, watch
from tests.bench.compare import long_outputs
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_gemini import FakeGemini
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.fake_responses import FakeResponses
from tests.support.fake_vertex import FakeVertex
from tests.support.project import Project
from tests.support.replies import say, shell

_PROVIDERS = {
    "Gemini": FakeGemini,
    "Vertex AI": FakeVertex,
    "Anthropic": FakeAnthropic,
    "OpenAI": FakeResponses,
    "An OpenAI-compatible server": FakeOpenAI,
    "Ollama": FakeOllama,
}


def for_each_provider(rounds):
    yield ["", "Cold start, ms", "With a start hook of 300 ms", "Peak memory over 200 steps, MiB"]
    for name, fake in _PROVIDERS.items():
        starts = [[_play(fake, hook)[0] for hook in (None, "sleep 0.3")] for _ in range(rounds * 3)]
        plain, hooked = map(median, zip(*starts, strict=True))
        _, memory = _play(fake, commands=long_outputs(200))
        yield [name, f"{plain:.0f}", f"{hooked:.0f}", f"{memory:.1f}"]


def _play(fake, hook=None, commands=()):
    """Returns the milliseconds to the first request, and the peak memory in MiB."""
    replies, arrivals = [*map(shell, commands), say("Done.")], []

    def reply(_):
        arrivals.append(time.monotonic())
        return replies[len(arrivals) - 1]

    with tempfile.TemporaryDirectory() as scratch, fake() as model:
        # Wide enough that the chat is never compacted.
        model.window = 1_000_000
        model.script(*[reply] * len(replies))
        with contextlib.closing(Project(Path(scratch).resolve(), model)) as project:
            project.env |= model.env
            project.configure(model=model.name, mode="auto", limits={"steps": 1000})
            if hook:
                project.add_hook("SessionStart", hook)
            spawned, samples = watch(project, [*COMMAND, "run", "Go ahead."])
    return (arrivals[0] - spawned) * 1000, lasting(samples) / 2**20
