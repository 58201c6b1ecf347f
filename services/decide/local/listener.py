"""The API's socket."""

import contextlib
import resource
import socket

from decide.domain.errors import BadSettings

_OPEN_FILES = 65_536


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=8192)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise BadSettings(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from None


def raise_file_limit() -> None:
    """Each waiting agent holds a socket, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
