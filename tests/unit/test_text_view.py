"""The text of a request that a BeforeModel hook sees, and merging its edits back."""

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.hooks.text_view import Entry, merge, view
from agent_ls.models.base import Request, ToolSpec
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult

TEXTS = st.text("ab", max_size=2)
SIGNATURES = st.none() | st.text("STUV", min_size=1, max_size=3)
PARTS = st.one_of(
    st.builds(Text, text=TEXTS, signature=SIGNATURES),
    st.builds(Thought, text=st.just("thought"), signature=SIGNATURES),
    st.builds(Image, mime_type=st.just("image/png"), data=TEXTS),
    st.builds(ToolCall, id=TEXTS, name=TEXTS, args=st.just({}), signature=SIGNATURES),
    st.builds(ToolResult, call_id=TEXTS, output=TEXTS),
)
MESSAGES = st.builds(
    Message, role=st.sampled_from(["user", "model"]), parts=st.lists(PARTS, max_size=5).map(tuple)
)
REQUESTS = st.builds(
    Request,
    model=st.just("m"),
    system=st.just("s"),
    messages=st.lists(MESSAGES, max_size=5).map(tuple),
    tools=st.lists(
        st.builds(ToolSpec, TEXTS, st.just("d"), st.just({}), st.booleans()), max_size=2
    ).map(tuple),
    instructions=st.lists(TEXTS, max_size=2).map(tuple),
)


@given(REQUESTS, st.booleans())
def test_an_identity_edit_changes_nothing(request, tool_text):
    assert merge(request, view(request, tool_text=tool_text), tool_text=tool_text) == request


@given(
    REQUESTS, st.booleans(), st.lists(st.builds(Entry, st.just("user"), st.text("xy", max_size=2)))
)
def test_no_edit_moves_or_changes_anything_but_text(request, tool_text, edited):
    def skeleton(message):
        def editable(part):
            return {"text"} if isinstance(part, Text) else {"output"} if tool_text else set()

        kept = [part for part in message.parts if not isinstance(part, Text) or part.signature]
        return message.role, [part.model_dump(exclude=editable(part)) for part in kept]

    merged = merge(request, edited, tool_text=tool_text)

    count = len(request.messages)
    assert list(map(skeleton, merged.messages[:count])) == list(map(skeleton, request.messages))
    shown = [entry.content for entry in view(request, tool_text=tool_text)]
    wanted = [entry.content for entry in edited] + shown[len(edited) :]
    assert [entry.content for entry in view(merged, tool_text=tool_text)] == list(
        filter(None, wanted)
    )


@given(REQUESTS)
def test_no_view_shows_a_thought(request):
    assert "thought" not in "".join(entry.content for entry in view(request, tool_text=True))


def test_with_no_earlier_contents_the_hooks_messages_become_the_request():
    merged = merge(
        Request("m", "s", ()), [Entry("user", "a"), Entry("model", "b")], tool_text=False
    )
    assert [(m.role, m.text) for m in merged.messages] == [("user", "a"), ("model", "b")]
