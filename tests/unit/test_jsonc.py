"""Reading and editing JSON with comments."""

import json

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.util import jsonc

JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*\\",]} \n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a/*"'), inner),
    max_leaves=10,
)


@given(JSON_VALUES, st.sampled_from(['// c "\n', '/* " \n */', ""]))
def test_comments_never_change_a_value(value, comment):
    text = json.dumps([value], indent=1).replace("\n", f"{comment}\n")
    assert jsonc.parse(text) == [value]


@given(st.text('{}[]",:/*\\1 \na'))
def test_any_text_parses_or_gives_a_clear_error(text):
    try:
        assert jsonc.parse(json.dumps(value := jsonc.parse(text))) == value
    except jsonc.JsonError as error:
        assert str(error).startswith("line ")


def test_a_repeated_key_adds_up():
    assert jsonc.parse('{"a": {"b": [1]}, "a": {"b": [2], "c": 3}}') == {"a": {"b": [1, 2], "c": 3}}


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "env": st.just({"permissions": "allow", "allow": ["x"]}),
            "permissions": st.fixed_dictionaries(
                {},
                optional=dict.fromkeys(("deny", "allow"), st.lists(st.text('a"]:{'), max_size=2)),
            ),
        },
    ),
    st.sampled_from([None, 2]),
    st.text('a"\\'),
)
def test_adding_a_rule_changes_nothing_else(settings, indent, rule):
    text = '// "permissions": {\n' + json.dumps(settings, indent=indent)
    rules = settings.get("permissions", {})
    expected = settings | {"permissions": rules | {"allow": [rule, *rules.get("allow", [])]}}

    assert jsonc.parse(jsonc.with_item(text, ("permissions", "allow"), rule)) == expected
