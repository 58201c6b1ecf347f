"""Marks that say, where a stored field is declared, how the rules treat it.

A plain `str` is users' text, so redaction and masking reach it. A new field is therefore safe
unless it is declared to be something else.
"""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class _Mark(Enum):
    INHERITED = auto()
    IDENTIFIER = auto()
    LOCATION = auto()


Inherited = Annotated[T, _Mark.INHERITED]
"""A reversal takes this field over from the decision that it reverses."""
Identifier = Annotated[str, _Mark.IDENTIFIER]
"""An ID, a name or other text that the service relies on. It is never rewritten."""
Location = Annotated[str, _Mark.LOCATION]
"""Where a question was asked. It stays when all of a decision's text is erased."""


def _parts(annotation: Any) -> Iterator[Any]:
    """A type, and every type and mark that is nested in it."""
    yield annotation
    if get_origin(annotation):
        for inner in get_args(annotation):
            yield from _parts(inner)


@cache
def _fields(model: type[BaseModel]) -> dict[str, list[Any]]:
    return {
        name: [*field.metadata, *_parts(field.annotation)]
        for name, field in model.model_fields.items()
    }


def inherited(record: BaseModel) -> dict[str, Any]:
    """The values of the fields that a reversal takes over."""
    fields = _fields(type(record))
    return {name: getattr(record, name) for name in fields if _Mark.INHERITED in fields[name]}


def with_text_edited(record: M, edit: Callable[[str], str], *, locations: bool = True) -> M:
    """A copy in which every piece of users' text, at any depth, has gone through `edit`."""

    def edited(value: Any, is_text: bool) -> Any:
        match value:
            case BaseModel():
                return with_text_edited(value, edit, locations=locations)
            case tuple() | list():
                return type(value)(edited(each, is_text) for each in value)
            case dict():
                return {key: edited(each, is_text) for key, each in value.items()}
            case str() if value and is_text:
                return edit(value)
        return value

    changes = {}
    for name, parts in _fields(type(record)).items():
        is_kept = _Mark.IDENTIFIER in parts or (_Mark.LOCATION in parts and not locations)
        may_hold_text = str in parts or Any in parts
        changes[name] = edited(getattr(record, name), may_hold_text and not is_kept)
    return record.model_copy(update=changes)
