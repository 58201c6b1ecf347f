"""An apprise plugin that mails agents in Gas Town, an agent orchestrator, with `gt mail send`."""

import re
import subprocess
from typing import Any

from apprise.plugins.base import NotifyBase

from decide.delivery.pacing import Failure
from decide.domain.masking import masked
from decide.domain.model.names import OWNER
from decide.domain.text import shorten

_TIMEOUT = 20
_NO_SUCH_ADDRESS = re.compile(
    r"(?:unknown|invalid) (?:recipient|address)|no agent found", re.IGNORECASE
)


class NotifyGasTown(NotifyBase):
    service_name = "Gas Town"
    protocol = "gt"
    body_maxlen = 400_000
    request_rate_per_sec = 0

    def __init__(self, address: str, town: str, *, wake: bool) -> None:
        super().__init__()
        self._address = "overseer" if address == OWNER else address
        self._town = town
        self._wake = wake
        self.failure: Failure | None = None
        """Why the last mail was not sent, in gt's own words."""

    def url(self, *_args: Any, **_kwargs: Any) -> str:
        return "gt://"

    def send(self, body: str, title: str = "", *_args: Any, **_kwargs: Any) -> bool:
        # Without `--from`, gt treats the mail as a note to self, and notifies nobody. Without
        # `--type reply`, gt wakes the recipient a second time, to ask for a reply.
        command = ["gt", "mail", "send", self._address, "-s", title, "--stdin"]
        command += ["--from", "decide", "--type", "reply", *([] if self._wake else ["--no-notify"])]
        try:
            done = subprocess.run(
                command, input=body.encode(), cwd=self._town, timeout=_TIMEOUT, capture_output=True
            )
        except (OSError, subprocess.SubprocessError):
            self.failure = Failure("`gt mail send` could not be run, or did not end in time")
            return False
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").partition("Usage:")[0]
            cause = f"gt says: {shorten(masked(said), 200)}"
            self.failure = Failure(cause, is_final=bool(_NO_SUCH_ADDRESS.search(said)))
        return not done.returncode
