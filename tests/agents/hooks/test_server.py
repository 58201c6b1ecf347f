"""The server in which a session's hooks run. A hook that uses it never imports click."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from support.processes import eventually
from support.stack import running, unique


class Session:
    def __init__(self, service):
        self.service, self.id = service, unique("session")
        self.variables = {"CLAUDE_PID": str(os.getpid()), "PYTHONPROFILEIMPORTTIME": "1"}

    def start(self, name, **fields):
        event = self.service.folder / unique("event")
        event.write_text(json.dumps({"session_id": self.id, "hook_event_name": name, **fields}))
        with event.open() as stdin:
            arguments = ("hook", "claude-code", "--permissions")
            return self.service.spawn(*arguments, agent=self.id, env=self.variables, stdin=stdin)

    def ask(self):
        self.call = {"tool_name": "Bash", "tool_input": {"command": f"./{unique('task')} é"}}
        hook = self.start("PermissionRequest", **self.call)
        [asked] = eventually(lambda: self.service.person.list(requestor=self.id))
        return hook, asked

    def processes(self):
        found = psutil.process_iter(["cmdline"])
        return [each for each in found if self.id in (each.info["cmdline"] or ())]


def finish(hook: subprocess.Popen):
    """The hook's output, and whether the server made it."""
    out, err = hook.communicate(timeout=30)
    assert hook.returncode == 0, err
    return out and json.loads(out), not re.search(r"\| +click$", err, re.MULTILINE)


@pytest.fixture
def session(service):
    made = Session(service)
    sockets = set(service.home.glob("sessions/*.sock"))
    finish(made.start("UserPromptSubmit", prompt="Fix it"))
    [socket] = eventually(lambda: set(service.home.glob("sessions/*.sock")) - sockets)
    made.socket = Path(socket)
    yield made
    for process in made.processes():
        process.kill()


@pytest.mark.parametrize("change", ["none", "another variable", "the server is killed"])
def test_a_call_is_approved_and_reported_with_the_server_or_without(service, session, change):
    if change == "another variable":
        session.variables["DECIDE_HOOK_TIMEOUT"] = "1m"
    elif change == "the server is killed":
        max(session.processes(), key=psutil.Process.create_time).kill()

    hook, asked = session.ask()
    service.person.resolve(asked.id, 1, rationale="Go on")
    output, was_served = finish(hook)
    after, after_was_served = finish(session.start("PostToolUse", **session.call))

    assert output["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    assert "Go on" in after["hookSpecificOutput"]["additionalContext"]
    assert was_served == after_was_served == (change == "none")
    assert eventually(lambda: service.person.get(asked.id).outcome)["ok"]


def test_a_killed_hook_withdraws_its_question(service, session):
    hook, asked = session.ask()

    hook.send_signal(signal.SIGKILL)

    reason = eventually(lambda: service.person.get(asked.id).cancel_reason)
    assert reason == "Its prompt was closed."


def test_the_server_ends_with_its_watcher(session):
    assert session.socket.stat().st_mode & 0o077 == 0
    watcher, server = sorted(session.processes(), key=psutil.Process.create_time)

    watcher.kill()

    eventually(lambda: running(server), equals=False)
