"""What `decide up` does about a frozen worker, a full disk and a damaged log."""

import os
import resource
import select
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from decide.client import Client, DecideError, Unreachable
from support.processes import eventually, program
from support.stack import running


def problems(stack):
    return stack.json("status")["problem_details"]


def test_a_frozen_worker_is_reported_and_replaced_and_a_full_disk_is_outlived(stack):
    first = stack.up().ask()
    frozen = stack.worker("notifier")
    eventually(lambda: stack.json("status")["workers"][0]["seen_seconds_ago"] < 5)
    frozen.suspend()

    [problem] = eventually(lambda: problems(stack))
    assert "No notifier" in problem["what"] and "decide worker" in problem["next_step"]
    assert problem["since"] < stack.json("status")["at"]
    eventually(lambda: running(frozen), 90, equals=False)
    eventually(lambda: problems(stack), equals=[])

    # A limit on the size of files fails each write as a full disk does, and children inherit it.
    def limit_files(size):
        for each in [psutil.Process(stack.process.pid), *stack.children()]:
            each.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    person, body = stack.http(stack.stored["person_token"]), {"choice": 1}
    limit_files(1)
    assert person.post(f"/v1/decisions/{first.id}/resolve", json=body).status_code == 503
    eventually(lambda: limit_files(resource.RLIM_INFINITY), errors=(psutil.Error,), equals=None)

    eventually(lambda: person.get("/readyz").status_code, 60, equals=200)
    assert stack.person.resolve(stack.ask().id, 1).answer == "JWT"
    assert stack.person.get(first.id).question == first.question


def test_a_damaged_log_is_kept_and_reported(stack):
    asked = stack.up().ask()
    stack.process.terminate()
    stack.process.wait()
    [log] = (stack.home / "redis/appendonlydir").glob("*.incr.aof")
    with log.open("ab") as file:
        file.write(bytes(4096))

    assert "4,096 zero bytes" in stack.up().log
    assert stack.person.get(asked.id).status == "pending"
    assert stack.json("status", "--retry")["problems"] == []
    stack.process.terminate()
    stack.process.wait()
    os.truncate(log, log.stat().st_size // 2)

    refusal = stack.run("up", code=6).stderr
    assert "DATA WAS LOST" in refusal and "decide doctor --recover" in refusal
    stack.run("doctor", "--recover")
    assert stack.up().person.get(asked.id).status == "pending"
    assert len(list((stack.home / "redis").glob("damaged-*"))) == 2

    leaked = stack.ask(context="The password is swordfish")
    assert "redis/damaged-" in stack.run("redact", leaked.id, "--text=swordfish", code=5).stderr
    assert stack.person.get(leaked.id).context == "The password is [redacted]"


def test_after_a_kill_no_token_goes_to_whatever_takes_the_port(stack, monkeypatch):
    monkeypatch.setenv("DECIDE_HOME", str(stack.up().home))
    with Client() as long_lived:
        long_lived.list()
        stack.kill_everything()

        with socket.create_server(("127.0.0.1", stack.stored["port"])) as stranger:
            assert "has stopped" in stack.run("list", code=6).stderr
            with pytest.raises(Unreachable, match="has stopped"):
                long_lived.list()
            assert select.select([stranger], [], [], 0)[0] == []

        stack.up()
        assert long_lived.list() == []


def test_the_status_names_a_disk_that_is_full(stack):
    private_mounts = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*private_mounts, "true"]).returncode:
        pytest.skip("this user may not mount a small disk")
    (disk := stack.home / "redis").mkdir(parents=True)
    wrapper = stack.folder / "decide-on-a-small-disk"
    mounting = f'mount -t tmpfs -o size=80m disk {disk} && exec {stack.program} "$@"'
    wrapper.write_text(f"#!/bin/sh\nexec {' '.join(private_mounts)} sh -c '{mounting}' - \"$@\"\n")
    wrapper.chmod(0o700)
    decide, stack.program = stack.program, wrapper
    stack.up().program = decide
    filler = Path(f"/proc/{stack.process.pid}/root{disk}/filler")

    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(80 << 20))
    with pytest.raises(Unreachable):
        stack.ask(context="x" * 60_000)

    said = eventually(lambda: stack.run("status", code=6).stderr)
    assert f"The disk that holds {disk} is full" in said
    filler.unlink()
    eventually(lambda: stack.ask().status, 60, errors=(DecideError,), equals="pending")
