"""Which files count as an output schema, and which answers fit one."""

import json

import pytest

from agent_ls.agent.output_schema import Mismatch, parse_answer
from agent_ls.frontends.cli.options import UsageError
from agent_ls.frontends.cli.run_input import read_schema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def read(tmp_path, content):
    path = tmp_path / "schema.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return read_schema(str(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "should hold one JSON Schema"),
        ("[]", "should hold one JSON Schema"),
        ('{"type":\n}', "line 2"),
        ("[" * 5000, "nested"),
        ({"description": "x" * 200_000}, "over 200 KB"),
        ({"type": "thing"}, r"\$\.type: 'thing' is not valid"),
        ({"$schema": 7, "type": "object"}, "is not of type 'string'"),
        ({"properties": {"a": {"pattern": "("}}}, "is not a 'regex'"),
        ({"verdict": "string"}, "anything would fit"),
        ({"properties": {"a": {"$ref": "#/$defs/none"}}}, "leads nowhere"),
        ({"items": {"$ref": "other.json"}}, "Nothing is fetched"),
        ({"$ref": "#"}, "in a circle"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_schema_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, content)


def test_a_reference_is_not_fetched(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"type": "string"}')

    with pytest.raises(UsageError, match="Nothing is fetched"):
        read(tmp_path, {"items": {"$ref": other.as_uri()}})


def test_a_schema_in_place_of_its_file_is_named_as_that():
    with pytest.raises(UsageError, match="Save the schema"):
        read_schema('{"type": "object"}')


@pytest.mark.parametrize(
    ("schema", "fitting", "other"),
    [
        ({}, "null", "1e999"),
        ({"type": "array", "items": {"$ref": "#"}}, "[[], [[]]]", "[[1]]"),
        ({"properties": {"$ref": {"const": {"$ref": "a"}}}}, "{}", '{"$ref": 1}'),
        ({"$ref": "#a", "$defs": {"a": {"$anchor": "a", "type": "string"}}}, '"a"', "a"),
        (
            {
                "$schema": DRAFT_7,
                "items": [{"$ref": "#/definitions/a"}],
                "definitions": {"a": {"type": "integer"}},
            },
            '```\n[1, "b"]\n```\n',
            '["b"]',
        ),
    ],
)
def test_a_good_schema_tells_answers_apart(tmp_path, schema, fitting, other):
    assert read(tmp_path, schema) == schema

    assert parse_answer(fitting, schema) == json.loads(fitting.strip("`\n"))
    with pytest.raises(Mismatch):
        parse_answer(other, schema)
