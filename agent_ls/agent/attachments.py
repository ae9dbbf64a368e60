"""Reads a prompt's attachments through the tool pipeline, so that hooks and rules judge them."""

from dataclasses import replace
from pathlib import Path

from agent_ls.agent.tool_call.pipeline import ToolPipeline
from agent_ls.models.base import new_call_id
from agent_ls.models.line_numbers import after_prefix
from agent_ls.models.messages import Image, Text, ToolCall, ToolResult
from agent_ls.protocol.content import Attachment, ImageBlock, ProblemsBlock
from agent_ls.tools.builtin.reading.selection import selection_of
from agent_ls.util.jsonc import Json
from agent_ls.util.system import path_of_uri


async def read_attachment(block: Attachment, tools: ToolPipeline) -> list[Text | Image]:
    """Returns the message parts for one attached image, file, folder or list of problems."""
    if isinstance(block, ImageBlock):
        return [Image(mime_type=block.mime_type, data=block.data)]
    tools = replace(tools, attachment=block)
    if isinstance(block, ProblemsBlock):
        problems = await call_for_prompt("read_diagnostics", _diagnostics_args(block), tools)
        return [Text(text=f"\n\n<problems>\n{problems.output}\n</problems>", is_quoted=True)]
    path = path_of_uri(block.uri)
    if path.is_dir() and not selection_of(block):
        listing = await call_for_prompt("list_directory", {"dir_path": str(path)}, tools)
        return [
            Text(text=f'\n\n<attached_folder path="{path}">\n{listing.output}\n</attached_folder>')
        ]
    args = {"file_path": str(path), **(block.range.lines if block.range else {})}
    return await read_file_for_prompt(args, tools)


async def read_file_for_prompt(args: Json, tools: ToolPipeline) -> list[Text | Image]:
    """Returns a file as message parts. If it cannot be read, the user and the model are told."""
    path, result = Path(args["file_path"]), await call_for_prompt("read_file", args, tools)
    if result.is_error:
        tools.channel.notice("warning", f"{path.name} was not attached. {result.output}")
        return [Text(text=f"\n\nThe user attached {path}, but it was withheld: {result.output}")]
    opening = f'\n\n<attached_file path="{path}">\n'
    text = f"{opening}{result.output}\n</attached_file>"
    numbers = after_prefix(opening, result.line_numbers)
    return [Text(text=text, line_numbers=numbers, is_quoted=True), *result.images]


async def call_for_prompt(name: str, args: Json, tools: ToolPipeline) -> ToolResult:
    """Makes one tool call on a prompt's behalf, and returns its result without storing it."""
    results: list[ToolResult] = []
    await tools.run_calls([ToolCall(id=new_call_id(), name=name, args=args)], results.append)
    return results[0]


def _diagnostics_args(block: ProblemsBlock) -> Json:
    """Names the file of the chosen problems if they share one, so that the guards judge that."""
    uris = {problem.uri for problem in block.chosen or () if problem.uri.startswith("file:")}
    return {"file_path": str(path_of_uri(uris.pop()))} if len(uris) == 1 else {}
