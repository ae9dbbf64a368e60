"""Validates values against others' JSON Schemas."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

if TYPE_CHECKING:
    from jsonschema import ValidationError


class BadSchema(Exception):
    """Raised when the schema itself is invalid, so that no value can be checked."""


@dataclass(frozen=True)
class WrongType:
    """A value inside an object, of a type that the schema does not allow there."""

    path: tuple[str | int, ...]
    value: Any
    expected: frozenset[str]
    # The schema lists it by name, unlike an item of a list or an entry of a map.
    is_property: bool


def mismatches(value: Any, schema: Json) -> str:
    """Describes how the value fails the schema, or returns "" if it fits. Raises BadSchema."""
    errors = _errors(value, schema)[:5]
    return "; ".join(one_line(f"{error.json_path}: {error.message}", 300) for error in errors)


def problems(value: Any, schema: Json) -> str:
    """Describes how the value fails the schema, or what is wrong with the schema itself."""
    try:
        return mismatches(value, schema)
    except BadSchema as error:
        return str(error)


def check(schema: Json) -> None:
    """Raises BadSchema if the schema breaks the rules of its draft, which by default is 2020-12."""
    from jsonschema import SchemaError

    try:
        _validator_class(schema).check_schema(schema)
    except SchemaError as error:
        raise BadSchema(one_line(f"{error.json_path}: {error.message}", 300)) from None


def check_usable(schema: Json) -> None:
    """Raises BadSchema if the schema is invalid, accepts anything, or has a broken `$ref`."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012, specification_with

    check(schema)
    if schema and not schema.keys() & _validator_class(schema).VALIDATORS.keys():
        raise BadSchema('it has no keyword such as "type" or "properties", so anything would fit')
    draft = specification_with(schema.get("$schema", ""), default=DRAFT202012)
    root = Resource(schema, draft)
    waiting = [(root, Registry().resolver_with_root(root))]
    while waiting:
        part, resolver = waiting.pop()
        if isinstance(part.contents, dict) and isinstance(ref := part.contents.get("$ref"), str):
            try:
                resolver.lookup(ref)
            except (Unresolvable, ValueError):
                cure = "Nothing is fetched, so put what it means under $defs in this file"
                raise BadSchema(f"its $ref {one_line(ref)} leads nowhere. {cure}") from None
        waiting += [(each, resolver.in_subresource(each)) for each in part.subresources()]
    _errors(None, schema)  # For a $ref that leads straight back to itself.


def wrong_types(fields: Json, schema: Json) -> list[WrongType]:
    """Returns each value that has the wrong type, once. An invalid schema gives none."""
    try:
        errors = _errors(fields, schema)
    except BadSchema:
        return []
    return list({wrong.path: wrong for wrong in _wrong_types(errors)}.values())


def _wrong_types(errors: Iterable["ValidationError"]) -> Iterator[WrongType]:
    for error in errors:
        if "propertyNames" in error.absolute_schema_path:  # It is about a key, not a value.
            continue
        path = tuple(error.absolute_path)
        if path and (expected := _expected_types(error)):
            is_property = ("properties", path[-1]) in itertools.pairwise(error.absolute_schema_path)
            yield WrongType(path, error.instance, expected, is_property)
            continue
        # If several choices take a value of this type, its parts have no one expected type.
        fitting = [choice for choice in _choices(error) if not _expected_by(choice)]
        if len(fitting) == 1:
            yield from _wrong_types(fitting[0])


def _expected_types(error: "ValidationError") -> frozenset[str]:
    """Returns the types that the error asks for, or none if its fault is not the value's type."""
    if error.validator == "type":
        named: Any = error.validator_value
        return frozenset([named] if isinstance(named, str) else map(str, named))
    by_choice = list(map(_expected_by, _choices(error)))
    return frozenset[str]().union(*by_choice) if all(by_choice) else frozenset()


def _expected_by(choice: list["ValidationError"]) -> frozenset[str]:
    """Returns the types that one choice asks for, or none if it takes the value's own."""
    return frozenset[str]().union(*(_expected_types(error) for error in choice if not error.path))


def _choices(error: "ValidationError") -> list[list["ValidationError"]]:
    """Returns the errors of each choice of a failed `anyOf` or `oneOf`."""
    groups = itertools.groupby(error.context or (), lambda inner: list(inner.schema_path)[:1])
    return [list(errors) for _, errors in groups]


def _validator_class(schema: Json) -> Any:
    from jsonschema import Draft202012Validator, validators

    is_named = isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema if is_named else {}, Draft202012Validator)


def _errors(value: Any, schema: Json) -> list["ValidationError"]:
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        # An empty registry, so that a $ref is never fetched from the network.
        return list(_validator_class(schema)(schema, registry=Registry()).iter_errors(value))
    except Unresolvable as error:
        raise BadSchema(f"the schema's $ref {error.ref} leads nowhere") from None
    except RecursionError:
        raise BadSchema("the schema's $ref leads in a circle") from None
    except Exception as error:  # A keyword with a value of the wrong kind can raise anything.
        raise BadSchema(f"the schema is not valid ({one_line(str(error))})") from None
