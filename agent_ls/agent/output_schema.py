"""Holds an agent's answer to a JSON Schema.

The answer is plain text, and not a provider's structured output, so that it works with every
provider and any schema, and hooks see it as they see any answer.
"""

import json
import re
from typing import Any

from agent_ls.tools import json_schema
from agent_ls.util.jsonc import Json

MAX_TRIES = 3


class Mismatch(Exception):
    """Raised for an answer that does not fit. The message follows words such as "The answer"."""


def demand(schema: Json) -> str:
    """Returns the instruction that asks for such an answer."""
    return f"Your last message must be only JSON that fits this: {json.dumps(schema)}"


def correction(mismatch: Mismatch, schema: Json) -> str:
    """Returns the message that asks for the answer again."""
    return f"Your answer {mismatch}\nSend all of it again, with no other words. {demand(schema)}"


def parse_answer(answer: str, schema: Json, schema_name: str = "the schema") -> Any:
    """Returns the value of an answer that is JSON, bare or in a code fence. Raises Mismatch."""
    fenced = re.fullmatch(r"\s*```(?:json)?[^\S\n]*\n(.*)```\s*", answer, re.DOTALL)
    try:
        value = json.loads(fenced[1] if fenced else answer)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold.
    except (ValueError, RecursionError) as error:
        is_prose = re.match(r"\s*[^\W\d]", answer)
        why = "it starts with other words" if is_prose else error
        raise Mismatch(f"is not the JSON that {schema_name} asks for ({why}).") from None
    if problems := json_schema.problems(value, schema):
        raise Mismatch(f"does not fit {schema_name}: {problems}.")
    return value
