"""A session's masking, what it stores of that, and the built-in command /secrets."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent_ls.agent.ending import TurnStopped
from agent_ls.masking.detection.patterns import PatternTooSlow
from agent_ls.masking.masker import Masker
from agent_ls.masking.scanner import Sources
from agent_ls.masking.secret import Secret, StoredSecret
from agent_ls.models.messages import Message
from agent_ls.session.last_request import LastRequest
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.secret_sources import secret_sources
from agent_ls.settings.sections.secrets import SecretSettings
from agent_ls.store.log import SessionLog
from agent_ls.util.json_strings import with_strings
from agent_ls.util.process import uninterrupted
from agent_ls.util.text import first_few, one_line
from agent_ls.workspace.workspace import Workspace

_MAX_LISTED = 200
_HOW_TO_TURN_ON = 'To turn it on, put "secrets": {"mask": true} in your settings.'


class SessionSecrets:
    """Owns a session's `Masker` and its last request, for the life of the session."""

    def __init__(
        self, workspace: Workspace, settings: SessionSettings, keys: ProviderKeys, log: SessionLog
    ) -> None:
        self._settings, self._keys, self._log = settings, keys, log
        self.last_request = LastRequest(log.folder / "last-request.txt", keys.redact)
        self.masker = Masker(workspace, self._sources, log.add_secrets, self.last_request.keep)
        self._of_this_turn = SecretSettings()

    def load(self, stored: Sequence[StoredSecret]) -> None:
        self.masker.masks.load(stored, self._keys.unredact)
        self.masker.unload()

    def with_keys(self, messages: Sequence[Message]) -> Sequence[Message]:
        """Returns a stored history with the masked keys back, so that it is masked as before."""
        keys = (key for key in self._keys.secrets if self.masker.masks.has_masked(key.value))
        if not (names := [key.kind for key in keys]):
            return messages
        unredact = partial(self._keys.unredact, only=names)
        dumps = (message.model_dump(mode="json") for message in messages)
        return [Message.model_validate(with_strings(each, unredact)) for each in dumps]

    def unload(self) -> None:
        """Lets go of all that holds the history."""
        self.last_request.forget()
        self.masker.unload()

    async def end_turn(self) -> None:
        """Stores the secrets that came after the last request, and that request if masked."""
        if self.masker.masks.arguments:
            with contextlib.suppress(PatternTooSlow):
                await uninterrupted(self.masker.mask_arguments())
        self._of_this_turn = SecretSettings()
        with contextlib.suppress(TurnStopped):  # The next request tries again, and says why.
            self.masker.masks.store(self._log.add_secrets)
        if self.masker.masks.is_active:
            await uninterrupted(asyncio.to_thread(self.last_request.save))

    async def report(self, *, is_on: bool) -> str:
        """Returns the answer to /secrets."""
        lines = ["Masking is on." if is_on else f"Masking is off. {_HOW_TO_TURN_ON}"]
        if masked := self.masker.masks.masked.copy():
            rows = (_row(secret, placeholders) for secret, placeholders in masked.items())
            lines += ["The model gets these placeholders:", first_few(rows, "\n", _MAX_LISTED)]
        else:
            lines.append("Nothing has been masked in this chat.")
        if await asyncio.to_thread(self.last_request.save):
            lines.append(f"The last request to the model is in {self.last_request.path}")
        return "\n".join(lines)

    def _sources(self) -> Sources | None:
        # Nothing is dropped before the turn ends, so the agent's own commands cannot lift it.
        settings = self._settings.in_force
        merged = self._of_this_turn.adding(settings.secrets)
        self._of_this_turn = replace(merged, ignore=settings.secrets.ignore)
        if self._of_this_turn != settings.secrets:
            settings = replace(settings, secrets=self._of_this_turn)
        return secret_sources(settings, self._keys)


def _row(secret: Secret, placeholders: Sequence[str]) -> str:
    """Shows enough of a value for its owner to recognise it."""
    start = secret.value[: min(6, len(secret.value) // 4)]
    return f"- {first_few(placeholders, limit=2)}: {one_line(f'{start}…')} {secret.source}"
