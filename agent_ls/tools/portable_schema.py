"""Simplifies others' JSON Schemas to what every provider accepts."""

import re
from typing import Any

from agent_ls.util.json_values import items
from agent_ls.util.jsonc import Json

_MAX_DEPTH = 10
# References that share a target can stand for a tree of any size.
_MAX_NODES = 2000
_COPIED_KEYWORDS = {
    "description": str,
    "enum": list,
    "minimum": int | float,
    "maximum": int | float,
    "minItems": int,
    "maxItems": int,
}
_TYPES = {
    **{
        name: name for name in ("string", "number", "integer", "boolean", "array", "object", "null")
    },
    "str": "string",
    "float": "number",
    "int": "integer",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


def portable(schema: Json) -> Json:
    """Returns a simplified schema that every provider accepts.

    It may allow more than the original does, so arguments are still checked against the original.
    """
    root = _Simplifier(schema).simplify(schema, ())
    # No provider takes a choice at the top.
    choices = [choice.get("properties", {}) for choice in root.get("anyOf", ())]
    properties = {
        k: v for fields in (*choices, root.get("properties", {})) for k, v in fields.items()
    }
    required = {"required": list(map(portable_key, root["required"]))} if "required" in root else {}
    return {
        "type": "object",
        "properties": {portable_key(k): v for k, v in properties.items()},
        **required,
    }


def portable_key(name: str) -> str:
    """Returns an argument's name in a form that Anthropic accepts: `$filter` becomes `_filter`."""
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:64] or "_"


class _Simplifier:
    """Inlines one schema's references and drops the keywords that some provider rejects."""

    def __init__(self, root: Json) -> None:
        self._root, self._nodes = root, 0

    def simplify(self, raw: Any, ancestors: tuple[Any, ...]) -> Json:
        """Simplifies a subschema, merged with its `$ref` and `allOf`. A cycle is cut short."""
        self._nodes += 1
        if not isinstance(raw, dict) or len(ancestors) > _MAX_DEPTH or self._nodes > _MAX_NODES:
            return {}
        if any(raw is outer for outer in ancestors):
            return {"type": "object"}
        ancestors = (*ancestors, raw)
        simple: Json = {}
        for base in (self._resolve_ref(raw.get("$ref")), *items(raw.get("allOf"))):
            simple = _merged(simple, self.simplify(base, ancestors))
        return _merged(simple, self._own_keywords(raw, ancestors))

    def _own_keywords(self, raw: Json, ancestors: tuple[Any, ...]) -> Json:
        """Simplifies the keywords that the subschema has itself."""
        simple = {
            key: raw[key]
            for key, kind in _COPIED_KEYWORDS.items()
            if isinstance(raw.get(key), kind)
        }
        named = (
            _TYPES.get(str(name).lower()) for name in (raw.get("type"), *items(raw.get("type")))
        )
        if kinds := list(dict.fromkeys(filter(None, named))):
            simple["type"] = kinds if len(kinds) > 1 else kinds[0]
        if "const" in raw:
            simple["enum"] = [raw["const"]]
        if "default" in raw:
            simple["description"] = (
                f"{simple.get('description', '')} Default: {raw['default']}".strip()
            )
        if choices := [*items(raw.get("anyOf")), *items(raw.get("oneOf"))]:
            simple["anyOf"] = [self.simplify(choice, ancestors) for choice in choices]
        if isinstance(fields := raw.get("properties"), dict):
            simple["properties"] = {
                name: self.simplify(inner, ancestors) for name, inner in fields.items()
            }
            if required := [name for name in fields if name in items(raw.get("required"))]:
                simple["required"] = required
        if isinstance(raw.get("additionalProperties"), dict):
            simple["additionalProperties"] = self.simplify(raw["additionalProperties"], ancestors)
        if "array" in kinds:
            simple["items"] = self.simplify(raw.get("items"), ancestors)
        return simple

    def _resolve_ref(self, reference: Any) -> Any:
        """Returns what a local `$ref` points to, or None."""
        if not (isinstance(reference, str) and reference.startswith("#")):
            return None
        target: Any = self._root
        for step in reference.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            target = target.get(step) if isinstance(target, dict) else None
        return target


def _merged(first: Json, second: Json) -> Json:
    merged = first | second
    if "properties" in first and "properties" in second:
        merged["properties"] = first["properties"] | second["properties"]
    if "required" in first and "required" in second:
        merged["required"] = list(dict.fromkeys([*first["required"], *second["required"]]))
    return merged
