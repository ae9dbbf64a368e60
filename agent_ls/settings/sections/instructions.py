"""Merges what other agents' settings say about which instruction files to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.util.json_values import section, strings


@dataclass(frozen=True)
class FileChoice:
    """Which instruction files are read, beside or in place of the usual ones."""

    # Claude Code's `claudeMdExcludes`: globs for absolute paths. Each file's list stands alone, so
    # that a `!` or a fault in one cannot undo another.
    excludes: tuple[tuple[str, ...], ...] = ()
    # Gemini CLI's `context.fileName`, which are read as well as GEMINI.md.
    gemini_names: tuple[str, ...] = ()
    # Codex's `project_doc_fallback_filenames`, for a folder that has no AGENTS.md.
    codex_fallbacks: tuple[str, ...] = ()


@dataclass(frozen=True)
class InstructionOptions:
    """The choice among the user's files, and among the project's.

    Trust does not cover these keys, so a project's settings choose only among its own files.
    """

    user: FileChoice = FileChoice()
    project: FileChoice = FileChoice()


def merge_instruction_options(layers: Sequence[Layer]) -> InstructionOptions:
    """Returns the options of all the layers, trusted or not."""
    of_user = [layer for layer in layers if not needs_trust(layer.file.scope)]
    return InstructionOptions(user=_merge(of_user), project=_merge(layers))


def _merge(layers: Sequence[Layer]) -> FileChoice:
    """Keeps all the exclusions. Of the lists of names, the last one wins."""

    def lists(importer: str, *keys: str) -> list[tuple[str, ...]]:
        values = (
            section(layer.content, *keys[:-1]).get(keys[-1])
            for layer in layers
            if layer.importer and layer.importer.id == importer and not layer.file.plugin
        )
        return [(), *(strings([value]) or strings(value) for value in values if value is not None)]

    return FileChoice(
        excludes=tuple(filter(None, lists("claude-code", "claudeMdExcludes"))),
        gemini_names=lists("gemini-cli", "context", "fileName")[-1],
        codex_fallbacks=lists("codex", "project_doc_fallback_filenames")[-1],
    )
