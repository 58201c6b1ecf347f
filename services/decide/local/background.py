"""`decide up --at-login` and `decide down`: the service in the background."""

import os
import re
import time

from decide.cli.common import say
from decide.domain.errors import Conflict, DecideError, Unreachable
from decide.local import log_files, preflight, service_managers, up, welcome
from decide.local.launching import own_program
from decide.local.listener import DEFAULT_PORT, listen
from decide.local.supervisor import end_leftovers, end_supervisor
from decide.settings import home, loader

_SAVED_VARIABLES = re.compile(
    r"(DECIDE|OTEL|BEADS|SSL_CERT)_\w+|GT_ROOT|PATH|LANG|TZ|(?i:\w+_proxy)"
)
_FOR_CLIENTS = ("DECIDE_URL", "DECIDE_TOKEN", "DECIDE_ACTOR", "DECIDE_HOME")
_START_TIMEOUT = 120.0
_READY = "decide is up at"


def install(port: int | None) -> None:
    """Starts the service in the background, in place of one that runs, and at each login."""
    home.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    preflight.check()
    manager = service_managers.of_this_system()
    manager.must_be_available()
    last_port = home.read(home.SERVICE).get("port", DEFAULT_PORT)
    if port is not None and port != last_port:
        _free_port(port)
    _stop(manager)
    port = _free_port(last_port if port is None else port)
    home.write(home.SERVICE, home.read(home.SERVICE) | {"port": port})
    home.write(home.AT_LOGIN, _variables_to_save())
    was_installed = manager.file.exists()
    command = [*own_program(), "up", "--in-background"]
    earlier_log = log_files.read()
    try:
        home.write_privately(manager.file, manager.definition(command))
        manager.start()
        logged = _wait_until_up(earlier_log)
    except (DecideError, OSError):
        _stop(manager)
        if not was_installed:
            _remove(manager)
        raise
    if logged is None:  # It may be upgrading a large store.
        raise Unreachable(f"It is still starting. Its log is {log_files.path()}")
    warned = (line for line in logged.splitlines() if line.startswith(welcome.WARNING))
    warnings = [line.removeprefix(welcome.WARNING) for line in warned]
    welcome.in_the_background(home.read(home.SERVICE)["url"], warnings)


def _free_port(port: int) -> int:
    """Checks that nothing listens at the port. For 0, it picks one."""
    with listen("127.0.0.1", port) as trial:
        return int(trial.getsockname()[1])


def _variables_to_save() -> dict[str, str]:
    """Those that the service reads, and those that its settings name as `${VAR}`."""
    named = loader.variables_in(loader.read(home.settings_folder()))
    saved = {
        name: value
        for name, value in os.environ.items()
        if name in named or _SAVED_VARIABLES.fullmatch(name)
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
    os.environ.update(home.read(home.AT_LOGIN))
    up.run(None, _log_the_start)


def _log_the_start(started: welcome.Started) -> None:
    say(*(welcome.WARNING + each for each in started.warnings), f"{_READY} {started.url}")


def down(forever: bool) -> None:
    manager = service_managers.of_this_system()
    starts_at_login = manager.file.exists()
    say("decide has stopped." if _stop(manager) else "decide was not running.")
    if forever:
        if starts_at_login:
            _remove(manager)
        say(f"It does not start at login. Its data is still in {home.folder()}")
    elif starts_at_login:
        say("It starts again at your next login, or with `decide up --at-login`.")


def _stop(manager: service_managers.ServiceManager) -> bool:
    """Stops the data folder's service, however it was started. Returns whether it was running."""
    was_running = home.is_serving()
    if manager.file.exists():
        manager.stop()
    was_running |= end_supervisor()
    if home.folder().exists() and up.is_running():
        raise Conflict(f"Another command is using {home.folder()}. Stop it in its own terminal.")
    end_leftovers()
    return was_running


def _remove(manager: service_managers.ServiceManager) -> None:
    manager.remove()
    (home.folder() / home.AT_LOGIN).unlink(missing_ok=True)
