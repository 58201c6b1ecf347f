"""A small process beside each Claude Code or Codex session, which its hooks start.

It does what no hook can. It sends heartbeats, reports an agent that was killed, and wakes an idle
Codex. It also leaves a file when an instruction arrives, so that the hook after each tool call need
not ask the service, and starts the server in which those hooks run. It exits with its agent.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from typing import Any

from decide.agents.hooks import server
from decide.agents.hooks.hook_run import TIMEOUT, Runtime
from decide.agents.hooks.session_files import LOCAL_FIELDS, WAKE_UP, SessionFiles, read
from decide.client import Client, DecideError, claude_sessions, last_away
from decide.client.identity import Identity
from decide.client.sessions import session_path
from decide.client.transport import Call
from decide.settings import home

_HEARTBEAT_EVERY = 5.0
_RETRY_EVERY = 2.0
_REPORT_AGAIN_AFTER = 3600.0
"""So that the record of a session that stays idle for days does not expire."""
_STATUS_SETTLES_IN = 2.0
_WAKER_LOOKS_EVERY = 0.25


def agent_pid(runtime: Runtime) -> int | None:
    """The process of the agent that runs this hook, if one does."""
    if runtime == "claude-code":
        return int(os.environ.get("CLAUDE_PID", 0)) or None
    import psutil

    with contextlib.suppress(psutil.Error):
        ancestors = psutil.Process().parents()[:3]  # A shell or a launcher may lie between.
        return next((each.pid for each in ancestors if each.name().startswith("codex")), None)
    return None


def start(session_id: str, files: SessionFiles) -> None:
    """Starts the session's watcher, unless it has one."""
    if (lock := files.lock_for_a_watcher()) is None:
        return
    # -P keeps the project's own modules from being imported.
    command = [sys.executable, "-P", "-m", __name__, session_id]
    with lock:
        subprocess.Popen(
            command,
            stdin=lock,  # The watcher holds the lock from here on.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def wait_for_a_wake_up(files: SessionFiles) -> bool:
    """Waits until an idle Claude Code has an instruction. False once another process takes over."""
    own_pid = str(os.getpid())
    home.write_privately(files.waker, own_pid)
    while read(files.waker) == own_pid:  # The watcher deletes the file when the agent has gone.
        if files.claim_a_wake_up():
            files.waker.unlink()
            return True
        time.sleep(_WAKER_LOOKS_EVERY)
    return False


def _is_running(pid: int) -> bool:
    import psutil

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


class _Watcher:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._files = SessionFiles(session_id)
        runtime = self._files.known()["runtime"]
        self._client = Client(identity=Identity(runtime=runtime, always_agent=True))
        self._last_unread: str | None = None
        self._could_be_woken: bool | None = None
        self._reported_at = time.monotonic()

    def run(self) -> None:
        while (known := self._files.known()) and known.get("state") != "ended":
            if not _is_running(known["pid"]):
                break
            try:
                self._step()
            except (DecideError, OSError, subprocess.SubprocessError):
                time.sleep(_RETRY_EVERY)
        # If this fails, the service finds by itself that the heartbeats have stopped.
        with contextlib.suppress(DecideError, OSError):
            has_ended = self._files.known().get("state") == "ended"
            self._report(state="ended" if has_ended else "lost")
        shutil.rmtree(self._files.folder, ignore_errors=True)

    def _report(self, **fields: Any) -> None:
        known = self._files.known()
        stored = {name: value for name, value in known.items() if name not in LOCAL_FIELDS}
        self._client.report_session(self._session_id, timeout=TIMEOUT, **stored | fields)
        self._files.forget_task(known.get("task"))
        self._reported_at = time.monotonic()

    def _step(self) -> None:
        files = self._files
        path = session_path(self._session_id, "heartbeat")
        query = {"last_unread": self._last_unread}
        call = Call("POST", path, query, wait=_HEARTBEAT_EVERY, timeout=TIMEOUT)
        beat = self._client.transport.send(call)
        last_away.remember(beat["away"])
        self._last_unread = beat["last_unread"]
        if self._last_unread:
            files.note_unread(self._last_unread, is_a_stop=beat["is_a_stop"])
        else:
            files.unread.unlink(missing_ok=True)
        known = files.known()
        if known["runtime"] == "claude-code":
            self._follow_claudes_status(known, has_questions=beat["has_questions"])
        elif files.claim_a_wake_up():
            self._wake_codex(known["pid"])
        can_be_woken = files.can_be_woken()
        is_due = time.monotonic() - self._reported_at > _REPORT_AGAIN_AFTER
        on_record = (beat["state"], self._could_be_woken)
        if is_due or known.get("task") or on_record != (files.known()["state"], can_be_woken):
            self._report(can_be_woken=can_be_woken)
            self._could_be_woken = can_be_woken

    def _follow_claudes_status(self, known: dict[str, Any], *, has_questions: bool) -> None:
        """No hook fires when a person presses Esc or answers a dialog. A status file shows it."""
        before = claude_sessions.of_process(known["pid"]).get("status")
        match before, known["state"]:
            case "idle", "working" | "waiting":
                state = "idle"
            case "waiting", "working" if not has_questions:
                state = "waiting"
            case "busy", "waiting":
                state = "working"
            case _:
                return
        time.sleep(_STATUS_SETTLES_IN)  # The file lags behind the hooks.
        status = claude_sessions.of_process(known["pid"]).get("status")
        if status == before and self._files.known() == known:
            self._files.remember(state=state)

    def _wake_codex(self, pid: int) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            program = psutil.Process(pid).exe()
            command = [program, "queue", "--thread", self._session_id, "--message", WAKE_UP]
            subprocess.run(command, stdin=subprocess.DEVNULL, timeout=20)


if __name__ == "__main__":
    with server.serving(sys.argv[1]):
        _Watcher(sys.argv[1]).run()
