"""Answers one query about the working folder. Its argument and its output are JSON."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_ls.util.rust_regex import printable
from agent_ls.workspace.search import lines
from agent_ls.workspace.search.globs import name_filter
from agent_ls.workspace.search.pattern import Pattern
from agent_ls.workspace.search.query import Line, Query, Record
from agent_ls.workspace.search.sieve import sifted
from agent_ls.workspace.search.walk import Walk


def answer(query: Query) -> Iterator[Record]:
    """Yields the query's records, up to its limit."""
    records: Iterable[Record]
    if query.file:
        records = [Record("file", query.file)]
    else:
        records = Walk(
            Path.cwd(), query.global_ignore_file, no_ignore=query.no_ignore, root=query.root
        )
    if query.glob:
        records = _included(records, query.glob, query.prefix)
    else:
        records = (record for record in records if record.kind != "folder")
    if query.pattern is not None:
        pattern = Pattern(query.pattern, ignore_case=query.ignore_case)
        if pattern.problem:
            yield Record("literal", detail=pattern.problem)
        if not query.file:
            records = sifted(records, pattern)
        records = _searched(records, pattern, query)
    results = 0
    for record in records:
        yield record
        if record.kind == "file":
            results += sum(line[1] for line in record.detail) if query.wants == "lines" else 1
            if query.limit and results >= query.limit:
                yield Record("limit")
                return


def _included(records: Iterable[Record], glob: str, prefix: str) -> Iterator[Record]:
    """Yields what the glob matches, and every folder that is left out."""
    matches, excludes = name_filter(glob)
    has_files = False
    for record in records:
        name = printable(record.name).removesuffix("/")
        names = [name, prefix + name] if prefix else [name]
        is_match = (not matches or any(map(matches, names))) and not (
            excludes and any(map(excludes, names))
        )
        if record.kind == "folder":
            if is_match and matches:
                yield record
        elif is_match or record.name.endswith("/"):
            has_files = has_files or record.kind == "file"
            yield record
    if not has_files:
        yield Record("no_files")


def _searched(records: Iterable[Record], pattern: Pattern, query: Query) -> Iterator[Record]:
    """Yields the files that match with what was found in them, and all that was passed over."""
    for record in records:
        if record.kind != "file":
            yield record
            continue
        texts = lines.pieces(record.name, allows_binary=bool(query.file))
        try:
            if found := _search(texts, pattern, query):
                yield Record("file", record.name, found)
        except OSError:
            yield Record("unreadable", record.name)
        except lines.Unsearchable as error:
            yield Record(error.reason, record.name)


def _search(texts: Iterable[str], pattern: Pattern, query: Query) -> list[Line] | int:
    if query.wants == "names":
        return lines.has_match(texts, pattern)
    if query.wants == "counts":
        return lines.count_matches(texts, pattern)
    found, matches = [], 0
    for line in lines.matching_lines(texts, pattern, query.before, query.after):
        found.append(line)
        matches += line[1]
        if matches == query.lines_per_file:
            break
    return found


def main() -> None:
    query = Query(**json.loads(sys.argv[1]))
    try:
        for record in answer(query):
            sys.stdout.write(json.dumps(record) + "\n")
            # What was found must not be lost if the time runs out.
            if record.detail:
                sys.stdout.flush()
    except (OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
