"""An editor that speaks ACP to the real `agent-ls acp`, by the official package."""

import asyncio
import contextlib

from acp import PROTOCOL_VERSION, schema, spawn_agent_process

from tests.support.client import TIMEOUT_SECONDS
from tests.support.project import AGENT_LS


class Editor:
    def __init__(self):
        self.updates, self.questions = [], []
        self.option_id = "allow"
        # The forms that were shown, and the responses to the next ones.
        self.forms, self.responses = [], []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, tool_call, options, **_):
        self.questions.append((tool_call, options))
        outcome = schema.AllowedOutcome(option_id=self.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def create_elicitation(self, message, mode, **_):
        self.forms.append((message, mode))
        return self.responses.pop(0)

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    @property
    def text(self):
        return "".join(update.content.text for update in self.of("agent_message_chunk"))


@contextlib.asynccontextmanager
async def connected(project, capabilities=None, **options):
    editor = Editor()
    async with (
        asyncio.timeout(3 * TIMEOUT_SECONDS),
        spawn_agent_process(editor, *AGENT_LS, "acp", env=project.env, **options) as (agent, _),
    ):
        await agent.initialize(protocol_version=PROTOCOL_VERSION, client_capabilities=capabilities)
        yield editor, agent


def typed(text):
    return [schema.TextContentBlock(text=text)]
