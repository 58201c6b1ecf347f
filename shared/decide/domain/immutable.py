"""The base of the domain's immutable models."""

from functools import cache
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter


class Immutable(BaseModel, frozen=True):
    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed.

        An unknown field, a value of the wrong type and a broken invariant are each an error. mypy
        finds the first two as well, through `tools/mypy_but.py`.
        """
        checked = {
            name: _adapter(type(self), name).validate_python(value)
            for name, value in changes.items()
        }
        copy = self.model_copy(update=checked)
        copy.check_invariants()
        return copy

    def check_invariants(self) -> None:
        """Raises `ValueError` if its fields contradict each other."""


@cache
def _adapter(model: type[BaseModel], name: str) -> TypeAdapter[Any]:
    if name not in model.model_fields:
        raise TypeError(f"{model.__name__} has no field {name!r}")
    return TypeAdapter(model.model_fields[name].rebuild_annotation())
