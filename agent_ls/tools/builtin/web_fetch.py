"""Fetches a web page as text. A redirect becomes a call of its own, which is judged again."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, AnyHttpUrl, Field

from agent_ls.rules.access import Fetches
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared
from agent_ls.tools.facts import Fetched
from agent_ls.util.text import one_line


def _canonical(url: str) -> str:
    """Normalizes a URL, so that hooks, rules, the user and the client all mean the same host."""
    try:
        return str(AnyHttpUrl(url))
    except ValueError:
        raise ValueError("should be a whole http or https address") from None


class FetchArguments(Arguments):
    url: Annotated[str, Field(max_length=8000), AfterValidator(_canonical)]
    offset: int = Field(
        default=0, ge=0, description="The character to start from, to read on in a long page."
    )


@dataclass
class WebFetch(BuiltinTool[FetchArguments]):
    name = "web_fetch"
    description = "Fetches a web page, and returns it as Markdown or plain text."
    arguments = FetchArguments

    output_chars: int

    def title(self, args: FetchArguments) -> str:
        return f"Fetch {one_line(args.url)}"

    def access(self, args: FetchArguments) -> Fetches:
        return Fetches((urlsplit(args.url).hostname or "").rstrip("."))

    async def prepare(self, args: FetchArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            from agent_ls.tools.builtin import web

            may_be_private = context.user_said_yes or context.policy.allows_private(
                self.access(args)
            )
            page = await web.get(args.url, may_be_private=may_be_private)
            if isinstance(page, str):
                return Output(f"It redirects to {page}", follow_up=(self.name, {"url": page}))
            text = await web.readable(page)
            end = args.offset + self.output_chars
            more = f"\n[Characters {args.offset} to {end} of {len(text)}. Set offset to read on.]"
            shown = text[args.offset : end] + (more if end < len(text) else "")
            return Output(shown or "[No text.]", Fetched(args.url, len(page.body)))

        return Prepared(run, command=args.url)
