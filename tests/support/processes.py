"""Starts real programs, and waits for what they should do."""

import shutil
import socket
import subprocess
import time

import pytest
import redis

from decide.local import redis_server

_UNSET = object()


def eventually(read, seconds=30.0, errors=(), *, equals=_UNSET, contains=_UNSET, until=bool):
    """Calls `read` until its value is as wanted, and returns it. A failure shows the last value.

    With no `equals`, `contains` or `until`, any true value will do. `errors` are tried through.
    """
    __tracebackhide__ = True
    give_up = time.monotonic() + seconds
    while True:
        try:
            value = read()
            if equals is not _UNSET:
                reached, wanted = value == equals, repr(equals)
            elif contains is not _UNSET:
                reached, wanted = contains in value, f"something with {contains!r}"
            else:
                reached, wanted = until(value), "a value that passes the check"
            if reached:
                return value
            assert time.monotonic() < give_up, f"waited {seconds} s for {wanted}; saw {value!r}"
        except (AssertionError, *errors):
            if time.monotonic() >= give_up:
                raise
        time.sleep(0.03)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(*names):
    """The first of these programs that is installed. Without any, the test is skipped."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")


class RedisServer:
    def __init__(self, folder, *options, binary=None, password=None):
        folder.mkdir(exist_ok=True)
        self.port = free_port()
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"
        binary = binary or redis_server.choose(folder).program
        self.command = [
            *(binary, "--dir", folder, "--bind", "127.0.0.1"),
            *("--port", str(self.port), "--save", "", "--logfile", folder / "log"),
            *("--appendonly", "yes", "--appendfsync", "always", *options),
            *(("--requirepass", password) if password else ()),
        ]
        self.client = redis.Redis.from_url(self.url, decode_responses=True, protocol=2)

    def start(self):
        self.process = subprocess.Popen(self.command)
        eventually(self.client.ping, errors=(redis.RedisError,))
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.client.close()
        self.kill()


def certificate(folder):
    """A self-signed one for localhost. Its key is privkey.pem, beside it."""
    made, names = folder / "fullchain.pem", "subjectAltName=DNS:localhost,IP:127.0.0.1"
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", "/CN=localhost", "-addext", names]
    command += ["-keyout", folder / "privkey.pem", "-out", made]
    subprocess.run(command, check=True, capture_output=True)
    return made
