import contextlib
import json

import pytest

from decide.client import Queued, Unreachable
from decide.domain.errors import Overloaded
from decide.domain.handlers.capacity import Capacity
from support.processes import RedisServer, eventually
from support.world import World


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--maxmemory-policy", "allkeys-lru"), "evict"), (("--appendonly", "no"), "persist")],
)
def test_a_redis_that_could_lose_data_is_refused(stack, own_archive, options, cause):
    with RedisServer(stack.folder / "redis", *options) as server:
        stack.env |= {
            "DECIDE_REDIS_URL": server.url,
            "DECIDE_ARCHIVE_URL": f"sqlite:///{own_archive}",
        }
        for command in (["up", "--port=0"], ["serve", "--port=0"], ["worker", "beads"]):
            assert cause in stack.run(*command, code=2).stderr
        stack.env["DECIDE_REDIS_DISPOSABLE"] = "1"
        if cause == "evict":  # Accepting a Redis with no log does not accept this too.
            assert cause in stack.run("up", "--port=0", code=2).stderr
        else:
            assert stack.up().ask().status == "pending"


def test_near_the_memory_limit_a_runaway_is_refused_first_and_answers_still_commit(stack):
    first = stack.up().ask()
    stack.redis.config_set("maxmemory", "24mb")

    def fill(ask):
        with pytest.raises(Overloaded) as refused:
            for number in range(1000):
                asked = ask(number).request(f"Q{number}", ["A", "B"], context="x" * 60_000)
                # These wait for the notifier and the archive. If either fell behind, its catching
                # up would briefly take megabytes, and the memory would skip from ample to full.
                stack.person.call("GET", f"/v1/decisions/{asked.id}/deliveries?revision=1&wait=10")
                stack.person.list(status="resolved")
        return str(refused.value)

    assert "pending questions" in fill(lambda _: stack.agent)
    assert stack.as_agent("crew/modest").request("Room?", ["A", "B"]).status == "pending"
    assert "memory limit" in fill(lambda number: stack.as_agent(f"crew/{number}"))
    assert stack.person.resolve(first.id, 1).answer == "JWT"


def test_one_agents_limit_holds_on_the_stream_too_and_leaves_others_alone(stack):
    asked = stack.settings(max_pending_per_agent=1).up().ask("One?", key="k")
    body = {"question": "Two?", "options": ["A", "B"], "requested_by": asked.requested_by}

    stack.redis.xadd("decide:requests", {"json": json.dumps(body)})

    eventually(lambda: [each.get("error") for each in stack.agent.mail()], contains="overloaded")
    assert (
        "limit of 1 pending"
        in stack.run("request", "--question=Q", "--options=A,B", agent=True, code=6).stderr
    )
    assert stack.ask("One?", key="k").id == asked.id
    assert stack.as_agent("crew/other").request("Mine?", ["A", "B"]).status == "pending"


def test_past_the_backlog_limit_questions_are_refused_and_answers_are_kept(stack):
    asked = stack.settings(max_backlog=2).up().ask()
    worker = stack.worker("beads")
    worker.suspend()
    eventually(lambda: stack.http().get("/readyz").status_code, equals=503)

    with pytest.raises(Unreachable, match="backlog"):
        for _ in range(3):
            with contextlib.suppress(Queued):
                stack.ask()
    with pytest.raises(Queued):
        stack.person.resolve(asked.id, 2)
    worker.resume()

    assert stack.agent.wait(asked.id, 20).answer == "Sessions"


def test_with_no_disk_left_questions_are_refused_and_answers_are_not():
    world = World()
    asked = world.ask()
    world.env = World(capacity=Capacity(disk_full=True)).env

    with pytest.raises(Overloaded, match="disk"):
        world.ask("Another?")
    assert world.resolve(asked, 1).status == "resolved"


def test_a_redis_that_is_still_loading_is_waited_for(stack):
    slowly = ("--key-load-delay", "20000", "--loading-process-events-interval-bytes", "1024")
    with RedisServer(stack.folder / "redis") as server:
        for number in range(250):
            server.client.set(number, "x" * 2000)
        server.client.bgrewriteaof()
        eventually(lambda: server.client.info()["aof_rewrite_in_progress"], equals=0)
        server.kill()
        server.command += slowly
        stack.env["DECIDE_ARCHIVE_URL"] = f"sqlite:///{stack.folder}/archive.sqlite"
        worker = stack.spawn("worker", "beads", env={"DECIDE_REDIS_URL": server.url})
        server.start()

        assert any("worker started" in line for line in worker.stderr)
