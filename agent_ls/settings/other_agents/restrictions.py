"""Reads the restrictions that other agents keep outside their lists of rules.

They only take rights away, so they need no trust. Trouble in one of these files stops nothing, and
is listed as a protection that is not in force.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.dialects.claude_code import rules as claude_code
from agent_ls.dialects.codex import rules as codex
from agent_ls.dialects.files import Importer, SourceFile
from agent_ls.dialects.gemini_cli import rules as gemini_cli
from agent_ls.dialects.restrictions import Restrictions
from agent_ls.rules.ignore_rule import ignore_rules
from agent_ls.settings.findings import Finding
from agent_ls.settings.layer import Layer
from agent_ls.settings.parsing import read_object
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.watch import Watch
from agent_ls.util.json_values import section, strings
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve
from agent_ls.util.system import is_within

# Of the agents that have no importer. Files that only limit an index are not among them.
# Claude Code does not read `.claudeignore`, but people who write one believe that it does.
IGNORE_FILES = (
    *(".aiderignore", ".aiexclude", ".aiignore", ".claudeignore", ".clineignore", ".codeiumignore"),
    *(".cursorignore", ".kilocodeignore", ".qwenignore", ".rooignore", ".windsurfignore"),
)
_MAX_IGNORE_LINES = 5000


def read_restrictions(layers: Sequence[Layer], root: Path, watch: Watch) -> list[Layer]:
    """Completes other agents' layers, and returns those of the files that hold only restrictions.

    Call it once for each layer. It looks beside the layers' files, so it follows `hookSources`.
    """

    def of(agent: str) -> list[Layer]:
        return [layer for layer in layers if layer.importer and layer.importer.id == agent]

    for layer in of("claude-code"):
        if not layer.file.plugin:
            _complete_claude_code(layer)
    added = [*_of_codex(of("codex"), watch), *_of_gemini_cli(of("gemini-cli"), root, watch)]
    if any(layer.importer and _is_chosen(layer) for layer in layers):
        added += _ignore_files([root / name for name in IGNORE_FILES], None, root, watch)
    return added


def _complete_claude_code(layer: Layer) -> None:
    layer.allow = claude_code.with_negations(layer.allow)
    layer.ask = claude_code.as_restrictions(layer.ask, layer.file)
    layer.deny = claude_code.as_restrictions(layer.deny, layer.file)
    _add(layer, claude_code.restrictions_in(layer.content, layer.file))
    # An invalid rule is now listed as not in force, so its finding only marks the place.
    layer.findings = [
        replace(each, severity="hint") if _is_of_an_invalid_rule(each) else each
        for each in layer.findings
    ]


def _is_of_an_invalid_rule(finding: Finding) -> bool:
    is_of_a_rule = finding.key_path[:1] == ("permissions",) and not finding.stops
    return is_of_a_rule and " is not valid: " in finding.message


def _of_codex(layers: Sequence[Layer], watch: Watch) -> Iterator[Layer]:
    for layer in layers:
        _add(layer, codex.restrictions_in_config(layer.content, layer.file.path))
        if layer.file.path.name != "config.toml":
            continue
        for path in _files_in(layer.file.path.parent / "rules", ".rules", watch):
            added = _beside(layer, path)
            try:
                _add(added, codex.restrictions_in_rules(_text_of(path, watch), path))
            except ValueError as error:
                _add_unreadable(added, str(error))
            yield added


def _of_gemini_cli(layers: Sequence[Layer], root: Path, watch: Watch) -> Iterator[Layer]:
    settings = [layer for layer in layers if not _is_of_plugin(layer)]
    extensions = {
        Path(folder): Layer(replace(layer.file, plugin=Path(folder).name), layer.importer)
        for layer in layers
        if (folder := layer.file.variables.get("extensionPath"))
    }
    # Of a file's layers, the first has its content.
    known, manifests = {layer.file.path: layer for layer in reversed(layers)}, []
    for folder, layer in extensions.items():
        path = folder / "gemini-extension.json"
        manifests.append(known.get(path) or _parsed(_beside(layer, path), watch))
    for layer in (*settings, *manifests):
        _add(layer, gemini_cli.restrictions_in_settings(layer.content, layer.file.path))
    yield from (layer for layer in manifests if layer.file.path not in known)

    places = [
        *((place, layer) for layer in settings for place in _policy_places(layer, root)),
        *((folder / "policies", layer) for folder, layer in extensions.items()),
    ]
    # Where several layers name one file, the last has it.
    places.sort(key=lambda each: _authority(each[1]))
    files = {path: layer for place, layer in places for path in _files_in(place, ".toml", watch)}
    policies = [_policy(_beside(layer, path), root, watch) for path, layer in files.items()]
    translated = gemini_cli.restrictions_in_policies(_contents(policies), _contents(settings))
    for layer, found in zip(policies, translated, strict=True):
        _add(layer, found)
    yield from policies
    yield from _gemini_ignore_files(settings, root, watch)


def _authority(layer: Layer) -> tuple[int, bool]:
    return ("project", "local", "user", "system").index(layer.file.scope), not layer.file.plugin


def _policy(layer: Layer, root: Path, watch: Watch) -> Layer:
    """Reads a policy file, unless a project leads to one outside, whose text may be private."""
    is_projects = needs_trust(layer.file.scope) and not layer.file.plugin
    if is_projects and not is_within(Path(os.path.realpath(layer.file.path)), root):
        _skip_all(layer, "It is outside the project. Add it to policyPaths in your own settings.")
        return layer
    return _parsed(layer, watch)


def _policy_places(layer: Layer, root: Path) -> list[Path]:
    """Returns the folder of policies beside a settings file, and the places that the file names."""
    keys = ("policyPaths", "adminPolicyPaths")
    named = (name for key in keys for name in strings(layer.content.get(key)))
    return [layer.file.path.parent / "policies", *_paths(root, named)]


def _gemini_ignore_files(settings: Sequence[Layer], root: Path, watch: Watch) -> Iterator[Layer]:
    if not any(map(_is_chosen, settings)):
        return
    filters = [section(layer.content, "context", "fileFiltering") for layer in settings]
    names = [name for each in filters for name in strings(each.get("customIgnoreFilePaths"))]
    switches = [each["respectGeminiIgnore"] for each in filters if "respectGeminiIgnore" in each]
    if switches[-1:] != [False]:
        names.append(".geminiignore")
    yield from _ignore_files(_paths(root, names), settings[0].importer, root, watch)


def _ignore_files(
    paths: Iterable[Path], importer: Importer | None, root: Path, watch: Watch
) -> Iterator[Layer]:
    """Yields a layer for each of these ignore files that exists."""
    for path in dict.fromkeys(paths):
        watch.note(path)
        if not os.path.isfile(path):
            continue
        layer = Layer(SourceFile("project", path), importer)
        try:
            text = _text_of(path, watch)
            if text.count("\n") > _MAX_IGNORE_LINES:
                raise ValueError(f"it has over {_MAX_IGNORE_LINES:,} lines")
            layer.deny = ignore_rules(path, text, root)
        except ValueError as error:
            _add_unreadable(layer, str(error))
        yield layer


def _is_chosen(layer: Layer) -> bool:
    """Returns whether the layer is one that only `hookSources` lets in."""
    return layer.file.scope != "system" and not _is_of_plugin(layer)


def _is_of_plugin(layer: Layer) -> bool:
    # An extension's manifest names no plugin, so that its servers keep their names.
    return bool(layer.file.plugin) or "extensionPath" in layer.file.variables


def _paths(root: Path, names: Iterable[str]) -> list[Path]:
    return [resolve(root, name) for name in names]


def _files_in(place: Path, suffix: str, watch: Watch) -> list[Path]:
    """Returns a folder's files with this suffix, or the place itself if it is such a file."""
    paths = watch.list_folder(place) or [place]
    return [path for path in paths if path.suffix == suffix and os.path.isfile(path)]


def _beside(layer: Layer, path: Path) -> Layer:
    """Returns an empty layer for another file of the same agent, scope and plugin."""
    return Layer(replace(layer.file, path=path), layer.importer)


def _parsed(layer: Layer, watch: Watch) -> Layer:
    """Fills in the content of the layer's JSON or TOML file, and returns the layer."""
    findings: list[Finding] = []
    layer.content = read_object(layer.file.path, watch, findings)
    for finding in findings:
        if finding.stops:
            _skip_all(layer, finding.message)
    return layer


def _contents(layers: Iterable[Layer]) -> list[tuple[SourceFile, Json]]:
    return [(layer.file, layer.content) for layer in layers]


def _text_of(path: Path, watch: Watch) -> str:
    """Returns a file's text. Raises ValueError with the cause."""
    try:
        return (watch.read_text(path) or "").removeprefix("\ufeff")
    except OSError as error:
        raise ValueError(error.strerror) from None


def _add(layer: Layer, found: Restrictions) -> None:
    layer.deny = [*layer.deny, *found.deny]
    layer.ask = [*layer.ask, *found.ask]
    layer.unapplied += found.unapplied


def _add_unreadable(layer: Layer, cause: str) -> None:
    _skip_all(layer, f"The file cannot be read: {cause}.")


def _skip_all(layer: Layer, advice: str) -> None:
    found = Restrictions(layer.file.path)
    found.skip("all of its restrictions", advice)
    _add(layer, found)
