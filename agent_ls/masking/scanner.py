"""Finds a chat's secrets before each request, in all the places that the settings name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.masking.detection.files import SecretFiles
from agent_ls.masking.detection.patterns import find_patterns
from agent_ls.masking.detection.shapes import find_shapes
from agent_ls.masking.detection.variables import find_in_variables
from agent_ls.masking.masks import Masks
from agent_ls.masking.secret import Secret
from agent_ls.workspace.workspace import Workspace

# A text, and whether a model wrote it.
TextToScan = tuple[str, bool]


@dataclass(frozen=True)
class Sources:
    """Where secrets are found, while masking is on."""

    files: Sequence[str]
    # Names, each with its regular expression.
    patterns: Sequence[tuple[str, str]]
    # Values that are no secrets, wherever they are found.
    ignored: Sequence[str]
    # Sets of variables, each with the phrase that says where it is from.
    variables: Sequence[tuple[str, Mapping[str, str]]]
    keys: Sequence[Secret]


class Scanner:
    """Tells one session's `Masks` of new secrets. It looks at each text and variable only once."""

    def __init__(self, masks: Masks, workspace: Workspace) -> None:
        self._masks, self._workspace = masks, workspace
        self._files = SecretFiles()
        self._sources: Sources | None = None
        self._scanned: set[int] = set()

    def scan(
        self, sources: Sources, texts: Iterable[TextToScan], opened: Iterable[Path]
    ) -> list[str]:
        """Has the masks learn the new secrets, and returns warnings for the user.

        It blocks, so call it in a thread. Raises PatternTooSlow.
        """
        # A password for local use is often the project's name, which is all over its code.
        ignored = {*sources.ignored, *(folder.name for folder in self._workspace.folders)}

        def learn(found: Iterable[Secret]) -> None:
            self._masks.learn(secret for secret in found if secret.value not in ignored)

        if self._sources and sources.ignored != self._sources.ignored:
            self._files.forget_contents()
        # Names come before shapes, since the first to find a value gives it its kind.
        in_files, warnings = self._files.scan(self._workspace, sources.files, opened)
        self._masks.secret_files = self._files.real_paths
        learn(in_files)
        if sources != self._sources:
            learn(_named(sources))
            self._sources, self._scanned = sources, set()
        for text, is_from_model in texts:
            if hash(text) not in self._scanned:
                found = [*find_patterns(text, sources.patterns), *find_shapes(text)]
                learn(new := [each for each in found if not self._masks.knows(each.value)])
                self._masks.made_up.update(each.value for each in new if is_from_model)
                self._scanned.add(hash(text))
        return warnings


def _named(sources: Sources) -> Iterator[Secret]:
    yield from sources.keys
    for source, variables in sources.variables:
        yield from find_in_variables(variables, source)
