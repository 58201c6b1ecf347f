"""Opens the API's listening socket, and raises the limit on open files."""

import contextlib
import resource
import socket

from decide.domain.errors import BadSettings

DEFAULT_PORT = 7420
LISTENER_VARIABLE = "DECIDE_LISTEN_FD"
"""Hands the API the socket that `decide up` keeps open, so that calls queue while it restarts."""

_OPEN_FILES = 65_536


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=8192)
    except OSError as error:
        # Drop Python's suffix, " (while attempting to bind on address ...)".
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise BadSettings(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from None


def raise_file_limit() -> None:
    """Allows more open files than the usual 1,024, since each waiting agent holds a socket."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
