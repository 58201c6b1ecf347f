"""The files through which a session's hooks and its watcher communicate. See `watcher.py`."""

import fcntl
import hashlib
import json
import os
from pathlib import Path
from typing import IO, Any

from decide.domain import json_values
from decide.settings import home

WAKE_UP = "decide: your user has sent you an instruction."
"""The prompt that wakes an idle agent. The hook that fires for it adds the instruction."""
LOCAL_FIELDS = ("pid", "runtime", "has_task", "is_interrupted")
"""The fields of `SessionFiles.known` that are never sent to the service."""


class SessionFiles:
    def __init__(self, session_id: str) -> None:
        self.folder = home.folder() / "sessions" / short_hash(session_id)
        self._known = self.folder / "known.json"
        self._lock = self.folder / "watcher.lock"
        self.woken = self.folder / "woken"
        """Exists from a wake-up until the turn that it starts."""
        self.unread = self.folder / "unread"
        """Exists while the service has unread instructions for the session.

        It holds the last one's ID. For a stop it is empty, since a stop must wake no agent.
        """
        self.stop = self.folder / "stop"
        """Has the words of a stop that was taken, until the turn has ended."""
        self.waker = self.folder / "waker"
        """Has the ID of the process that wakes Claude Code."""

    def known(self) -> dict[str, Any]:
        """The `LOCAL_FIELDS`, and the fields of the agent's latest reports."""
        return dict(json.loads(read(self._known) or "{}"))

    def remember(self, **fields: Any) -> None:
        home.write_privately(self._known, json.dumps(self.known() | fields))

    def forget_task(self, sent: str | None) -> None:
        """Drops this copy of a task once it is sent, since a redaction could not reach it here."""
        if sent and self.known().get("task") == sent:
            self.remember(task="")

    def note_unread(self, instruction_id: str, *, is_a_stop: bool) -> None:
        home.write_privately(self.unread, "" if is_a_stop else instruction_id)

    def _claim_of(self, instruction_id: str) -> Path:
        return self.folder / f"claimed-{short_hash(instruction_id)}"

    def claim(self, instruction_id: str) -> bool:
        """True once for each instruction, even if several hooks run at the same time."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._claim_of(instruction_id).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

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
        known = self.known()
        if known.get("runtime") == "codex":  # After Esc, it leaves queued messages unread.
            return self.is_watched() and not known.get("is_interrupted")
        try:
            os.kill(int(read(self.waker)), 0)
        except (ValueError, OSError):
            return False
        return True

    def claim_a_wake_up(self) -> bool:
        """Whether the agent is idle with words to read. It is true once between two turns."""
        instruction_id = read(self.unread)
        if not instruction_id or self._claim_of(instruction_id).exists() or self.woken.exists():
            return False
        if self.known().get("state") != "idle" or not self.can_be_woken():
            return False
        self.woken.touch()
        return True


def short_hash(*parts: object) -> str:
    """Stands for any values in a file's name."""
    return hashlib.sha256(json_values.canonical(parts).encode()).hexdigest()[:16]


def read(path: Path) -> str:
    """A file's text, which is empty if there is no such file."""
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""
