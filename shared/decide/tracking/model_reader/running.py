"""Runs the program that asks a model, with a limit on its time and on its output."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from decide.domain import limits
from decide.domain.errors import ReaderFailed
from decide.domain.masking import masked
from decide.domain.text import one_line, shorten

READING = "DECIDE_READING"
"""An environment variable for the child. It disables decide's hooks, which would else recurse."""


class ProcessResult(NamedTuple):
    code: int
    output: str
    errors: str

    def failure(self) -> ReaderFailed:
        detail = one_line(masked((self.errors.strip() or self.output)[-2000:]))[-300:]
        return ReaderFailed(f"it exited with {self.code}" + (f": {detail}" if detail else ""))


def reported_error(problem: str) -> ReaderFailed:
    """Wraps a model's or program's own error text, masking credentials and shortening it."""
    return ReaderFailed(shorten(masked(problem), 300))


def timeout_error(timeout: float) -> ReaderFailed:
    return ReaderFailed(f"it gave no reply in {timeout:g} s. If it is slow, raise --reader-timeout")


def run(
    command: Sequence[str],
    prompt: str,
    timeout: float,
    cwd: Path | None = None,
    variables: Mapping[str, str] = {},
) -> ProcessResult:
    """Runs a program with the prompt as its stdin, in `cwd` or else in an empty directory."""
    # Files, since a pipe would stay open for as long as any child of the program lived.
    with (
        tempfile.TemporaryDirectory() as empty,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(prompt.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd or empty,
                env={**os.environ, **variables, READING: "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise ReaderFailed(f"`{command[0]}` cannot be run ({error.strerror})") from None
        try:
            code = _wait(process, timeout, stdout, stderr)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return ProcessResult(code, _text(stdout), _text(stderr))


def _wait(process: subprocess.Popen[bytes], timeout: float, *written: IO[bytes]) -> int:
    give_up = time.monotonic() + timeout
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
        if any(os.fstat(each.fileno()).st_size > limits.READER_OUTPUT_BYTES for each in written):
            raise ReaderFailed(f"it wrote more than {limits.READER_OUTPUT_BYTES >> 20} MiB")
        if process.returncode is not None:
            return process.returncode
        if time.monotonic() > give_up:
            raise timeout_error(timeout)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
