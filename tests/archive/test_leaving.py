"""What may leave Redis, and what is left behind when it has."""

import itertools
import json
import random
import string
import time

import pytest

from decide.beads import plans
from decide.domain import limits
from decide.domain.errors import ArchiveDown
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.ids import candidate_ids
from decide.domain.handlers.ledger import Environment
from decide.domain.handlers.redaction import Redact
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.team import EVERYTHING
from decide.store import keys
from decide.store.archive import access, consistency, evicted, eviction, trimming
from decide.store.archive.sql import decision_rows, trigrams
from decide.store.decisions import queries
from decide.store.decisions.snapshot import Snapshot
from decide.store.notices import outbox
from decide.store.notices.waiters import Waiters
from decide.store.server import commit as commits
from decide.store.server.connection import connect
from support.store import Store
from support.world import AGENT, asking, command, person, resolving

pytestmark = pytest.mark.anyio


@pytest.fixture
async def store(redis_server, own_archive, anyio_backend):
    async with connect(redis_server.url) as client:
        yield await Store.empty(client)


async def settled(store, choice=1, **fields):
    decision = await store.ask(**fields)
    await store.do(resolving(decision.id, choice))
    return await store.get(decision.id)


async def is_in_redis(store, decision):
    return bool(await store.redis.exists(keys.record((Decision, decision.id))))


async def fail_a_notice(store, decision, event, at):
    about = {"decision_id": decision.id, "number": 1, "event": event, "owed_at": at, "at": at}
    notice = Delivery(channel="webhook", to="ops", state="failed", **about)
    await outbox.put_all(store.redis, [(notice, None)])


async def lasting_keys(client):
    """The size of each key that has no expiry, but for the streams, which are trimmed apart."""
    names = [each for each in await client.keys() if await client.ttl(each) < 0]
    kept = [
        each for each in names if await client.type(each) != "stream" and "activity" not in each
    ]
    return {each: await client.memory_usage(each) for each in kept}


async def test_a_denied_call_with_a_key_a_label_and_held_work_leaves_nothing_behind(store):
    async def deny(number):
        more = {"key": f"k{number}", "labels": [f"l{number}"], "blockers": [f"w{number}"]}
        decision = await settled(store, 2, question="Pay?", options=["Yes", "No"], **more)
        assert decision.work("held")
        waiters = Waiters(store.redis)
        waiters.collected(decision.id, AGENT.name)
        await waiters.flush()
        await store.evict()
        return decision

    first = await deny(0)
    before = await lasting_keys(store.redis)
    for number in range(1, 20):
        await deny(number)

    assert await lasting_keys(store.redis) == before
    seen = await Waiters(store.redis).of_decisions([first], time.time())
    assert seen[first.id].collected == {AGENT.name}


async def test_an_ask_and_its_answer_make_few_index_writes(store, monkeypatch):
    writes = []
    results_of = commits.results_of

    def counting(client, batch):
        writes.extend(e for c in batch for e in c.writes if e[1].startswith(keys.index("")))
        return results_of(client, batch)

    monkeypatch.setattr(commits, "results_of", counting)
    await settled(store, key="k", labels=["one"], blockers=["w"], project="shop")

    assert 0 < len(writes) <= 16


async def test_a_key_that_came_and_left_while_a_worker_was_frozen_is_not_asked_twice(store):
    sent = await store.publish(command(asking(key="k"), AGENT))
    [entry] = await store.bead_consumer("frozen").read(None)
    snapshot = Snapshot()
    plan = await snapshot.run(
        store.redis, lambda: plans.plan(snapshot, entry, sent, Environment(), time.time())
    )
    await settled(store, key="k")
    await store.evict()

    assert await commits.apply(store.redis, [plan.commit]) == ["stale"]


async def test_an_id_that_may_be_taken_is_passed_over_without_the_archive(store, monkeypatch):
    sent = command(asking(), AGENT)
    first, second = itertools.islice(candidate_ids(sent.id), 2)
    await evicted.note(store.redis, [keys.record((Decision, first))])
    monkeypatch.setenv("DECIDE_ARCHIVE_URL", "sqlite:////no/such/folder/archive.sqlite")

    await store.publish(sent)
    await store.drain(save=False)

    assert (await store.receipt(sent)).decision_id == second


async def test_the_filter_grows_and_misses_no_key(store):
    await store.redis.hset(keys.EVICTED, "room", 100)
    added, others = ([(Decision, f"{kind}{n}") for n in range(1000)] for kind in "ab")

    await evicted.note(store.redis, [keys.record(each) for each in added])

    assert await store.redis.hget(keys.EVICTED, "layers") == "2"
    assert (await evicted.load(store.redis, added + others)).maybe_evicted == added


async def test_what_a_pending_question_needs_stays(store):
    first = await settled(store)
    follower = await store.ask("Next?", after=[first.id], blockers=["w"], key="k")
    await store.evict()
    assert await is_in_redis(store, first) and await store.redis.exists("decide:work:w")

    await store.do(resolving(follower.id, 1))
    await store.evict()

    assert not await store.redis.keys("decide:[dwp]*:*")


async def test_a_decision_that_changes_as_it_is_evicted_stays(store, monkeypatch):
    decision = await settled(store)
    note = evicted.note

    async def note_and_then_comment(*args):
        await note(*args)
        await store.do(AddComment(decision_id=decision.id, text="Wait"))

    monkeypatch.setattr(evicted, "note", note_and_then_comment)
    await eviction.sweep(store.redis, 0, time.time() + 60)

    assert await is_in_redis(store, decision)


async def test_nothing_leaves_before_it_is_saved_or_during_a_backup(store):
    decision = await store.ask()
    await store.publish(command(resolving(decision.id, 1), person()))
    await store.drain(save=False)
    await eviction.sweep(store.redis, 0, time.time() + 60)
    await store.redis.set(keys.BACKUP_LEASE, "held")
    await store.evict()

    assert await is_in_redis(store, decision)


async def test_decisions_that_change_at_one_moment_are_all_listed(store, monkeypatch):
    monkeypatch.setattr(decision_rows, "SLOTS", 2)
    first = await store.ask()
    followers = [await store.ask(f"{number}?", after=[first.id]) for number in range(9)]
    await store.do(resolving(first.id, 1))

    pages = queries.every_match(store.redis, EVERYTHING, queries.Query())

    assert {e.id async for page in pages for e in page} == {each.id for each in followers}


async def test_mail_stays_for_an_agent_that_reads_its_stream(store):
    asked = {"question": "Which?", "options": ["A", "B"], "requested_by": "shop/importer"}
    await store.redis.xadd(keys.REQUESTS, {"json": json.dumps(asked)})
    await store.ask()
    before = await store.mail(AGENT.name)

    names = await trimming.mailboxes(store.redis)
    state = await consistency.enforce(store.redis)
    await trimming.move_mail(store.redis, state, names, time.time() + 60)

    assert [e for e in names if await store.redis.xlen(e)] == [keys.mail("shop/importer")]
    assert await store.mail(AGENT.name) == before != []


async def test_a_notice_that_failed_keeps_its_decision_for_thirty_days(store):
    recent, old = await settled(store), await settled(store, question="Other?")
    await fail_a_notice(store, recent, "resolved", time.time())
    await fail_a_notice(store, old, "resolved", time.time() - limits.MAIL_RETENTION - 1)

    await store.evict()

    assert [await is_in_redis(store, each) for each in (recent, old)] == [True, False]


async def test_a_retry_that_races_with_the_eviction_leaves_nothing_behind(store, monkeypatch):
    decision = await settled(store)
    await fail_a_notice(store, decision, "requested", time.time())
    load = outbox._load

    async def load_and_then_evict(*args):
        monkeypatch.setattr(outbox, "_load", load)
        loaded = await load(*args)
        await store.evict()
        return loaded

    monkeypatch.setattr(outbox, "_load", load_and_then_evict)
    await outbox.retry(store.redis)

    left = (keys.deliveries(decision.id), keys.outbox("webhook:ops"), keys.OUTBOX_FAILED)
    assert not await store.redis.exists(*left)


async def test_deleted_text_leaves_a_search_index_that_takes_many_steps_to_rewrite(
    store, own_archive, monkeypatch
):
    monkeypatch.setattr(trigrams, "_PAGES_MERGED_AT_ONCE", 1)
    dice = random.Random(1)
    for number in range(8):
        noise = "".join(dice.choices(string.ascii_lowercase, k=8000))
        last = await settled(store, question=f"{number}?", context=noise + "日本語" * (number == 7))

    await store.do(Redact(decision_id=last.id, text=None), person(role="admin"))
    await access.run(lambda database: database.drop_deleted_text())

    assert "語".encode() not in own_archive.read_bytes()


async def test_a_file_that_was_overwritten_is_reported(store, own_archive):
    await settled(store)
    await access.run(lambda database: database.drop_deleted_text())

    own_archive.write_bytes(b"x" * own_archive.stat().st_size)

    with pytest.raises(ArchiveDown, match="cannot be used"):
        await consistency.enforce(store.redis)


async def test_a_cancelled_follower_stays_until_the_question_before_it_is_answered(store):
    first = await store.ask()
    follower = await store.ask("Next?", after=[first.id])
    await store.do(Cancel(decision_id=follower.id))

    await store.evict()

    assert await is_in_redis(store, follower)


async def test_a_damaged_record_holds_up_no_other_and_is_saved_once_it_is_mended(store):
    damaged, other = await store.ask(blockers=["w"]), await store.ask("Other?")
    for each in (damaged, other):
        await store.publish(command(resolving(each.id, 2), person()))
    await store.drain(save=False)
    names = [keys.record((Decision, damaged.id)), "decide:work:w"]
    whole = dict(zip(names, await store.redis.mget(names), strict=True))
    await store.redis.mset(dict.fromkeys(names, "0" * 16 + "{"))

    await store.evict()
    assert [await is_in_redis(store, each) for each in (damaged, other)] == [True, False]
    await store.redis.mset(whole)
    await eviction.sweep(store.redis, 0, time.time() + 60)
    await store.evict()

    assert not await is_in_redis(store, damaged)
    assert (await store.get(damaged.id)).chosen_index == 2
