"""Builds the `Actions` header, which adds answer buttons to a push notification from ntfy."""

import base64
import re

from decide.domain.model import previews
from decide.domain.model.decision import Decision
from decide.domain.text import shorten

_BUTTONS = 3
_BUTTON_CHARS = 24


def build_header(decision: Decision, link: str) -> str:
    """With over three options, shows two, the recommended first, and a link to all of them."""
    if decision.multiple:
        return ""
    numbers = list(range(1, len(decision.options) + 1))
    if overflow := len(numbers) > _BUTTONS:
        numbers = sorted(numbers, key=lambda n: n != decision.recommended)[: _BUTTONS - 1]
    actions = []
    for number in numbers:
        # These characters structure the header.
        label = re.sub(r"""[,;="'\\]""", " ", decision.option_labels[number - 1])
        label = f"{number}. {shorten(label, _BUTTON_CHARS)}"
        preview = previews.of_option(decision, number)
        if preview.affects == "work":
            label += " (releases work)" if preview.releases else " (holds work)"
        # The event count is the revision, by which a tap on an outdated notice is refused.
        target = f"{link}/{number}/{decision.events}"
        actions.append(f"http, {label}, {target}, method=POST, clear=true")
    if overflow:
        actions.append(f"view, All options, {link}")
    value = "; ".join(actions)
    if value.isascii():
        return value
    return f"=?UTF-8?B?{base64.b64encode(value.encode()).decode()}?="
