"""`decide up --at-login` and `decide down`: the service in the background."""

import os
import sys
import time
from pathlib import Path

from decide.cli.common import say
from decide.domain.errors import DecideError, Unreachable
from decide.local import log_files, redis_server, service_managers, up, welcome
from decide.local.listener import DEFAULT_PORT, listen
from decide.local.supervisor import end_supervisor
from decide.settings import home, loader
from decide.settings.environment import environment

_SAVED = "at-login.json"
"""The variables of the terminal in which `decide up --at-login` was run."""
_SAVED_VARIABLES = ("DECIDE_", "OTEL_", "BEADS_", "SSL_CERT_", "GT_ROOT", "PATH", "LANG", "TZ")
_FOR_CLIENTS = ("DECIDE_URL", "DECIDE_TOKEN", "DECIDE_ACTOR", "DECIDE_HOME")
_START_TIMEOUT = 120.0
_READY = "decide is up at"


def install(port: int | None) -> None:
    """Starts the service in the background, in place of one that runs, and at each login."""
    home.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    _must_be_able_to_start()
    manager = service_managers.of_this_system()
    _stop(manager)
    stored = home.read(home.SERVICE)
    with listen("127.0.0.1", stored.get("port", DEFAULT_PORT) if port is None else port) as trial:
        home.write(home.SERVICE, stored | {"port": trial.getsockname()[1]})
    home.write(_SAVED, _variables_to_save())
    command = [str(Path(sys.argv[0]).absolute()), "up", "--in-background"]
    earlier_log = log_files.read()
    try:
        home.write_privately(manager.file, manager.definition(command))
        manager.start()
        logged = _wait_until_up(earlier_log)
    except (DecideError, OSError):
        _stop(manager)
        _remove(manager)
        raise
    if logged is None:  # It may be upgrading a large store.
        raise Unreachable(f"It is still starting. Its log is {log_files.path()}")
    warned = (line for line in logged.splitlines() if line.startswith(welcome.WARNING))
    warnings = [line.removeprefix(welcome.WARNING) for line in warned]
    welcome.in_the_background(home.read(home.SERVICE)["url"], warnings)


def _must_be_able_to_start() -> None:
    """Finds the usual faults before a service that runs is stopped."""
    folder = home.settings_folder()
    loader.parse(folder, loader.read(folder), with_secrets=True)
    if not environment().redis_url:
        redis_server.choose(home.folder() / "redis")


def _variables_to_save() -> dict[str, str]:
    """Those that the service reads, and those that its settings name as `${VAR}`."""
    named = loader.variables_in(loader.read(home.settings_folder()))
    saved = {
        name: value
        for name, value in os.environ.items()
        if name in named or name.startswith(_SAVED_VARIABLES) or name.upper().endswith("_PROXY")
    }
    saved["DECIDE_SETTINGS"] = str(home.settings_folder())  # It may be a relative path.
    return {name: value for name, value in saved.items() if name not in _FOR_CLIENTS}


def _wait_until_up(earlier_log: str) -> str | None:
    """Returns what the service has logged as it started, or None if it takes too long."""
    give_up = time.monotonic() + _START_TIMEOUT
    while _READY not in (logged := log_files.read().removeprefix(earlier_log)):
        if time.monotonic() > give_up:
            return None
        # `main` starts its message for a failure in this way.
        if "\ndecide: " in f"\n{logged}":
            last_lines = "\n".join(logged.splitlines()[-5:])
            raise DecideError(f"It did not start. From {log_files.path()}:\n{last_lines}")
        time.sleep(0.1)
    return logged


def run() -> None:
    """Runs the service as the system starts it: with the saved variables, and a log file."""
    log_files.take_over_the_output()
    os.environ.update(home.read(_SAVED))
    up.run(None, _log_the_start)


def _log_the_start(started: welcome.Started) -> None:
    say(*(welcome.WARNING + each for each in started.warnings), f"{_READY} {started.url}")


def down(forever: bool) -> None:
    manager = service_managers.of_this_system()
    starts_at_login = manager.file.exists()
    say("decide has stopped." if _stop(manager) else "decide was not running.")
    if starts_at_login and forever:
        _remove(manager)
        say(f"It no longer starts at login. Its data is still in {home.folder()}")
    elif starts_at_login:
        say("It starts again at your next login, or with `decide up --at-login`.")


def _stop(manager: service_managers.ServiceManager) -> bool:
    """Stops the data folder's service, however it was started. Returns whether it was running."""
    was_running = home.is_serving()
    if manager.file.exists():
        manager.stop()
    return end_supervisor() or was_running


def _remove(manager: service_managers.ServiceManager) -> None:
    manager.remove()
    (home.folder() / _SAVED).unlink(missing_ok=True)
