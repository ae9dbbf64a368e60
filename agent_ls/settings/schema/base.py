"""What all the sections of the settings share: the base class, and checks of common values."""

import re
from collections.abc import Callable, Sequence

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo

from agent_ls.util.text import invisible_character

URL_PATTERN = r"^https?://"


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        strict=True,
        frozen=True,
        defer_build=True,
    )

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        """Returns the fields by the keys that they have in a file."""
        return {field.alias or to_camel(name): field for name, field in cls.model_fields.items()}

    @classmethod
    def key_names(cls) -> list[str]:
        return list(cls.fields_by_key())

    @classmethod
    def section_at(cls, keys: Sequence[str | int]) -> "type[Section] | None":
        """Returns the model of the section under these nested keys, or None if there is none."""
        if not keys:
            return cls
        field = cls.fields_by_key().get(str(keys[0]))
        inner = field and field.annotation
        if isinstance(inner, type) and issubclass(inner, Section):
            return inner.section_at(keys[1:])
        return None


def checked_by(check: Callable[[str], object]) -> AfterValidator:
    def validate(text: str) -> str:
        if not (text := text.strip(" ")) or "\0" in text:
            raise ValueError("should not be empty")
        if character := invisible_character(text):
            raise ValueError(f"has an invisible {character}. Retype it")
        if text.startswith(("$", "%")):
            raise ValueError("cannot use a variable. Write ~/ for your home folder")
        check(text)
        return text

    return AfterValidator(validate)


def check_address(text: str) -> str:
    if not re.match(URL_PATTERN, text):
        raise ValueError("should start with http:// or https://")
    return text
