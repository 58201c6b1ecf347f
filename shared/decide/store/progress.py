"""How a long job on the store says how far it has got."""

import time
from collections.abc import Callable

Progress = Callable[[str, int], None]
"""A callback that gets the current step's name, and how many records it has processed."""


def once_a_second(say: Callable[[str], object]) -> Progress:
    """Passes a line on to `say` once a second, so a quick job says nothing."""
    reported_at = time.monotonic()

    def report(step: str, count: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= 1:
            reported_at = time.monotonic()
            say(f"{step}: {count:,}")

    return report
