"""Reads instruction files, and the files that they import."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.instructions import imports
from agent_ls.instructions.access import FileAccess
from agent_ls.instructions.conditions import condition_of, split_fields
from agent_ls.instructions.findings import Findings
from agent_ls.instructions.globs import parse_globs
from agent_ls.instructions.instruction import Instruction, Source
from agent_ls.instructions.locations import is_rules
from agent_ls.instructions.markdown import parse_markdown
from agent_ls.instructions.rule_folders import rules_in
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.sections.instructions import FileChoice, InstructionOptions
from agent_ls.util import files
from agent_ls.util.encoding import decode_text
from agent_ls.util.system import file_key

MAX_BYTES = 200_000
# Gemini CLI's limit. Claude Code stops after four.
MAX_HOPS = 5
# These three are for all the files of one load.
MAX_FILES = 1000
MAX_MENTIONS = 5000
MAX_GLOBS = 10_000


@dataclass
class Reader:
    """Reads the files of one load: those at the start, or those for one tool's result.

    It blocks on the disk. What it cannot read goes to `findings`, and it never raises.
    """

    access: FileAccess
    options: InstructionOptions
    findings: Findings = field(default_factory=Findings)
    _count: int = 0
    _mentions_left: int = MAX_MENTIONS
    _globs_left: int = MAX_GLOBS
    # The real paths of the files whose imports have been followed.
    _followed: set[str] = field(default_factory=set)
    # The real paths of the user's files. A project can be the home folder, or link to one of them.
    _of_user: set[str] = field(default_factory=set)

    def read(self, sources: Iterable[Source]) -> Iterator[Instruction]:
        """Yields what the sources say, without their imports."""
        for source in sources:
            found = rules_in(source, self.access, self.findings) if is_rules(source) else [source]
            for each in found:
                if not needs_trust(each.scope):
                    self._of_user.add(file_key(each.path))
                elif self._of_user and file_key(each.path) in self._of_user:
                    continue
                if instruction := self._read(each.path, each):
                    yield instruction

    def with_imports(self, instruction: Instruction, hops: int = 0) -> Iterator[Instruction]:
        """Yields the instruction and then all that it imports, unless they were yielded before.

        A file that holds nothing but imports is left out, since they speak for it.
        """
        if file_key(instruction.path) in self._followed:
            return
        self._followed.add(file_key(instruction.path))
        targets, is_only_imports = self._imports_of(instruction)
        if instruction.body and not is_only_imports:
            yield instruction
        for path in targets:
            if file_key(path) in self._followed:
                continue
            if hops == MAX_HOPS:
                reason = f"Imports may be at most {MAX_HOPS} deep"
                self.findings.withheld(path, reason, instruction.path)
            elif imported := self._read(path, instruction.source, instruction.path):
                yield from self.with_imports(imported, hops + 1)

    def _imports_of(self, instruction: Instruction) -> tuple[list[Path], bool]:
        """Returns the files that it imports, and whether it says nothing else."""
        path = instruction.path
        # In source code, an `@` starts a decorator or a package's name.
        is_prose = not instruction.imported_by or _is_prose(path)
        if instruction.source.kind == "copilot-rule" or not is_prose:
            return [], False
        markdown = parse_markdown(instruction.body)
        tried = markdown.mentions[: max(self._mentions_left, 0)]
        if 0 <= self._mentions_left < len(markdown.mentions):
            self.findings.warnings.append(
                f"Imports in {path} and in later files may be missing, since at most "
                f"{MAX_MENTIONS:,} words with @ are tried. Put the others in backticks."
            )
        self._mentions_left -= len(markdown.mentions)
        named = {mention: imports.file_named(mention, instruction) for mention in tried}
        for mention, target in named.items():
            if not target and imports.is_surely_a_file(mention):
                self._note_missing(imports.bare_name(mention), instruction)
        targets = list(dict.fromkeys(filter(None, named.values())))
        is_each_a_file = all(map(named.get, markdown.mentions))
        return targets, markdown.has_only_mentions and is_each_a_file

    def _note_missing(self, name: str, importer: Instruction) -> None:
        if os.path.isfile(meant := importer.source.base / name):
            advice = f"The import @{name} in {importer.path} must start at that file's own folder."
            self.findings.left_out(meant, advice)
        else:
            missing = Unapplied(importer.path, f"the import @{name}", "There is no such file.")
            self.findings.unapplied.append(missing)

    def _read(self, path: Path, source: Source, importer: Path | None = None) -> Instruction | None:
        if not self._may_count(path, source) or self._is_excluded(path, source):
            return None
        if reason := self.access.objection(path, source):
            self.findings.withheld(path, reason, importer)
            return None
        try:
            decoded = decode_text(files.read_bytes(path, MAX_BYTES))
            if importer and "\0" in decoded.text:
                self.findings.left_out(path, f"{importer} imports it, but it is not text.")
                return None
            instruction = _parse(decoded.text, path, source, importer)
            self._count_globs(instruction)
        except OSError as error:
            is_broken = isinstance(error, FileNotFoundError) and os.path.islink(path)
            reason = "It is a link to a file that does not exist" if is_broken else error.strerror
            self.findings.withheld(path, reason or "It cannot be read", importer)
            return None
        except ValueError as error:
            self.findings.withheld(path, f"Shorten its globs, since {error}")
            return None
        if decoded.invalid:
            self.findings.warnings.append(decoded.invalid.warning(path))
        return instruction

    def _may_count(self, path: Path, source: Source) -> bool:
        """Counts a file, and returns whether it is within the limit."""
        if source.is_main and path == source.path:
            return True
        self._count += 1
        if self._count == MAX_FILES + 1:
            reason = f"So were any later ones, since at most {MAX_FILES:,} files are read at once"
            self.findings.withheld(path, reason)
        return self._count <= MAX_FILES

    def _count_globs(self, rule: Instruction) -> None:
        """Raises ValueError if there would be too many to try on each file that is read."""
        count = len(rule.condition.globs.patterns) if rule.condition and rule.condition.globs else 0
        if count > self._globs_left:
            raise ValueError(f"all the rules together may have at most {MAX_GLOBS:,} patterns")
        self._globs_left -= count

    def _is_excluded(self, path: Path, source: Source) -> bool:
        if source.scope == "system" or not self._is_listed(path, self.options.project):
            return False
        if needs_trust(source.scope) or self._is_listed(path, self.options.user):
            self.findings.left_out(path, "The setting claudeMdExcludes leaves it out.")
            return True
        advice = "A project cannot exclude your own instructions. Move that to your own settings."
        self.findings.unapplied.append(Unapplied(path, "its entry in claudeMdExcludes", advice))
        return False

    def _is_listed(self, path: Path, choice: FileChoice) -> bool:
        return any(self._matches(path, excludes) for excludes in choice.excludes)

    def _matches(self, path: Path, excludes: tuple[str, ...]) -> bool:
        try:
            globs = parse_globs(excludes, is_anchored=True)
        except ValueError as error:
            self.findings.warnings.append(
                f"A list in claudeMdExcludes is not in force. Shorten its globs, since {error}."
            )
            return False
        return globs.match(path) or globs.match(Path(os.path.realpath(path)))


def _parse(file_text: str, path: Path, source: Source, importer: Path | None) -> Instruction:
    """Returns the instruction in a file's text. Raises ValueError if its globs are past a limit."""
    text = file_text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if importer and not _is_prose(path):
        return Instruction(path, source, text, hash(text), file_text, imported_by=importer)
    fields, rest = split_fields(text)
    body = rest if importer or is_rules(source) else text
    if source.kind in ("claude", "claude-rule"):
        body = parse_markdown(body).without_comments
    # Generated copies differ in their front matter, their banner comment and their spacing.
    words = (parse_markdown(rest).without_comments or body).split()
    condition = None if importer else condition_of(fields, source.kind)
    return Instruction(path, source, body, hash(tuple(words)), file_text, condition, importer)


def _is_prose(path: Path) -> bool:
    return path.suffix.lower() in ("", ".md", ".mdc", ".mdx", ".markdown", ".txt")
