"""The files through which a session's hooks and its watcher communicate. See `watcher.py`."""

import fcntl
import hashlib
import json
import os
from pathlib import Path
from typing import IO, Any

from decide.settings import home

WAKE_UP = "decide: your user has sent you an instruction."
"""The prompt that wakes an idle agent. The hook that fires for it adds the instruction."""


class SessionFiles:
    def __init__(self, session_id: str) -> None:
        name = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        self.folder = home.folder() / "sessions" / name
        self._known = self.folder / "known.json"
        self._lock = self.folder / "watcher.lock"
        self._woken_for = self.folder / "woken-for"
        self.unread = self.folder / "unread"
        """Has the ID of the last instruction, while the service holds any for the session."""
        self.stop = self.folder / "stop"
        """Has the words of a stop that was taken, until the turn has ended."""
        self.waker = self.folder / "waker"
        """Has the ID of the process that wakes Claude Code."""

    def known(self) -> dict[str, Any]:
        """The agent's `pid` and `runtime`, and the fields of its latest reports."""
        return dict(json.loads(read(self._known) or "{}"))

    def remember(self, **fields: Any) -> None:
        home.write_privately(self._known, json.dumps(self.known() | fields))

    def lock_for_a_watcher(self) -> IO[bytes] | None:
        """The locked file, which stays locked while it is open. None if a watcher has it."""
        lock = self._lock.open("ab")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            return None
        return lock

    def is_watched(self) -> bool:
        if not self._lock.exists():
            return False
        if lock := self.lock_for_a_watcher():
            lock.close()
        return lock is None

    def can_be_woken(self) -> bool:
        if self.known().get("runtime") == "codex":
            return self.is_watched()
        try:
            os.kill(int(read(self.waker)), 0)
        except (ValueError, OSError):
            return False
        return True

    def claim_a_wake_up(self) -> bool:
        """Whether the agent is idle with an unread instruction. It is true once for each."""
        instruction = read(self.unread)
        if instruction in ("", read(self._woken_for)) or self.known().get("state") != "idle":
            return False
        self._woken_for.write_text(instruction, encoding="utf-8")
        return True


def read(path: Path) -> str:
    """A file's text, which is empty if there is no such file."""
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""
