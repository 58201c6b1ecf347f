"""Work of a hook that its agent need not wait for.

In the session's server, it is done once the agent has the hook's output. Elsewhere, at once.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_postponed: ContextVar[ExitStack] = ContextVar("postponed")


def defer(work: Callable[[], object]) -> None:
    if postponed := _postponed.get(None):
        postponed.callback(work)
    else:
        work()


@contextmanager
def postponing() -> Iterator[None]:
    """Puts off whatever `defer` is given, until the end of the block."""
    with ExitStack() as postponed:
        _postponed.set(postponed)
        yield
