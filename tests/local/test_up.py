import re
import signal
import sys
from pathlib import Path

import pytest

from decide.client import Queued
from support.processes import RedisServer, eventually, free_port
from support.stack import running


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_up_keeps_its_children_alive_and_leaves_none_behind(stack, stop):
    asked = stack.up().ask()
    assert stack.url in stack.log
    assert "request --question" in stack.log
    assert stack.redis.config_get("appendfsync") == {"appendfsync": "always"}
    assert (stack.home / "service.json").stat().st_mode & 0o777 == 0o600
    assert "already running" in stack.run("up", "--port", "0", code=5).stderr

    for child in stack.children():
        child.kill()
    eventually(lambda: stack.http().get("/readyz").status_code, equals=200)
    assert stack.agent.request("Back?", ["A", "B"], queue_timeout=30).status == "pending"
    assert stack.agent.get(asked.id).question == asked.question

    children = stack.children()
    stack.process.send_signal(stop)
    assert stack.process.wait(30) == 0
    assert not any(map(running, children))
    assert "Traceback" not in stack.log


def test_workers_share_a_process_until_it_dies(stack):
    asked = stack.up().ask()
    [shared] = stack.children("worker")
    assert len(stack.children()) == 3

    shared.kill()

    eventually(lambda: len(stack.children("worker")), equals=4)
    assert stack.person.resolve(asked.id, 1).answer == "JWT"
    assert '"role": "archive"' in stack.log


def test_children_start_without_a_fork_too(stack):
    """As on macOS. A second thread has the same effect."""
    program = stack.folder / "threaded"
    thread = "threading.Thread(target=threading.Event().wait, daemon=True).start()"
    program.write_text(
        f"#!{sys.executable}\nimport threading\n{thread}\nfrom decide.cli.entry import main\nmain()"
    )
    program.chmod(0o700)
    stack.program = str(program)

    assert stack.up().person.resolve(stack.ask().id, 1).answer == "JWT"
    assert len(stack.children("decide.cli")) == 2


def test_up_starts_again_after_it_alone_was_killed(stack):
    asked = stack.up().ask()
    children = stack.children()

    stack.process.kill()

    assert stack.up().agent.get(asked.id).status == "pending"
    assert not any(map(running, children))


def test_a_question_asked_while_no_worker_runs_is_queued_and_not_lost(stack, tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        stack.env["DECIDE_REDIS_URL"], port = server.url, free_port()
        token = stack.json("token", "create", "fleet", "--role", "agent")["token"]
        stack.env["DECIDE_ARCHIVE_URL"] = f"sqlite:///{tmp_path}/archive.sqlite"
        stack.spawn("serve", "--port", port)
        stack.url = f"http://127.0.0.1:{port}"
        eventually(
            lambda: stack.http().get("/healthz").status_code, equals=200, errors=(Exception,)
        )
        agent = stack.client(token)

        assert stack.http().get("/readyz").status_code == 503
        with pytest.raises(Queued):
            agent.request("Kept?", ["A", "B"])
        stack.spawn("worker", "beads")

        assert eventually(agent.list)[0].question == "Kept?"


def test_the_demo_has_waiting_agents_and_touches_nothing_else(stack):
    stack.env["DECIDE_REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"
    demo = stack.spawn("demo")
    home = next(found[1] for line in demo.stdout if (found := re.search(r"HOME=(\S+)", line)))

    def there(*args):
        return stack.json(*args, env={"DECIDE_HOME": home})

    [asked] = eventually(lambda: there("list", "--search", "storefront"))
    there("resolve", asked["id"], "--choice", "2")

    assert any("shop/backend woke with: Session cookies" in line for line in demo.stdout)
    demo.terminate()
    assert (demo.wait(30), Path(home).exists(), stack.home.exists()) == (0, False, False)
