"""JSON Schemas that others wrote: checking a value, and a form that every provider takes."""

import re
from typing import Any

from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

_MAX_DEPTH = 10
# References that share a target can stand for a tree of any size.
_MAX_NODES = 2000
_PLAIN = {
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


class BadSchema(Exception):
    pass


def mismatches(value: Any, schema: Json) -> str:
    """Empty if the value fits. Raises BadSchema."""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        # An empty registry, so that a $ref is never fetched from the network.
        kind = validators.validator_for(schema, Draft202012Validator)
        errors = list(kind(schema, registry=Registry()).iter_errors(value))[:5]
    except Unresolvable as error:
        raise BadSchema(f"the schema's $ref {error.ref} leads nowhere") from None
    except RecursionError:
        raise BadSchema("the schema's $ref leads in a circle") from None
    except Exception as error:  # A keyword with a value of the wrong kind can raise anything.
        raise BadSchema(f"the schema is not valid ({one_line(str(error))})") from None
    return "; ".join(one_line(f"{error.json_path}: {error.message}", 300) for error in errors)


def portable(schema: Json) -> Json:
    """It may take more than the original does, which is still what arguments are checked by."""
    root = _Simplifier(schema).node(schema, ())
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
    """An argument's name, as Anthropic takes it: `$filter` becomes `_filter`."""
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:64] or "_"


class _Simplifier:
    def __init__(self, root: Json) -> None:
        self._root, self._nodes = root, 0

    def node(self, raw: Any, trail: tuple[Any, ...]) -> Json:
        self._nodes += 1
        if not isinstance(raw, dict) or len(trail) > _MAX_DEPTH or self._nodes > _MAX_NODES:
            return {}
        if any(raw is outer for outer in trail):
            return {"type": "object"}
        trail = (*trail, raw)
        plain: Json = {}
        for base in (self._target(raw.get("$ref")), *_listed(raw.get("allOf"))):
            plain = _joined(plain, self.node(base, trail))
        return _joined(plain, self._own(raw, trail))

    def _own(self, raw: Json, trail: tuple[Any, ...]) -> Json:
        plain = {key: raw[key] for key, kind in _PLAIN.items() if isinstance(raw.get(key), kind)}
        named = (
            _TYPES.get(str(name).lower()) for name in (raw.get("type"), *_listed(raw.get("type")))
        )
        if kinds := list(dict.fromkeys(filter(None, named))):
            plain["type"] = kinds if kinds[1:] else kinds[0]
        plain |= {"enum": [raw["const"]]} if "const" in raw else {}
        if "default" in raw:
            plain["description"] = (
                f"{plain.get('description', '')} Default: {raw['default']}".strip()
            )
        if choices := [*_listed(raw.get("anyOf")), *_listed(raw.get("oneOf"))]:
            plain["anyOf"] = [self.node(choice, trail) for choice in choices]
        if isinstance(fields := raw.get("properties"), dict):
            plain["properties"] = {name: self.node(inner, trail) for name, inner in fields.items()}
            if required := [name for name in fields if name in _listed(raw.get("required"))]:
                plain["required"] = required
        if isinstance(raw.get("additionalProperties"), dict):
            plain["additionalProperties"] = self.node(raw["additionalProperties"], trail)
        if "array" in kinds:
            plain["items"] = self.node(raw.get("items"), trail)
        return plain

    def _target(self, reference: Any) -> Any:
        if not (isinstance(reference, str) and reference.startswith("#")):
            return None
        target: Any = self._root
        for step in reference.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            target = target.get(step) if isinstance(target, dict) else None
        return target


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _joined(under: Json, over: Json) -> Json:
    joined = under | over
    if "properties" in under and "properties" in over:
        joined["properties"] = under["properties"] | over["properties"]
    if "required" in under and "required" in over:
        joined["required"] = list(dict.fromkeys([*under["required"], *over["required"]]))
    return joined
