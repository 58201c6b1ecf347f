import asyncio
import json

import pytest

from decide.domain.model.team import EVERYTHING
from decide.domain.stored import NewerFormat
from decide.store import keys
from decide.store.decisions import queries, reader
from decide.store.upgrades.formats import stored_format
from support.world import AGENT, HUMAN, asking, command, resolving

GOOD = {"question": "Which?", "options": ["A", "B"], "requested_by": "crew/a", "key": "k"}


async def send(store, body):
    fields = body if isinstance(body, dict) and "json" in body else {"json": json.dumps(body)}
    await store.redis.xadd(keys.REQUESTS, fields)


@pytest.mark.parametrize(
    ("garbage", "reason"),
    [
        ({"json": "{not json"}, "not JSON"),
        ({"json": b"\xff\xfe\x00"}, "not JSON"),
        ({"json": "[" * 5000}, "not JSON"),
        ([1, 2], "an object"),
        ({"question": "Q", "options": ["A", "B"]}, "requested_by"),
        (GOOD | {"options": ["A"]}, "at least 2"),
        (GOOD | {"requested_by": "Human"}, "a person's name"),
        (GOOD | {"resolved_by": "human"}, "resolved_by"),
        (GOOD | {"context": "x" * 2**20}, "1 MiB"),
    ],
)
async def test_garbage_is_dead_lettered_and_holds_up_nothing(store, garbage, reason):
    await send(store, garbage)
    await send(store, GOOD)

    await store.drain()

    [(_, letter)] = await store.redis.xrange(keys.DEAD_LETTERS)
    assert reason in letter["reason"]
    assert (await queries.decisions(store.redis, EVERYTHING, queries.Query()))["total"] == 1
    assert await store.redis.xlen(keys.REQUESTS) == 0
    assert [each["event"] for each in await store.mail("human")] == ["requested"]


async def test_a_stream_sender_gets_its_refusal_receipt_and_answer_by_mail(store):
    await send(store, GOOD | {"options": []})
    await send(store, GOOD)
    await store.drain()
    decision_id = (await store.mail("crew/a"))[1]["decision_id"]

    await store.do(resolving(decision_id, 2))
    await send(store, GOOD)
    await store.drain()

    mail = await store.mail("crew/a")
    assert [each["event"] for each in mail] == ["refused", "requested", "resolved", "resolved"]
    assert (mail[-1]["answer"], mail[-1]["key"]) == ("B", "k")


async def test_a_claimed_name_cannot_use_the_keys_of_an_authenticated_agent(store):
    asked = await store.ask(options=["A", "B"], key="k")
    await send(store, GOOD)
    await store.drain()

    assert (await store.mail("crew/a"))[-1]["decision_id"] != asked.id


async def test_the_entries_of_a_dead_worker_are_applied_once_even_if_it_wakes(store):
    sent = await store.publish(command(asking(), AGENT))
    taken = await store.consumer.read(None)

    await store.worker.process(await store.bead_consumer("two", claim_after_ms=0).read(None))
    await store.worker.process(taken)

    assert len(await reader.events_of(store.redis, (await store.receipt(sent)).decision_id)) == 1


async def test_twenty_workers_with_twenty_answers_give_one_winner(store):
    asked = await store.ask(blockers=["w"])
    sent, batches = [], []
    for number in range(20):
        sent.append(await store.publish(command(resolving(asked.id, 1 + number % 2), HUMAN)))
        batches.append(await store.consumer.read(None))

    await asyncio.gather(*map(store.worker.process, batches))

    assert sum([(await store.receipt(each)).refusal is None for each in sent]) == 1
    assert len(await reader.events_of(store.redis, asked.id)) == 2


async def test_a_store_from_a_later_release_is_refused_by_name(store):
    await store.redis.set(keys.FORMAT, 99)
    with pytest.raises(NewerFormat, match="format 99"):
        await stored_format(store.redis)
