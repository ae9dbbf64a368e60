"""Reads a prompt's attachments through the tool pipeline, so that hooks and rules judge them."""

from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call.pipeline import ToolPipeline
from agent_ls.models.base import new_call_id
from agent_ls.models.line_numbers import after_prefix
from agent_ls.models.messages import Image, Text, ToolCall, ToolResult
from agent_ls.protocol.content import Attachment, ImageBlock, ProblemsBlock
from agent_ls.tools.builtin.reading.selection import selection_of
from agent_ls.util.jsonc import Json
from agent_ls.util.system import path_of_uri


class AttachmentFailed(TurnStopped):
    """Raised when a prompt must not be sent without an attachment that cannot be read."""


@dataclass(frozen=True)
class AttachmentReader:
    """Turns one prompt's attachments into message parts, and reports those that fail or are cut."""

    tools: ToolPipeline
    # One that fails ends the turn. Otherwise the prompt goes without it, and the model is told.
    are_required: bool = False

    async def read(self, block: Attachment) -> list[Text | Image]:
        """Returns the parts for an attached image, file, folder or list of problems."""
        if isinstance(block, ImageBlock):
            return [Image(mime_type=block.mime_type, data=block.data)]
        reader = replace(self, tools=replace(self.tools, attachment=block))
        if isinstance(block, ProblemsBlock):
            return await reader._read("read_diagnostics", _diagnostics_args(block), "problems")
        path = path_of_uri(block.uri)
        if path.is_dir() and not selection_of(block):
            return await reader.read_folder(path)
        return await reader.read_file(path, block.range.lines if block.range else None)

    async def read_file(self, path: Path, lines: Json | None = None) -> list[Text | Image]:
        args = {"file_path": str(path), **(lines or {})}
        return await self._read("read_file", args, "attached_file", path)

    async def read_folder(self, path: Path) -> list[Text | Image]:
        return await self._read("list_directory", {"dir_path": str(path)}, "attached_folder", path)

    async def _read(
        self, tool: str, args: Json, tag: str, path: Path | None = None
    ) -> list[Text | Image]:
        name = path.name or str(path) if path else "The list of problems"
        result, kept_part = await call_for_prompt(tool, args, self.tools)
        if result.is_error:
            failure = f"{name} was not attached. {result.output}"
            if self.are_required:
                raise AttachmentFailed("error", failure)
            self.tools.channel.notice("warning", failure)
            what = path or "the editor's problems"
            return [
                Text(text=f"\n\nThe user attached {what}, but it was withheld: {result.output}")
            ]
        if kept_part:
            cut = f"{name} was cut: the model gets {kept_part}, and is told that there is more."
            self.tools.channel.notice("warning", cut)
        opening = f'\n\n<{tag} path="{path}">\n' if path else f"\n\n<{tag}>\n"
        text = f"{opening}{result.output}\n</{tag}>"
        numbers = after_prefix(opening, result.line_numbers)
        return [Text(text=text, line_numbers=numbers, is_quoted=True), *result.images]


async def call_for_prompt(
    name: str, args: Json, tools: ToolPipeline
) -> tuple[ToolResult, str | None]:
    """Makes one tool call on a prompt's behalf. Returns its result, and `Output.kept_part`."""
    results: list[ToolResult] = []
    call = ToolCall(id=new_call_id(), name=name, args=args)
    (attempt,) = await tools.run_calls([call], results.append)
    return results[0], attempt.output.kept_part


def _diagnostics_args(block: ProblemsBlock) -> Json:
    """Names the file of the chosen problems if they share one, so that the guards judge that."""
    uris = {problem.uri for problem in block.chosen or () if problem.uri.startswith("file:")}
    return {"file_path": str(path_of_uri(uris.pop()))} if len(uris) == 1 else {}
