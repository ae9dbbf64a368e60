"""Finding where each value is in a settings file."""

import json

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.workbench.outline import Outline

_JSON = st.recursive(
    st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
)


@given(_JSON, st.integers(0, 200))
def test_the_outline_finds_every_value_and_survives_half_a_text(value, cut):
    text = json.dumps(value, indent=1, ensure_ascii=False).replace("\n", " // ]\r\n")

    for node in Outline.of(text, is_toml=False).nodes:
        inner = value
        for step in node.place:
            inner = inner[step]
        assert json.loads(text[slice(*node.value)].replace(" // ]\r\n", "")) == inner
    for is_toml in (False, True):
        assert Outline.of(text[:cut], is_toml=is_toml).at(cut)
