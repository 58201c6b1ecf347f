"""Starts the child processes of `decide up`, restarts them with backoff, and stops them."""

import contextlib
import ctypes
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field

import psutil
import structlog

from decide.settings import home

_CHILDREN_FILE = "children.json"
_GRACE = 5.0  # Seconds between SIGTERM and SIGKILL.
_MIN_BACKOFF = 0.1
_MAX_BACKOFF = 5.0
_STEADY_AFTER = 10.0  # A child that ran for this many seconds has its backoff reset.
_PR_SET_PDEATHSIG = 1

log = structlog.get_logger()


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] | None = None
    descriptors: tuple[int, ...] = ()
    process: psutil.Popen | None = field(default=None, init=False)
    started_at: float = field(default=0.0, init=False)
    pause: float = field(default=_MIN_BACKOFF, init=False)
    restart_at: float | None = field(default=None, init=False)

    @property
    def exit_code(self) -> int | None:
        return self.process.poll() if self.process else None


class Supervisor:
    def __init__(self) -> None:
        self.children: list[Child] = []

    def start(self, child: Child) -> None:
        child.process = psutil.Popen(
            child.command,
            env=child.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=child.descriptors,
            # Ctrl-C reaches only the supervisor, which stops Redis last.
            start_new_session=True,
            preexec_fn=_die_with_parent,
        )
        child.started_at = time.monotonic()
        child.restart_at = None
        if child not in self.children:
            self.children.append(child)
        running = {
            str(e.process.pid): _creation_time(e.process) for e in self.children if e.process
        }
        with contextlib.suppress(OSError):  # A full disk must not stop children from starting.
            home.write(_CHILDREN_FILE, running)

    def restart_the_dead(self) -> None:
        now = time.monotonic()
        for child in self.children:
            if child.exit_code is None:
                continue
            if child.restart_at is None:
                steady = now - child.started_at > _STEADY_AFTER
                child.pause = _MIN_BACKOFF if steady else min(child.pause * 2, _MAX_BACKOFF)
                child.restart_at = now + child.pause
                log.warning("a process died; restarting it", child=child.name, code=child.exit_code)
            elif now >= child.restart_at:
                self.start(child)

    def stop(self) -> None:
        """Ends every child. Redis goes last, so that the others can finish their writes."""
        others = [each for each in self.children if each.name != "redis"]
        for group in (others, self.children):
            _terminate([each.process for each in group if each.process and each.exit_code is None])
        (home.folder() / _CHILDREN_FILE).unlink(missing_ok=True)


def _creation_time(process: psutil.Process) -> float | None:
    with contextlib.suppress(psutil.Error):
        return process.create_time()
    return None


def _terminate(processes: list[psutil.Process]) -> None:
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.send_signal(signal_number)
        _, processes = psutil.wait_procs(processes, _GRACE)


def end_leftovers() -> None:
    """Stops the children of a supervisor that was killed, where the system did not."""
    leftovers = []
    for pid, created_at in home.read(_CHILDREN_FILE).items():
        with contextlib.suppress(psutil.Error):
            # The creation time tells our child from a later process with the same ID.
            process = psutil.Process(int(pid))
            if _creation_time(process) == created_at and process.status() != psutil.STATUS_ZOMBIE:
                leftovers.append(process)
    _terminate(leftovers)
