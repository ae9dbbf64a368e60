"""A sub-agent, offered as a tool."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.output_schema import Mismatch, demand, parse_answer
from agent_ls.models.base import ModelError, ToolSpec
from agent_ls.rules.access import Access, Delegates
from agent_ls.rules.rule import Rule
from agent_ls.tools import json_schema
from agent_ls.tools.base import CallContext, Output, Prepared, Tool, ToolError
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, one_line

MAX_DEPTH = 3
# In a list of tools, it stands for every sub-agent.
ANY_AGENT = "invoke_agent"
_MAX_NAME_CHARS = 64
_TAKES_A_REQUEST = {
    "type": "object",
    "properties": {
        "request": {
            "type": "string",
            "minLength": 1,
            "description": "The whole task. The agent sees nothing else of this chat.",
        }
    },
    "required": ["request"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class AgentDefinition:
    """A sub-agent's instructions, tools and schemas, from its file or built in."""

    # A plugin's is `PLUGIN:NAME`, as rules and hooks know it.
    name: str
    description: str
    instructions: str
    # Other names by which a deny or ask rule may mean it.
    aliases: tuple[str, ...] = ()
    # None if it is built in.
    path: Path | None = None
    # Globs of tool names. With None, it has its parent's tools.
    tools: tuple[str, ...] | None = None
    denied_tools: tuple[str, ...] = ()
    # Of the kinds of call that these rules are about, it may make only those that they cover.
    only: tuple[Rule, ...] = ()
    model: str | None = None
    input_schema: Json | None = None
    output_schema: Json | None = None
    skips_summarization: bool = False
    # It works as in plan mode, whatever the chat's mode is.
    is_read_only: bool = False
    # The skills whose text it starts with.
    skills: tuple[str, ...] = ()

    @property
    def tool_name(self) -> str:
        """Its name in a form that every provider takes for a tool."""
        name = self.name.replace(":", "__")
        name = name if re.match("[A-Za-z_]", name) else f"_{name}"
        return name[-_MAX_NAME_CHARS:].lstrip("0123456789-")

    @property
    def all_instructions(self) -> tuple[str, ...]:
        """Its instructions, and the demand for JSON if it has an output schema."""
        if self.output_schema is None:
            return (self.instructions,)
        return self.instructions, demand(self.output_schema)


EXPLORER = AgentDefinition(
    name="explorer",
    aliases=("Explore",),
    description=(
        "A read-only agent that searches the project and answers one question about it. Use it "
        "when the answer means reading many files whose text you do not need yourself."
    ),
    instructions=(
        "Answer the question about this project. Search widely first, under more than one name, "
        "then read what matters. Give the answer first, then the evidence as path:line. Be brief."
    ),
    tools=("read_file", "grep_search", "glob", "list_directory", "navigate_code"),
)


class AgentTool(Tool[Json]):
    """The tool that runs one sub-agent on a task. It is built for each calling agent and turn."""

    keeps_placeholders = True

    def __init__(
        self,
        definition: AgentDefinition,
        run: Callable[[AgentDefinition, str, CallContext], Awaitable[str]],
        output_chars: int,
    ) -> None:
        self.name = definition.tool_name
        self.definition = definition
        self._run, self._output_chars = run, output_chars

    @property
    def spec(self) -> ToolSpec:
        schema = self.definition.input_schema or _TAKES_A_REQUEST
        return ToolSpec(
            self.name, self.definition.description, schema, self.definition is not EXPLORER
        )

    def validate(self, raw: Json) -> Json:
        if problems := json_schema.problems(raw, self.spec.schema):
            raise ToolError(f"The arguments do not fit the inputSchema of {self.name}: {problems}")
        return raw

    def as_json(self, args: Json) -> Json:
        return args

    def title(self, args: Json) -> str:
        return f"Ask {self.definition.name}: {one_line(self._task(args))}"

    def access(self, args: Json) -> Access:
        return Delegates(self.definition.name, self.definition.aliases)

    async def prepare(self, args: Json, context: CallContext) -> Prepared:
        async def run() -> Output:
            try:
                answer = await self._run(self.definition, self._task(args), context)
            except ModelError as error:
                raise ToolError(f"The agent {self.name} failed: {error}") from None
            except TurnStopped as stop:
                if stop.reason in ("lengthLimit", "stopLimit"):  # Those limits are its own.
                    raise ToolError(f"The agent {self.name} did not finish: {stop}") from None
                raise
            result = clip(self._checked(answer), self._output_chars * 2)
            return Output(result, is_answer=self.definition.skips_summarization)

        return Prepared(run)

    def _task(self, args: Json) -> str:
        is_structured = self.definition.input_schema is not None
        return json.dumps(args, ensure_ascii=False) if is_structured else args["request"]

    def _checked(self, answer: str) -> str:
        """Returns the answer, as bare JSON if there is an output schema. Raises ToolError."""
        if self.definition.output_schema is None:
            return answer
        try:
            value = parse_answer(answer, self.definition.output_schema, "its outputSchema")
        except Mismatch as mismatch:
            said = clip(answer, 2000) or "nothing"
            raise ToolError(f"The result of {self.name} {mismatch} It said: {said}") from None
        return json.dumps(value, ensure_ascii=False)
