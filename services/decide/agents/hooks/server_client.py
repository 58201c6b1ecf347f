"""Hands a tool call's hook over to its session's server. See `server.py`.

This runs around every tool call, so it imports as little as it can. The exchange is:

1. The hook sends one line of JSON, with its arguments, working directory, event and `fingerprint`.
2. The server replies `ACCEPTED`, or hangs up.
3. The hook sends its stdout and stderr, as file descriptors.
4. The server replies with the exit code, in one byte.
"""

import io
import json
import os
import socket
import sys
import zlib

from decide.settings import data_folder

ACCEPTED = b"+"

_ACCEPT_TIMEOUT = 2.0
_VARIABLES = (
    *("DECIDE_", "BD_", "GT_", "GIT_", "SSL_CERT_"),
    *("CLAUDE_PID", "CLAUDE_PROJECT_DIR", "HOME", "TRACEPARENT"),
)
"""The starts of the names of the variables that change what a hook does."""


def socket_path(session_id: str) -> str:
    name = zlib.crc32(session_id.encode(errors="replace"))  # A socket's path must be short.
    return os.path.join(data_folder.path(), "sessions", f"{name:08x}.sock")


def fingerprint(session_id: str) -> list[object]:
    """What a hook and a server must have in common: session, installation and variables."""
    variables = {name: value for name, value in os.environ.items() if name.startswith(_VARIABLES)}
    return [session_id, __file__, os.stat(__file__).st_mtime_ns, variables]


def run_in_the_server(arguments: list[str]) -> int | None:
    """Returns the hook's exit code, or None if this process has to run the hook itself."""
    if {"-h", "--help", "--wake"} & set(arguments) or sys.stdin.isatty():
        return None
    text = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(text))
    with socket.socket(socket.AF_UNIX) as server:
        try:
            event = json.loads(text)
            if "tool_name" not in event:
                return None
            session_id = str(event["session_id"])
            server.settimeout(_ACCEPT_TIMEOUT)
            server.connect(socket_path(session_id))
            request = [arguments, os.getcwd(), event, fingerprint(session_id)]
            server.sendall(json.dumps(request).encode() + b"\n")
            if server.recv(1) != ACCEPTED:
                return None
            socket.send_fds(server, [b"."], [1, 2])
        except (OSError, ValueError, LookupError, TypeError):
            return None
        server.settimeout(None)
        if code := server.recv(1):
            return code[0]
    print("decide: the hook was killed, so the agent's own prompt takes over.", file=sys.stderr)
    return 0
