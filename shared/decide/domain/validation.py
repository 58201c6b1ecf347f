"""Validates users' input, and turns pydantic's errors into one message with field and fix."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from decide.domain import times
from decide.domain.errors import BadInput, NotAllowed
from decide.domain.text import shorten

M = TypeVar("M", bound=BaseModel)

_IDENTITY = ("requested_by", "resolved_by", "authority")


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(lowered)
"""Lets a fixed word such as `high` be written in any case."""

ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""Lets a list of one text be written as that text."""


def _parse_seconds(value: Any) -> float:
    try:
        return times.duration(value if isinstance(value, str) else repr(value))
    except BadInput as error:
        raise ValueError(str(error)) from None


Seconds = Annotated[float, BeforeValidator(_parse_seconds)]
"""A duration, written like `90` or `"2h"`."""


class Input(BaseModel):
    """Something that a user wrote. A misspelt field is refused, never ignored."""

    # A constraint on strings makes pydantic check that each is valid Unicode.
    model_config = ConfigDict(extra="forbid", frozen=True, str_min_length=0, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for name in data.keys() - cls.__pydantic_fields__.keys():
            if name in _IDENTITY:
                raise NotAllowed(f"Leave out {name}: who you are comes from your token.")
            raise ValueError(unknown("key", str(name), cls.model_fields))
        # Many languages write an absent value as null.
        return {name: value for name, value in data.items() if value is not None}


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    names = list(known)
    near = get_close_matches(name[:100], names, 1)
    fix = f"did you mean {near[0]!r}?" if near else f"known: {', '.join(names) or 'none'}"
    return f"unknown {what} {shorten(name, 60)!r} ({fix})"


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Formats the first five errors. It omits the offending values, which may be secrets."""
    sentences = []
    for error in list(errors)[:5]:
        place = ".".join(str(part) for part in error["loc"] if part not in ("body", "query"))
        cause = error["msg"].removeprefix("Value error, ")
        if error["type"] == "string_unicode":
            cause = "not valid Unicode text; send it as UTF-8"
        sentences.append(f"{shorten(place, 200)}: {cause}" if place else cause)
    return "; ".join(sentences)


def parse(model: type[M], data: Any) -> M:
    """Validates JSON text or already decoded data."""
    try:
        if isinstance(data, bytes | str):
            return model.model_validate_json(data)
        return model.model_validate(data)
    except ValidationError as error:
        raise BadInput(explain(error.errors())) from None
