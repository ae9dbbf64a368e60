"""The shape of an entry in `providers`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic.json_schema import WithJsonSchema

from agent_ls.models.endpoint import Api
from agent_ls.models.prices import Price
from agent_ls.settings.schema.base import URL_PATTERN, Section, check_address

_VARIABLE = r"^[A-Za-z_]\w*$"


def _is_a_variable(name: str) -> str:
    if not re.fullmatch(_VARIABLE, name):
        raise ValueError("should be a variable's name, such as COMPANY_KEY, and not the key itself")
    return name


def _is_a_header(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise ValueError("should be a header's name, such as api-key, with no colon or space")
    return name


_Address = Annotated[str, AfterValidator(check_address)]
_Variable = Annotated[
    str, AfterValidator(_is_a_variable), WithJsonSchema({"type": "string", "pattern": _VARIABLE})
]
_Dollars = Annotated[float, Field(ge=0, le=1_000_000)]


class ModelPrice(Section):
    input: _Dollars
    output: _Dollars
    cached_input: _Dollars | None = Field(
        default=None, description="The price of cached input. The default is that of `input`."
    )

    def as_price(self) -> Price:
        cached = self.input if self.cached_input is None else self.cached_input
        return Price(self.input, self.output, cached)


class Provider(Section):
    base_url: Annotated[
        _Address | None, WithJsonSchema({"type": "string", "pattern": URL_PATTERN})
    ] = Field(
        default=None,
        description="The address that the API's route, such as `/chat/completions`, is added "
        "to. An entry without one adds to a built-in provider, or to an earlier file's entry.",
    )
    key_variable: _Variable | None = Field(
        default=None, description="The name of the variable that holds the key."
    )
    api: Api | None = Field(
        default=None,
        description="The API that the server speaks. For a provider that is not built in, the "
        "default is `openai-chat`.",
    )
    headers: dict[Annotated[str, AfterValidator(_is_a_header)], str] = Field(
        default={}, description="More headers. `${NAME}` stands for that variable's value."
    )
    prices: dict[str, ModelPrice] = Field(
        default={}, description="US dollars for a million tokens, by the model's name."
    )
