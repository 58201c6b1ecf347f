"""How a long job on the store says how far it has got."""

import time
from collections.abc import Callable

Progress = Callable[[str, int], None]
"""Is told the step that is under way, and how many records that has dealt with."""


def once_a_second(say: Callable[[str], object]) -> Progress:
    """Passes a line on to `say` once a second, so a quick job says nothing."""
    said_at = time.monotonic()

    def report(step: str, count: int) -> None:
        nonlocal said_at
        if time.monotonic() - said_at >= 1:
            said_at = time.monotonic()
            say(f"{step}: {count:,}")

    return report
