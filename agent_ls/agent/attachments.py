"""What the user attached. A file takes the tool path, so that hooks and rules judge it."""

from dataclasses import replace

from agent_ls.agent.tool_path import ToolPath
from agent_ls.messages import Image, Json, Part, Text, ToolCall, ToolResult
from agent_ls.models.base import new_call_id
from agent_ls.protocol.content import FileBlock, ImageBlock
from agent_ls.system import path_of_uri


async def read_attachment(block: FileBlock | ImageBlock, tools: ToolPath) -> list[Part]:
    if isinstance(block, ImageBlock):
        return [Image(mime_type=block.mime_type, data=block.data)]
    path = path_of_uri(block.uri)
    args: Json = {"file_path": str(path)}
    if block.range:
        start, end = block.range.start, block.range.end
        # A selection that ends at the start of a line holds nothing of that line.
        last = end.line if end.character == 0 and end.line > start.line else end.line + 1
        args |= {"start_line": start.line + 1, "end_line": last}
    results: list[ToolResult] = []
    call = ToolCall(id=new_call_id(), name="read_file", args=args)
    await replace(tools, is_from_user=True).answer([call], results.append)
    (result,) = results
    if result.is_error:
        tools.hooks.chat.notice("warning", f"{path.name} was not attached. {result.output}")
        return [Text(text=f"\n\nThe user attached {path}, but it was withheld: {result.output}")]
    text = f'\n\n<attached_file path="{path}">\n{result.output}\n</attached_file>'
    return [Text(text=text), *result.images]
