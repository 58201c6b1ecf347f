"""Starts the child processes of `decide up`, restarts them with backoff, and stops them."""

import contextlib
import signal
import time
from dataclasses import dataclass, field

import psutil
import structlog

from decide.local.launching import launch
from decide.settings import home

_CHILDREN_FILE = "children.json"
_SUPERVISOR_FILE = "supervisor.json"
_GRACE = 5.0  # Seconds between SIGTERM and SIGKILL.
_MIN_BACKOFF = 0.1
_MAX_BACKOFF = 5.0
_STEADY_AFTER = 10.0  # A child that ran for this many seconds has its backoff reset.

log = structlog.get_logger()


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] | None = None
    descriptors: tuple[int, ...] = ()
    roles: tuple[str, ...] = ()
    """The workers that it runs."""
    process: psutil.Process | None = field(default=None, init=False)
    started_at: float = field(default=0.0, init=False)
    pause: float = field(default=_MIN_BACKOFF, init=False)
    restart_at: float | None = field(default=None, init=False)

    @property
    def exit_code(self) -> int | None:
        with contextlib.suppress(psutil.TimeoutExpired):
            return self.process.wait(0) if self.process else None
        return None


class Supervisor:
    def __init__(self) -> None:
        self.children: list[Child] = []

    def start(self, child: Child) -> None:
        child.process = launch(child.command, child.environment, child.descriptors)
        child.started_at = time.monotonic()
        child.restart_at = None
        if child not in self.children:
            self.children.append(child)
        _record(_CHILDREN_FILE, [each.process for each in self.children if each.process])

    def running(self) -> list[Child]:
        return [child for child in self.children if child.exit_code is None]

    def restart_the_dead(self) -> bool:
        """Returns whether a child is still waiting for its restart."""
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
        return any(child.restart_at for child in self.children)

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


def _record(file: str, processes: list[psutil.Process]) -> None:
    """Writes the processes' IDs to a file in the data folder, for `_still_running`."""
    with contextlib.suppress(OSError):  # A full disk must not stop a process from starting.
        home.write(file, {str(each.pid): _creation_time(each) for each in processes})


def _still_running(file: str) -> list[psutil.Process]:
    """The live processes among those whose IDs a file in the data folder records."""
    running = []
    for pid, created_at in home.read(file).items():
        with contextlib.suppress(psutil.Error):
            # The creation time tells our process from a later one with the same ID.
            process = psutil.Process(int(pid))
            if _creation_time(process) == created_at and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


def end_leftovers() -> None:
    """Stops the children of a supervisor that was killed, where the system did not."""
    _terminate(_still_running(_CHILDREN_FILE))


def note_the_supervisor() -> None:
    """Records this process, for `end_supervisor`."""
    _record(_SUPERVISOR_FILE, [psutil.Process()])


def end_supervisor() -> bool:
    """Stops the data folder's `decide up` from another process. Returns whether one ran."""
    running = _still_running(_SUPERVISOR_FILE)
    for supervisor in running:
        with contextlib.suppress(psutil.Error):
            supervisor.terminate()
    # It is not this process's child, so it can linger as a zombie, which `wait` takes for alive.
    give_up = time.monotonic() + 5 * _GRACE
    while (remaining := _still_running(_SUPERVISOR_FILE)) and time.monotonic() < give_up:
        time.sleep(_MIN_BACKOFF)
    _terminate(remaining)
    return bool(running)
