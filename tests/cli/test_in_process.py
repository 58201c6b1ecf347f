"""A command that the tests run in their own process behaves as the real program does."""

import os
import signal
import sys
from pathlib import Path

import pytest

from support import in_process


def test_a_command_prints_and_exits_as_it_does_in_its_own_process(service):
    asked = service.ask("Which café?")

    for args, code in ((("show", asked.id), 0), (("show", "hq-dec-nosuch"), 3), (("wait",), 2)):
        here = service.run(*args, code=code)
        apart = service.run(*args, code=code, own_process=True)
        assert (here.stdout, here.stderr) == (apart.stdout, apart.stderr)


def test_a_command_leaves_the_tests_process_as_it_was(service):
    def state():
        streams = (sys.stdin, sys.stdout, sys.stderr)
        return dict(os.environ), Path.cwd(), streams, signal.getsignal(signal.SIGTERM)

    before = state()

    service.run("confirm", "Go on?", "--timeout=0s", agent=True, code=7)

    assert state() == before


@pytest.mark.parametrize(
    ("command", "environment"),
    [("up", {}), ("backup", {}), ("doctor", {}), ("hook", {}), ("list", {"DECIDE_REDIS_URL": "x"})],
)
def test_a_command_that_needs_a_process_gets_one(command, environment):
    assert not in_process.can_run([command], environment)
