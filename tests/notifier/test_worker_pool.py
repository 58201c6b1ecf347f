"""The notifier's RQ workers, in a real notifier process."""

import subprocess
import sys
from pathlib import Path

import pytest
import redis
from rq import Worker

from decide.notifier.dispatcher import QUEUE
from decide.notifier.worker_pool import MAX_IDLE, MIN_IDLE
from support.processes import RedisServer, eventually
from support.stack import running

HANGING = 40
"""More than a default thread pool has threads, on any machine."""


def workers(url):
    """The workers that RQ lists, by name."""
    with redis.Redis.from_url(url, protocol=2) as client:
        return {each.name: each for each in Worker.all(client)}


def jobs_done(url):
    return sum(each.successful_job_count for each in workers(url).values())


@pytest.fixture
def with_hanging_channels(stack, http):
    """A service in which many deliveries hang, and ana's webhook works."""
    http.hanging.add("/hangs")
    names = [f"person{number}" for number in range(HANGING)]
    contacts = {name: {"webhook": f"json://{http.address}/hangs?rto=600"} for name in names}
    contacts["ana"] = {"webhook": f"json://{http.address}/works"}
    stack.settings(contacts=contacts, group_wait=0).up()
    for name in names:
        stack.ask(assignees=[name])
    # Until the first of them times out, each has been tried once.
    eventually(lambda: len(http.turned_away), equals=HANGING)
    return stack


def test_the_same_workers_take_one_job_after_another_and_rq_info_shows_them(stack, http):
    contacts = {"human": {"webhook": f"json://{http.address}/hook"}}
    url = stack.settings(contacts=contacts, group_wait=0).up().stored["redis_url"]
    first = eventually(lambda: set(workers(url)), until=lambda names: len(names) == MIN_IDLE)

    for _ in range(3 * MAX_IDLE):
        http.wait_for("/hook", stack.ask().question)

    eventually(lambda: jobs_done(url), until=lambda count: count >= 3 * MAX_IDLE)
    rq = Path(sys.executable).with_name("rq")
    shown = subprocess.check_output([rq, "info", "--url", url], text=True)
    assert [name for name in first if name not in shown] == []
    assert QUEUE in shown


def test_many_hanging_channels_hold_up_no_other_and_their_workers_go_afterwards(
    with_hanging_channels, http
):
    stack = with_hanging_channels

    http.wait_for("/works", stack.ask(assignees=["ana"]).question)

    assert "delivery failed" not in stack.log
    http.hanging.clear()
    http.hang_up()
    eventually(lambda: len(workers(stack.stored["redis_url"])), equals=MAX_IDLE)


def test_sigterm_waits_for_no_hanging_channel_and_leaves_no_worker_listed(with_hanging_channels):
    stack = with_hanging_channels
    url = stack.stored["redis_url"]
    notifier = stack.worker("notifier")
    before = set(workers(url))

    notifier.terminate()

    eventually(lambda: running(notifier), equals=False)
    assert before & set(workers(url)) == set()
    assert "Traceback" not in stack.log


def test_the_workers_outlast_a_restart_of_redis_that_loses_their_records(stack, http, tmp_path):
    contacts = {"human": {"webhook": f"json://{http.address}/hook"}}
    with RedisServer(tmp_path / "redis") as server, stack:
        stack.env["DECIDE_REDIS_URL"] = server.url
        stack.settings(contacts=contacts, group_wait=0).up()
        first = eventually(lambda: set(workers(server.url)), until=lambda e: len(e) == MIN_IDLE)

        server.client.delete(*server.client.keys("rq:*"))
        server.kill()
        server.start()

        eventually(lambda: set(workers(server.url)), equals=first)
        asked = stack.ask()
        assert asked.question in http.wait_for("/hook").text
