"""Detects damage to the append-only file (AOF), in which the local Redis logs every write.

Redis silently accepts a truncated log, and refuses one that ends in zero bytes, as a power cut can
leave it. So the log's length is recorded as it grows, and checked before each start.
"""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from decide.settings import home
from decide.store.server.own_files import DAMAGED

_NOTE_EVERY = 5.0
_PAGE_SIZE = 1 << 16


class Damage(NamedTuple):
    what: str
    next_step: str


class RedisLog:
    def __init__(self, folder: Path) -> None:
        self._aof_directory = folder / "appendonlydir"
        self._lengths_file = folder / "log-lengths.json"
        self._noted: dict[str, int] = {}
        self._noted_at = 0.0

    def _lengths(self) -> dict[str, int]:
        return {each.name: each.stat().st_size for each in self._aof_directory.glob("*.incr.aof")}

    def note_lengths(self, *, now: bool = False) -> None:
        if now or time.monotonic() - self._noted_at >= _NOTE_EVERY:
            self._noted_at = time.monotonic()
            with contextlib.suppress(OSError):  # The disk may be full, or Redis rewriting its log.
                if (lengths := self._lengths()) != self._noted:
                    home.write_privately(self._lengths_file, json.dumps(lengths))
                    self._noted = lengths

    def check(self) -> Damage | None:
        """Reports lost bytes or trailing zeros. It backs up damaged files, then trims the zeros."""
        noted = json.loads(self._lengths_file.read_text()) if self._lengths_file.exists() else {}
        lengths = self._lengths()
        trimmed = {name: _length_without_zeros(self._aof_directory / name) for name in lengths}
        zeros = sum(lengths.values()) - sum(trimmed.values())
        lost = sum(max(noted.get(name, 0) - length, 0) for name, length in trimmed.items())
        if not (zeros or lost):
            return None
        copy = self._aof_directory.with_name(f"{DAMAGED}{time.strftime('%Y%m%dT%H%M%S')}")
        shutil.copytree(self._aof_directory, copy, dirs_exist_ok=True)
        for name, length in trimmed.items():
            os.truncate(self._aof_directory / name, length)
        self.note_lengths(now=True)
        kept = f"A copy of the damaged files is in {copy}."
        if lost:
            what = f"DATA WAS LOST: Redis's log is {lost:,} bytes shorter than it was. {kept}"
            return Damage(
                what, "Restore a backup into a new DECIDE_HOME, or go on without those writes."
            )
        what = f"Redis's log ended in {zeros:,} zero bytes, as after a power cut."
        return Damage(f"{what} They were cut off. {kept}", "No write is known to be lost.")

    def why_redis_stopped(self) -> str:
        server_log = self._aof_directory.with_name("server.log")
        lines = server_log.read_text(errors="replace").splitlines() if server_log.exists() else []
        warnings = [each.partition(" # ")[2] for each in lines[-6:] if " # " in each]
        said = f"Redis stopped as it started: {' '.join(warnings[-2:]) or 'it gave no reason'}"
        if any("append only file" in each or "AOF" in each for each in warnings[-2:]):
            manifest = self._aof_directory / "appendonly.aof.manifest"
            return (
                f"{said}\nIts log is damaged. Restore a backup into a new DECIDE_HOME. Or copy "
                f"{self._aof_directory}, and then drop all that follows the damage: "
                f"redis-check-aof --fix {manifest}"
            )
        return f"{said}\nIts log is {server_log}."


def _length_without_zeros(path: Path) -> int:
    with path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - _PAGE_SIZE, 0))
            if kept := len(file.read(end - start).rstrip(b"\0")):
                return start + kept
            end = start
    return 0
