"""Type annotations that mark a stored field for redaction, masking and reversal.

A plain `str` counts as users' text, so redaction and masking rewrite it unless a tag exempts it. A
reversal is a new decision that replaces the answer of an earlier one.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class _Tag(Enum):
    INHERITED = auto()
    IDENTIFIER = auto()
    LOCATION = auto()
    DATA = auto()


Inherited = Annotated[T, _Tag.INHERITED]
"""A reversal copies this field from the decision that it reverses."""
Identifier = Annotated[str, _Tag.IDENTIFIER]
"""An ID, a name or other text that the service relies on. It is never rewritten."""
Location = Annotated[str, _Tag.LOCATION]
"""Where a question was asked. Only the redaction of a named secret rewrites it."""
Data = Annotated[T, _Tag.DATA]
"""JSON of any shape from a user, such as a call's arguments. It is rewritten as a whole."""


@cache
def _field_types(model: type[BaseModel]) -> dict[str, Any]:
    """Each field's type, with its tags."""
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}


def _tags(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()


def inherited(record: BaseModel) -> dict[str, Any]:
    """The values of the record's `Inherited` fields, including those of nested models."""
    taken_over = {}
    for name, annotation in _field_types(type(record)).items():
        value = getattr(record, name)
        if _Tag.INHERITED in _tags(annotation):
            taken_over[name] = value
        elif isinstance(value, BaseModel) and (nested_values := inherited(value)):
            taken_over[name] = type(value)(**nested_values)
    return taken_over


def _holds_text(annotation: Any, locations: bool) -> bool:
    """Whether a type has a `str` in it, at any depth, that no tag exempts."""
    tags = _tags(annotation)
    if _Tag.IDENTIFIER in tags or (_Tag.LOCATION in tags and not locations):
        return False
    if annotation in (str, Any):
        return True
    return any(_holds_text(each, locations) for each in get_args(annotation))


@cache
def _text_fields(model: type[BaseModel], locations: bool) -> frozenset[str]:
    declared = _field_types(model)
    return frozenset(name for name in declared if _holds_text(declared[name], locations))


@cache
def _data_fields(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(name for name, each in _field_types(model).items() if _Tag.DATA in _tags(each))


def with_text_edited(
    record: M, edit: Callable[[str], str], edit_data: Callable[[Any], Any], *, locations: bool
) -> M:
    """A copy in which every piece of users' text, at any depth, has gone through `edit`.

    A `Data` field goes through `edit_data`. The keys of any other dict stay as they are, so they
    must be identifiers.
    """

    def edited(value: Any, is_text: bool) -> Any:
        match value:
            case BaseModel():
                return with_text_edited(value, edit, edit_data, locations=locations)
            case tuple() | list():
                return type(value)(edited(each, is_text) for each in value)
            case dict():
                return {key: edited(each, is_text) for key, each in value.items()}
            case str() if value and is_text:
                return edit(value)
        return value

    texts = _text_fields(type(record), locations)
    data = _data_fields(type(record))
    changed = {name: edited(value, name in texts) for name, value in record if name not in data}
    changed |= {name: edit_data(v) for name, v in record if name in data and v is not None}
    return record.model_copy(update=changed)
