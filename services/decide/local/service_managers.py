"""Has the system run `decide up` at each login: systemd on Linux, and launchd on macOS."""

import os
import plistlib
import subprocess
import sys
import zlib
from abc import ABC, abstractmethod
from pathlib import Path

from decide.domain.errors import BadSettings
from decide.settings import data_folder, home

_STOP_TIMEOUT = 30
_RESTART_AFTER = 5
"""Both in seconds. A service is restarted only after a failure, and never after a stop."""


class ServiceManager(ABC):
    file: Path
    """Where the system reads the service's definition."""

    def __init__(self) -> None:
        folder = home.folder()
        is_the_usual = folder == Path(data_folder.default_path())
        self.name = "decide" if is_the_usual else f"decide-{zlib.crc32(bytes(folder)):08x}"

    @abstractmethod
    def definition(self, command: list[str]) -> str:
        """The text of `file`."""

    @abstractmethod
    def must_be_available(self) -> None:
        """Raises `BadSettings` where the user has no such manager, as in a container."""

    @abstractmethod
    def start(self) -> None:
        """Starts the service now, and at each login."""

    @abstractmethod
    def stop(self) -> None:
        """Stops the service until the next login."""

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)


class Systemd(ServiceManager):
    def __init__(self) -> None:
        super().__init__()
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / f"{self.name}.service"

    def definition(self, command: list[str]) -> str:
        # The colon keeps systemd from expanding variables in the command.
        return f"""\
[Unit]
Description=decide: questions and approvals from AI agents

[Service]
ExecStart={_quoted(":" + command[0])} {" ".join(map(_quoted, command[1:]))}
Environment={_quoted(f"DECIDE_HOME={home.folder()}")}
Restart=on-failure
RestartSec={_RESTART_AFTER}
# Only the supervisor is told to stop, so that it can stop Redis last.
KillMode=mixed
TimeoutStopSec={_STOP_TIMEOUT}

[Install]
WantedBy=default.target
"""

    def must_be_available(self) -> None:
        _run("systemctl", "--user", "show", "--property=Version")

    def start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", self.file.name)

    def stop(self) -> None:
        _run("systemctl", "--user", "stop", self.file.name, check=False)

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", self.file.name, check=False)
        super().remove()
        _run("systemctl", "--user", "daemon-reload", check=False)


def _quoted(word: str) -> str:
    """One word of a systemd unit."""
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return f'"{word.translate(str.maketrans(escapes))}"'


class Launchd(ServiceManager):
    def __init__(self) -> None:
        super().__init__()
        self._label = f"local.{self.name}"
        self._domain = f"gui/{os.getuid()}"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self._label}.plist"

    def definition(self, command: list[str]) -> str:
        agent = {
            "Label": self._label,
            "ProgramArguments": command,
            "EnvironmentVariables": {"DECIDE_HOME": str(home.folder())},
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RESTART_AFTER,
            "ExitTimeOut": _STOP_TIMEOUT,
            "ProcessType": "Interactive",  # Agents wait for it, so it must not be throttled.
        }
        return plistlib.dumps(agent).decode()

    def must_be_available(self) -> None:
        _run("launchctl", "print", self._domain)

    def start(self) -> None:
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        _run("launchctl", "bootout", f"{self._domain}/{self._label}", check=False)


def of_this_system() -> ServiceManager:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _run(*command: str, check: bool = True) -> None:
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        cause = result.returncode and (result.stderr.strip() or f"exit code {result.returncode}")
    except FileNotFoundError:
        cause = "it is not installed"
    if cause and check:
        raise BadSettings(
            f"`{' '.join(command)}` failed ({cause}), so decide cannot start at login here. "
            "Run `decide up` in a terminal."
        )
