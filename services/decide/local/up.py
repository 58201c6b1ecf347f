"""`decide up`: a whole service in one data folder."""

import asyncio
import os
import signal
import tempfile
import threading
import time
import urllib.request
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from decide.cli.common import note
from decide.domain.errors import (
    ArchiveDown,
    BadSettings,
    Conflict,
    DecideError,
    Paused,
    Unauthenticated,
    Unreachable,
)
from decide.domain.model.names import OWNER, Role
from decide.local import log_files, redis_server, settings_warnings
from decide.local.installation_watch import InstallationWatch, Upgraded
from decide.local.launching import DECIDE, STOP_SIGNALS, prepare_to_fork
from decide.local.listener import DEFAULT_PORT, LISTENER_VARIABLE, listen
from decide.local.redis_log import Damage, RedisLog
from decide.local.supervisor import Child, Supervisor, end_leftovers, note_the_supervisor
from decide.local.watchdog import Watchdog, is_beating
from decide.local.welcome import Started
from decide.local.workers import Workers
from decide.runtime import logs
from decide.settings import home
from decide.settings.environment import ARCHIVE_VARIABLE, archive_url, environment, own_archive_url
from decide.settings.live import LAST_GOOD_VARIABLE, LiveSettings
from decide.store import startup
from decide.store.access import credentials, grants, roster, sign_ins
from decide.store.archive import access, consistency
from decide.store.operations import heartbeats
from decide.store.server import faults
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES, connect
from decide.store.server.health import is_up

_LONGEST_SOCKET_PATH = 100
_TICK = 0.05
_IDLE_TICK = 1.0
_WAIT_FOR_OUTSIDE_REDIS = 5.0


class _Stop(BaseException):
    pass


def _on_signal(_number: int, _frame: object) -> None:
    _handle_signals(signal.SIG_IGN)  # A second Ctrl-C must not cut the clean-up short.
    raise _Stop


def _handle_signals(handler: Any) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)


Welcome = Callable[[Started], None]
"""Prints that the service is up."""


def run(port: int | None, welcome: Welcome) -> None:
    """Runs the service until a signal stops it, or until another release is installed."""
    logs.configure("up", environment().log_level)
    os.umask(0o077)
    _handle_signals(_on_signal)
    installation = InstallationWatch()
    with suppress(_Stop), ExitStack() as cleanup:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        supervise = _start(port, cleanup, welcome)
        while not installation.has_changed():
            time.sleep(supervise())
            log_files.rotate()
        # A request to stop now waits for the new release, which inherits it.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        raise Upgraded


@contextmanager
def any_service() -> Iterator[bool]:
    """Starts a temporary service, unless one is configured or running. Yields whether it did."""
    if os.environ.get("DECIDE_URL") or home.read(home.LOGIN) or is_running():
        yield False
        return
    prepare_to_fork()
    os.environ.setdefault("DECIDE_LOG_LEVEL", "error")
    logs.configure("up", environment().log_level)
    os.umask(0o077)
    with ExitStack() as cleanup:
        supervise = _start(None, cleanup, lambda _: None)
        busy = threading.Lock()

        def keep_running() -> None:
            while True:  # If this thread ended, Linux would kill the processes that it started.
                with busy:
                    pause = supervise()
                time.sleep(pause)

        threading.Thread(target=keep_running, daemon=True).start()
        cleanup.callback(busy.acquire)
        yield True


def is_running() -> bool:
    with ExitStack() as cleanup:
        try:
            _lock(home.folder(), cleanup)
        except Conflict:
            return True
    return False


def _start(port: int | None, cleanup: ExitStack, welcome: Welcome) -> Callable[[], float]:
    """Starts every process, and returns a function that keeps them running.

    That function returns the seconds after which to call it again.
    """
    folder = home.folder()
    variables = environment()
    _use_own_archive()
    _lock(folder, cleanup)
    note_the_supervisor()
    end_leftovers()
    (folder / "settings").mkdir(exist_ok=True)
    last_good = folder / "last-good-settings.json"
    last_good.unlink(missing_ok=True)
    settings = LiveSettings(home.settings_folder(), with_secrets=True, last_good=last_good)
    stored = home.read(home.SERVICE)
    port = stored.get("port", DEFAULT_PORT) if port is None else port
    listener = cleanup.enter_context(listen("127.0.0.1", port))
    port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    supervisor = Supervisor()
    redis_log = RedisLog(folder / "redis")
    damage = None if variables.redis_url else redis_log.check()
    redis_url = variables.redis_url or _start_redis(supervisor, folder / "redis", cleanup)
    cleanup.callback(redis_log.note_lengths, now=True)
    cleanup.callback(supervisor.stop)
    timeout = _WAIT_FOR_OUTSIDE_REDIS if variables.redis_url else float("inf")
    if damage:
        _retry_until_ready(supervisor, redis_url, partial(_record_damage, damage=damage), timeout)
    try:
        tokens = _retry_until_ready(supervisor, redis_url, partial(_tokens, stored=stored), timeout)
    except Paused as error:
        raise Paused(f"{damage.what} {error}" if damage else str(error)) from None
    access.close()
    cleanup.callback(home.write, home.SERVICE, {**tokens, "port": port})
    public_url = variables.public_url or url
    addresses = {"port": port, "url": url, "public_url": public_url, "redis_url": redis_url}
    home.write(home.SERVICE, tokens | addresses)
    serving_lock = cleanup.enter_context(home.serving())

    inherited = os.environ | {
        "DECIDE_REDIS_URL": redis_url,
        "DECIDE_PUBLIC_URL": public_url,
        LAST_GOOD_VARIABLE: str(last_good),
    }
    if not variables.redis_url:
        inherited["DECIDE_REDIS_FOLDER"] = str(folder / "redis")
    listener_variable = {LISTENER_VARIABLE: str(listener.fileno())}
    descriptors = (listener.fileno(), serving_lock)
    supervisor.start(Child("api", [*DECIDE, "serve"], inherited | listener_variable, descriptors))

    def start_workers() -> None:
        current = settings.current()
        optional = {"chat": current.platforms, "bridge": current.beads.roots}
        workers.start_missing(role for role, is_needed in optional.items() if is_needed)

    def supervise() -> float:
        watchdog.look()
        start_workers()
        redis_log.note_lengths()
        return _TICK if supervisor.restart_the_dead() else _IDLE_TICK

    workers = Workers(supervisor, inherited)
    watchdog = Watchdog(supervisor, redis_url)
    start_workers()
    _retry_until_ready(
        supervisor, redis_url, lambda client: _is_serving(client, supervisor, url), 120
    )
    with_people = settings.current().with_people(
        _retry_until_ready(supervisor, redis_url, roster.read, timeout)
    )
    warnings = settings_warnings.warnings(with_people, public_url)

    def new_sign_in_link() -> str:
        make_link = partial(_sign_in_link, token=tokens["person_token"])
        return url + str(_retry_until_ready(supervisor, redis_url, make_link, timeout))

    welcome(Started(url, new_sign_in_link, [" ".join(damage), *warnings] if damage else warnings))
    return supervise


@contextmanager
def any_redis() -> Iterator[str]:
    """Yields a Redis URL. It starts the data folder's Redis if none is configured or running."""
    with ExitStack() as cleanup:
        if url := environment().redis_url:
            yield url
            return
        _use_own_archive()
        try:
            _lock(home.folder(), cleanup)
        except Conflict:
            yield environment().redis()
            return
        end_leftovers()
        supervisor = Supervisor()
        damage = RedisLog(home.folder() / "redis").check()
        url = _start_redis(supervisor, home.folder() / "redis", cleanup)
        cleanup.callback(supervisor.stop)
        _retry_until_ready(supervisor, url, is_up, float("inf"))
        if damage:
            _retry_until_ready(
                supervisor, url, partial(_record_damage, damage=damage), float("inf")
            )
        yield url


def _use_own_archive() -> None:
    os.environ[ARCHIVE_VARIABLE] = os.environ.get(ARCHIVE_VARIABLE) or own_archive_url()
    archive_url()  # This refuses `none`.


async def _record_damage(client: Redis, damage: Damage) -> bool:
    next_step = f"{damage.next_step} `decide status --retry` clears this."
    await faults.note(client, "damaged log", damage.what, next_step, None)
    return True


def _lock(folder: Path, cleanup: ExitStack) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        cleanup.enter_context(FileLock(folder / "lock", timeout=1))
    except Timeout:
        where = home.read(home.SERVICE).get("url", "starting")
        raise Conflict(
            f"decide is already running on {folder} ({where}). Use that one, or set DECIDE_HOME."
        ) from None
    except OSError as error:
        raise BadSettings(f"Cannot use {folder}: {error.strerror}. Set DECIDE_HOME.") from None


def _start_redis(supervisor: Supervisor, folder: Path, cleanup: ExitStack) -> str:
    folder.mkdir(mode=0o700, exist_ok=True)
    server = redis_server.choose(folder)
    socket_path = folder / "redis.sock"
    if len(bytes(socket_path)) > _LONGEST_SOCKET_PATH:
        socket_path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "redis.sock"
    redis_server.record_writer(folder, server)
    supervisor.start(Child("redis", redis_server.command(server.program, folder, socket_path)))
    return f"unix://{quote(str(socket_path))}"


def _retry_until_ready(
    supervisor: Supervisor, url: str, attempt: Callable[[Redis], Awaitable[Any]], timeout: float
) -> Any:
    """Repeats an attempt until it returns a truthy value, and returns that value.

    A child process that dies meanwhile is an error, except for the chat worker, which is optional.
    """

    async def connected() -> Any:
        async with connect(url) as client:
            return await attempt(client)

    deadline = time.monotonic() + timeout
    cause = "a process did not get ready"
    while time.monotonic() < deadline:
        for child in supervisor.children:
            if child.exit_code is not None and child.name != "chat":
                if child.name == "redis":
                    raise DecideError(RedisLog(home.folder() / "redis").why_redis_stopped())
                raise DecideError(f"{child.name} stopped as it started. Its log is above.")
        try:
            if result := asyncio.run(connected()):
                return result
        except (ArchiveDown, Paused):
            raise
        except OUTAGES as error:
            cause = f"Redis does not answer ({error})"
        time.sleep(_TICK)
    raise Unreachable(f"Cannot start: {cause}.")


async def _tokens(client: Redis, stored: dict[str, Any]) -> dict[str, str]:
    """The owner's token and the agents' token: those of the last run, if they still work."""

    async def reuse_or_create(key: str, name: str, role: Role, pattern: str | None) -> str:
        try:
            await credentials.look_up(client, stored.get(key, ""))
        except Unauthenticated:
            created = await grants.create(client, name, role, pattern=pattern, add=True)
            return created["token"]
        return str(stored[key])

    await consistency.enforce_after_a_restart(client)
    await startup.prepare(client, note)
    return {
        "person_token": await reuse_or_create("person_token", OWNER, "admin", None),
        "agent_token": await reuse_or_create("agent_token", "local/agents", "agent", "*"),
    }


async def _sign_in_link(client: Redis, token: str) -> str:
    return await sign_ins.link(client, await credentials.look_up(client, token))


async def _is_serving(client: Redis, supervisor: Supervisor, url: str) -> bool:
    """Whether every worker that runs has sent a heartbeat, and the API is up."""
    alive = await heartbeats.alive(client)
    if not all(is_beating(child, alive) for child in supervisor.running()):
        return False
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{url}/healthz", timeout=1):
        return True
