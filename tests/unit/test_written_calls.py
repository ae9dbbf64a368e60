"""A call in a reply's text is told from an answer that only speaks of calls."""

import pytest

from agent_ls.agent.model_call.written_calls import has_written_call

CALL = '{"name": "read_file", "arguments": {"file_path": "a"}}'


@pytest.mark.parametrize(
    "text",
    [
        f"I will look.\n<tool_call>\n{CALL}\n</tool_call>",
        "<tool_call>read_file<arg_key>file_path</arg_key>",
        "<function=read_file>\n<parameter=file_path>\na\n</parameter>\n</function>",
        '[TOOL_CALLS]read_file[ARGS]{"file_path": "a"}',
        f"<|python_tag|>{CALL}",
        "<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{}",
        "<\uff5ctool\u2581call\u2581begin\uff5c>read_file",
        '<minimax:tool_call>\n<invoke name="read_file">',
        "<|channel|>commentary to=functions.read_file <|message|>{}",
        f'<tool_call>{{"arguments": {{"content": "{"x" * 400}"}}, "name": "read_file"}}',
        '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>',
        "<function=bash>\n<parameter=command>ls</parameter>",
        "<tool_call>Read_File<arg_key>file_path</arg_key>",
        f"```xml\n<tool_call>{CALL}</tool_call>\n```",
        f'[{{"type": "function", "function": {CALL}}}]',
        f'{{"arguments": {{"content": "{"x" * 400}"}}, "name": "read_file"}}',
        f"{CALL}\n{CALL}",
        '{"name": "read_file", "arguments": {"file_path": "a",}}',
        CALL,
        f"```json\n{CALL}\n```",
    ],
)
def test_a_call(text):
    assert has_written_call(text, ["read_file"])


def test_without_a_tag_only_a_known_tool_makes_a_call():
    assert not has_written_call(CALL, ["glob"])


@pytest.mark.parametrize(
    "text",
    [
        "Qwen writes `<tool_call>` before a call such as read_file.",
        f"It looks like this:\n```xml\n<tool_call>{CALL}</tool_call>\n```\nThat is all.",
        f"{CALL} is the format that the parser expects.",
        '{"name": "read_file", "version": "1.0"}',
        '{"name": "read_file", "description": "Reads a file", "parameters": {"type": "object"}}',
        "The parser looks for <tool_call> and for <function_calls>. Neither is escaped.",
        "```python\nOPENING = '<tool_call>{\"name\"'\n```",
        "",
    ],
)
def test_an_answer(text):
    assert not has_written_call(text, ["read_file"])
