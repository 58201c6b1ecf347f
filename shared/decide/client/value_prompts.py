"""Prompts at a terminal, field by field, for a requested value or a tool call's arguments."""

import sys
from collections.abc import Callable
from typing import Any

from decide.client import picker
from decide.domain.errors import BadValue
from decide.domain.model import value_forms
from decide.domain.model.value_forms import ABSENT, Field
from decide.domain.text import one_line, printable


def _prompt_for_field(field: Field, start: str) -> str | None:
    several_lines = field.kind in ("lines", "choices") or "\n" in start
    hints = [field.description, " or ".join(field.choices), *field.constraints]
    if several_lines:
        hints.append("Esc, then Enter, ends it")
    hint = "; ".join(filter(None, hints))
    prompt = one_line(f"{field.name} ({hint}):" if hint else f"{field.name}:")
    return picker.ask_text(prompt, start, several_lines=several_lines)


def ask(schema: dict[str, Any] | None, value: Any, check: Callable[[Any], None]) -> Any:
    """Prompts for every field, starting from `value`, and repeats until `check` accepts the result.

    Returns ABSENT if the person ends the input.
    """
    fields = value_forms.fields_of(schema, value)
    texts = {index: field.text for index, field in enumerate(fields)}
    while True:
        for index, field in enumerate(fields):
            if (typed := _prompt_for_field(field, texts[index])) is None:
                return ABSENT
            texts[index] = typed
        try:
            filled = value_forms.filled_in(fields, texts, value)
            check(filled)
            return filled
        except BadValue as error:
            print(printable(str(error)), file=sys.stderr, flush=True)
