"""Making a tool's schema plain enough for every provider."""

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.tools.portable_schema import portable

_KEYS = ["type", "properties", "items", "anyOf", "allOf", "oneOf", "$ref", "required", "$defs", "a"]
_VALUES = st.recursive(
    st.sampled_from(["object", "array", "#", "#/$defs/a", "a", 1, None, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner),
)


@given(st.dictionaries(st.sampled_from(_KEYS), _VALUES))
def test_any_schema_becomes_an_object_with_fields(schema):
    plain = portable(schema)

    assert plain["type"] == "object"
    assert {*plain.get("required", ())} <= {*plain["properties"]}
    assert all(
        isinstance(field, dict) and "$ref" not in field for field in plain["properties"].values()
    )
