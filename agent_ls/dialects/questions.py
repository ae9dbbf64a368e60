"""Converts `ask_user` to and from the list of questions that the other agents' tools take."""

import json
from typing import Any

from agent_ls.tools.builtin.ask_user import answer_in
from agent_ls.util.jsonc import Json

_CODEX_ID = "question"


def claude_input(args: Json) -> Json:
    return _as_questions(args, multiSelect=False)


def gemini_input(args: Json) -> Json:
    return _as_questions(args, type="choice" if args.get("options") else "text")


def codex_input(args: Json) -> Json:
    return _as_questions(args, id=_CODEX_ID)


def claude_response(args: Json, result: str) -> Json:
    answer = answer_in(result)
    return claude_input(args) | {"answers": {args["question"]: answer} if answer else {}}


def gemini_content(result: str) -> str:
    answer = answer_in(result)
    return _as_text({"answers": {"0": answer}}) if answer else result


def codex_response(result: str) -> str:
    answer = answer_in(result)
    return _as_text({"answers": {_CODEX_ID: {"answers": [answer]}} if answer else {}})


def our_args(their_args: Json) -> Json:
    """Converts a hook's rewrite back. Its `answers` are dropped, since only the user answers.

    Anything but one question passes through, for the tool to refuse.
    """
    match their_args.get("questions"):
        case [dict(only)]:
            options = only.get("options")
            options = list(map(_option_text, options)) if isinstance(options, list) else options
            return {"question": only.get("question"), "options": options}
    return their_args


def _as_questions(args: Json, **fields: object) -> Json:
    options = [{"label": text, "description": ""} for text in args.get("options") or ()]
    question = {"question": args["question"], "header": "Question", "options": options}
    return {"questions": [question | fields]}


def _option_text(option: Any) -> Any:
    match option:
        case {"label": str(label), "description": str(description)} if description:
            return f"{label}: {description}"
        case {"label": label}:
            return label
    return option


def _as_text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
