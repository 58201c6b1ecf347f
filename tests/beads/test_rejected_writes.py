"""A write that Redis rejects is never reported as done."""

import pytest

from decide.client import Queued
from decide.domain.errors import DecideError, Overloaded
from decide.store import keys
from decide.store.decisions import indexes
from decide.store.server import commit, faults
from support import auditing
from support.processes import eventually


def problems(stack):
    return [each["what"] for each in stack.person.call("GET", "/v1/status")["problem_details"]]


@pytest.mark.anyio
async def test_a_commit_that_meets_a_key_of_the_wrong_type_writes_nothing(store):
    await store.redis.set("index", "text")
    change = commit.Commit()
    change.write("SET", "record", "new")
    change.write("ZADD", "index", "0", "member")
    change.confirm("SET", "receipt", "done")

    with pytest.raises(commit.Rejected, match=r"index.*WRONGTYPE"):
        await commit.apply(store.redis, [change])

    assert await store.redis.mget("record", "receipt") == [None, None]
    assert "index" in str(await faults.current(store.redis))


@pytest.mark.anyio
@pytest.mark.parametrize("store", ["redis"], indirect=True)
async def test_a_write_that_fails_half_way_confirms_nothing_and_stays_in_the_status(store):
    await store.redis.hset("counts", "asked", "many")
    change = commit.Commit()
    change.write("SET", "record", "new")
    change.write("HINCRBY", "counts", "asked", "1")
    change.confirm("SET", "receipt", "done")

    [result] = await commit.results_of(store.redis, [change])

    assert result.startswith("broken") and not await store.redis.exists("receipt")
    assert "incomplete" in str(await faults.current(store.redis))


def test_each_failure_is_told_with_its_cause_and_passes_once_it_is_mended(stack):
    stack.settings(max_pending_per_agent=1).up().redis.set(indexes.OPEN, "text")

    with pytest.raises(Queued, match="WRONGTYPE"):
        stack.agent.call("POST", "/v1/decisions", {"question": "Kept?", "options": ["A", "B"]})
    assert indexes.OPEN in problems(stack)[0] and not stack.person.list()
    stack.redis.delete(indexes.OPEN)
    [kept] = eventually(stack.person.list)

    agent = stack.http(stack.stored["agent_token"])
    headers = {"Idempotency-Key": "one", "Decide-Actor": kept.requested_by}
    again = {"url": "/v1/decisions", "json": {"question": "Room?", "options": ["A", "B"]}}
    assert agent.post(**again, headers=headers).status_code == 429
    stack.person.resolve(kept.id, 1)
    assert agent.post(**again, headers=headers).status_code == 201
    eventually(lambda: auditing.faults_of(stack), equals=[])

    stack.redis.xadd(keys.REQUESTS, {"json": "{"})
    eventually(lambda: problems(stack), equals=["1 dead letter could not be applied."])
    stack.redis.set(keys.mail("human"), "text")
    with pytest.raises(DecideError, match="WRONGTYPE"):
        stack.person.mail()

    stack.redis.config_set("maxmemory", int(stack.redis.info()["used_memory"] / 0.99))
    eventually(lambda: stack.http().get("/readyz").status_code, equals=503)
    stack.redis.config_set("maxmemory", int(stack.redis.info()["used_memory"] / 0.93))
    with pytest.raises(Overloaded, match="memory"):
        stack.agent.comment(kept.id, "More")
