"""Finding where each value is in a settings file."""

import json

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.workbench.checking.outline import Outline

_JSON = st.recursive(
    st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
)


def key_paths_in(value, key_path=()):
    yield key_path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from key_paths_in(value[step], (*key_path, step))


@given(_JSON, st.integers(0, 200))
def test_the_outline_finds_every_value_and_survives_half_a_text(value, cut):
    text = json.dumps(value, indent=1, ensure_ascii=False).replace("\n", " // ]\r\n")

    nodes = Outline.of(text, is_toml=False).nodes

    assert [node.key_path for node in nodes] == list(key_paths_in(value))
    for node in nodes:
        inner = value
        for step in node.key_path:
            inner = inner[step]
        assert json.loads(text[slice(*node.value)].replace(" // ]\r\n", "")) == inner
    for is_toml in (False, True):
        half = text[:cut]
        node, is_key = Outline.of(half, is_toml=is_toml).at(len(half))
        span = node.key if is_key else node.value
        assert span[0] <= len(half) <= span[1] if span else node.key_path == ()
