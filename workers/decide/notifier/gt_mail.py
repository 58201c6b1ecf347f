"""An apprise plugin that sends Gas Town's mail, with `gt mail send`."""

import subprocess
from typing import Any

from apprise.plugins.base import NotifyBase

from decide.domain.model.names import OWNER

_TIMEOUT = 20


class NotifyGasTown(NotifyBase):
    service_name = "Gas Town"
    protocol = "gt"
    body_maxlen = 400_000
    request_rate_per_sec = 0

    def __init__(self, address: str, town: str, *, wake: bool) -> None:
        super().__init__()
        self._address = "overseer" if address == OWNER else address
        self._town, self._wake = town, wake

    def url(self, *_args: Any, **_kwargs: Any) -> str:
        return "gt://"

    def send(self, body: str, title: str = "", *_args: Any, **_kwargs: Any) -> bool:
        # The mail nudges its recipient itself. A second wake-up would interrupt the agent.
        command = ["gt", "mail", "send", self._address, "-s", title, "--stdin"]
        if not self._wake:
            command.append("--no-notify")
        try:
            subprocess.run(
                command,
                input=body.encode(),
                cwd=self._town,
                timeout=_TIMEOUT,
                capture_output=True,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            self.logger.warning("gt mail send failed")
            return False
        return True
