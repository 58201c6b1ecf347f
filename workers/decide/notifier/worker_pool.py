"""The notifier's RQ workers: threads that take one job after another, and that `rq info` lists.

A job keeps its worker for as long as its channel hangs. So the pool starts more workers whenever
few are idle, and no job waits behind a hanging one.
"""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable
from typing import Any

import structlog
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.timeouts import TimerDeathPenalty

from decide.store.server.connection import OUTAGES

MIN_IDLE = 4
"""The pool starts a worker whenever fewer than this are idle."""
MAX_IDLE = 8
"""A worker that finishes a job stops if this many others are idle."""

_WORKER_TTL = 20
"""RQ blocks on the queue for 15 s less than this, which must be within the socket's timeout."""
_RECONNECT_AFTER = 1.0
log = structlog.get_logger()


class WorkerPool:
    def __init__(self, queue: Queue, name: str, initializer: Callable[[], object]) -> None:
        """`name` must be unique to this process. `initializer` runs in each worker's thread."""
        self._queue = queue
        self._names = (f"{name}-{number}" for number in itertools.count(1))
        self._initializer = initializer
        self._lock = threading.Lock()
        self._idle: set[str] = set()
        """The names of the workers that have no job, including those that are still starting."""
        self._workers: dict[str, _ThreadWorker] = {}
        self._stopping = threading.Event()

    def top_up(self) -> None:
        """Starts workers until `MIN_IDLE` are idle."""
        with self._lock:
            while len(self._idle) < MIN_IDLE and not self._stopping.is_set():
                name = next(self._names)
                threading.Thread(target=self._run, args=(name,), name=name, daemon=True).start()
                self._idle.add(name)

    def stop(self) -> None:
        """Takes the workers off RQ's list, without waiting for their jobs."""
        self._stopping.set()
        with self._lock:
            workers = list(self._workers.values())
        for worker in workers:
            worker.stop_after_this_job()
        with contextlib.suppress(*OUTAGES):
            for worker in workers:
                worker.register_death()  # type: ignore[no-untyped-call]

    def job_started(self, worker: _ThreadWorker) -> None:
        with self._lock:
            self._idle.discard(worker.name)
        self.top_up()

    def job_ended(self, worker: _ThreadWorker) -> None:
        with self._lock:
            if len(self._idle) < MAX_IDLE:
                self._idle.add(worker.name)
            else:
                worker.stop_after_this_job()

    def _run(self, name: str) -> None:
        """Runs one worker until it is surplus. RQ gives up on some outages, so this restarts it."""
        try:
            self._initializer()
            while name in self._idle_names() and not self._stopping.is_set():
                with contextlib.suppress(*OUTAGES):
                    worker = _ThreadWorker(self, self._queue, name)
                    with self._lock:
                        self._workers[name] = worker
                    worker.work(logging_level="CRITICAL")
                self._stopping.wait(_RECONNECT_AFTER)
        except Exception:
            log.exception("an RQ worker failed, and another takes its place", worker=name)
            self._stopping.wait(_RECONNECT_AFTER)
        finally:
            with self._lock:
                self._idle.discard(name)
                self._workers.pop(name, None)

    def _idle_names(self) -> set[str]:
        with self._lock:
            return set(self._idle)


class _ThreadWorker(SimpleWorker):
    """An RQ worker that runs in a thread, and tells its pool when it is busy."""

    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = _RECONNECT_AFTER

    def __init__(self, pool: WorkerPool, queue: Queue, name: str) -> None:
        super().__init__(
            [queue],
            name,
            connection=queue.connection,
            serializer=queue.serializer,
            worker_ttl=_WORKER_TTL,
        )
        self._pool = pool

    def stop_after_this_job(self) -> None:
        self._stop_requested = True

    def execute_job(self, job: Job, queue: Queue) -> None:
        try:
            self._pool.job_started(self)
            super().execute_job(job, queue)
        finally:
            self._pool.job_ended(self)

    def register_birth(self) -> None:
        # After an outage this worker's own record may remain, and RQ would refuse the name.
        self.connection.delete(self.key)
        super().register_birth()  # type: ignore[no-untyped-call]

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """Also registers the worker again if its record expired, or Redis lost it."""
        if pipeline is None and not self.connection.hexists(self.key, "birth"):
            self.register_birth()
            self.set_state(self.get_state())
        super().heartbeat(timeout, pipeline)

    def _install_signal_handlers(self) -> None:
        """Signals belong to the main thread."""

    def subscribe(self) -> None:
        """RQ's remote commands are not used, and their thread can stall a worker's exit."""

    def procline(self, message: str) -> None:
        """The process's title is not this thread's to change."""
