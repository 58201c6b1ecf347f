"""Chooses the browser's own control for a field of a requested value, where one fits its schema."""

import math
import re
from typing import Any

from decide.domain.model.value_forms import Field

_BY_FORMAT = {
    "date": ("date", r"\d{4}-\d\d-\d\d"),
    "date-time": ("datetime-local", r"\d{4}-\d\d-\d\dT\d\d:\d\d"),
    "email": ("email", r"\S+@\S+"),
    "uri": ("url", r"\w+:\S+"),
}
"""Each format's type of input, and the text that it holds without changing it."""


def native_attributes(field: Field, text: str) -> dict[str, Any]:
    """The attributes of an `<input>` that checks the field as it is typed. Empty if none would."""
    schema = field.schema
    if field.kind == "text":
        kind, fitting = _BY_FORMAT.get(str(schema.get("format")), ("", ""))
        return {"type": kind} if kind and (not text or re.fullmatch(fitting, text)) else {}
    lowest = schema.get("minimum", schema.get("exclusiveMinimum"))
    highest = schema.get("maximum", schema.get("exclusiveMaximum"))
    is_plain = re.fullmatch(r"(-?\d+(\.\d+)?)?", text)
    if field.kind != "number" or (lowest, highest) == (None, None) or not is_plain:
        return {}
    if schema.get("type") != "integer":
        return {"type": "number", "min": lowest, "max": highest, "step": "any"}
    # A browser counts its steps from the minimum.
    return {"type": "number", "min": lowest and math.ceil(lowest), "max": highest}
