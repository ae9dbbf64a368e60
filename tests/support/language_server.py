"""Answers `agent/_language` as an editor would, for a language in which every word is one symbol.

Real language servers are tested in tests/editors.
"""

import re

from tests.support.client import SPEAKS_OURS

CAPABILITIES = {
    "experimental": {"agentLs": SPEAKS_OURS["experimental"]["agentLs"] | {"_language": {}}}
}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def edit(line, start, end, new_text):
    span = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
    return {"range": span, "newText": new_text}


class WordServer:
    """`def NAME` declares a word, in the `.code` files of the project and beside it."""

    def __init__(self, project):
        self.scratch, self.requests = project.scratch, []
        # By URI: the texts that it has in place of the files'.
        self.texts = {}
        project.start_server(CAPABILITIES).handlers["agent/_language"] = self.answer

    def answer(self, params):
        self.requests.append(params)
        name = params.get("text")
        if "before" in params:
            line = self.files()[params["uri"]][params["line"]]
            name = re.match(r"\w+", line.removeprefix(params["before"]))[0]
        pattern = rf"\b{name}\b" if name else r"\w+"
        found, declared = self.find(pattern), self.find(f"(?<=def ){pattern}")
        match params["action"]:
            case "definition":
                return {"locations": declared}
            case "references":
                return {"locations": found}
            case "hover":
                return {"text": self.files()[declared[0]["uri"]][declared[0]["line"]]}
            case "outline":
                return {"symbols": [each for each in declared if each["uri"] == params["uri"]]}
            case "symbols":
                return {"symbols": declared}
        return {"files": [self.edits_at(each, params["text"]) for each in found]}

    def edits_at(self, found, new_name):
        start = found["character"]
        change = edit(found["line"], start, start + units(found["name"]), new_name)
        return {"uri": found["uri"], "edits": [change]}

    def files(self):
        on_disk = {
            p.as_uri(): p.read_text("utf-8-sig") for p in sorted(self.scratch.rglob("*.code"))
        }
        return {uri: text.splitlines() for uri, text in (on_disk | self.texts).items()}

    def find(self, pattern):
        return [
            {"uri": uri, "line": number, "character": units(line[: match.start()])}
            | {"name": match[0], "kind": 12, "parents": []}
            for uri, lines in self.files().items()
            for number, line in enumerate(lines)
            for match in re.finditer(pattern, line)
        ]
