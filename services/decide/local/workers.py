"""Chooses which worker processes `decide up` runs."""

from collections.abc import Iterable

import structlog

from decide.local.launching import DECIDE
from decide.local.supervisor import Child, Supervisor

_ALWAYS_NEEDED = ("beads", "notifier", "scheduler", "archive")

log = structlog.get_logger()


class Workers:
    """Runs the workers that are always needed in one process, to save memory.

    If that process dies, each gets its own, so that a fault in one cannot keep stopping the rest.
    """

    def __init__(self, supervisor: Supervisor, environment: dict[str, str]) -> None:
        self._supervisor = supervisor
        self._environment = environment
        self._shared = self._start(*_ALWAYS_NEEDED)

    def start_missing(self, optional: Iterable[str]) -> None:
        """Starts a process for each needed role that has none."""
        children = self._supervisor.children
        if self._shared in children and (code := self._shared.exit_code) is not None:
            log.warning("the workers' process died; restarting each in its own", code=code)
            children.remove(self._shared)
        started = {role for child in children for role in child.roles}
        for role in (*_ALWAYS_NEEDED, *optional):
            if role not in started:
                self._start(role)

    def _start(self, *roles: str) -> Child:
        command = [*DECIDE, "worker", *roles]
        child = Child("+".join(roles), command, self._environment, roles=roles)
        self._supervisor.start(child)
        return child
