"""What may leave Redis, and what is left behind when it has."""

import json
import random
import string
import time

import pytest

from decide.domain import limits
from decide.domain.errors import ArchiveDown
from decide.domain.model.deliveries import Delivery
from decide.store import keys
from decide.store.archive import access, due, moving, trimming, writing
from decide.store.archive.sql import trigrams
from decide.store.notices import outbox
from decide.store.server.connection import connect
from support.store import Store
from support.world import resolving

pytestmark = pytest.mark.anyio


@pytest.fixture
def file(tmp_path):
    return tmp_path / "archive.sqlite"


@pytest.fixture
async def store(redis_server, file, monkeypatch, anyio_backend):
    monkeypatch.setenv("DECIDE_ARCHIVE_URL", f"sqlite:///{file}")
    redis_server.client.flushall()
    async with connect(redis_server.url) as client:
        yield Store(client)
    access.close()


async def settled(store, **fields):
    decision = await store.ask(**fields)
    await store.do(resolving(decision.id, 1))
    return decision


async def leaving(store):
    return await due.decisions(store.redis, time.time() + 60)


async def move(store, found):
    async with writing.writer(store.redis) as writer:
        await moving.move(writer, found)


async def fail_a_notice(store, decision, event, at):
    about = {"decision_id": decision.id, "number": 1, "event": event, "owed_at": at, "at": at}
    notice = Delivery(channel="webhook", to="ops", state="failed", **about)
    await outbox.put_all(store.redis, [(notice, None)])


async def test_mail_stays_for_an_agent_that_reads_its_stream(store):
    asked = {"question": "Which?", "options": ["A", "B"], "requested_by": "shop/importer"}
    await store.redis.xadd(keys.REQUESTS, {"json": json.dumps(asked)})
    await store.ask()

    names = await trimming.mailboxes(store.redis)
    moved = await trimming.mail_due(store.redis, names, time.time() + 60)

    assert set(names) - set(moved) == {keys.mail("shop/importer")}


async def test_a_notice_that_failed_keeps_its_decision_for_thirty_days(store):
    recent, old = await settled(store), await settled(store, question="Other?")
    await fail_a_notice(store, recent, "resolved", time.time())
    await fail_a_notice(store, old, "resolved", time.time() - limits.MAIL_RETENTION - 1)

    assert [each.record.id for each in await leaving(store)] == [old.id]


@pytest.mark.parametrize("is_retried_first", [True, False])
async def test_a_retry_that_races_with_the_move_leaves_nothing_behind(
    store, monkeypatch, is_retried_first
):
    decision = await settled(store)
    await fail_a_notice(store, decision, "requested", time.time())
    found, load = await leaving(store), outbox._load

    async def load_and_then_move(*args):
        monkeypatch.setattr(outbox, "_load", load)
        loaded = await load(*args)
        await move(store, found)
        return loaded

    if is_retried_first:
        await outbox.retry(store.redis)
        await move(store, found)
    else:
        monkeypatch.setattr(outbox, "_load", load_and_then_move)
        await outbox.retry(store.redis)

    left = (keys.deliveries(decision.id), keys.outbox("webhook:ops"), keys.OUTBOX_FAILED)
    assert not await store.redis.exists(*left)


async def test_redis_keeps_no_label_of_an_archived_decision(store):
    await settled(store, labels=["hunter2"])
    await move(store, await leaving(store))

    assert "hunter2" not in str(await store.redis.hgetall(keys.ARCHIVED_SIZES))


async def test_deleted_text_leaves_a_search_index_that_takes_many_steps_to_rewrite(
    store, file, monkeypatch
):
    monkeypatch.setattr(trigrams, "_MERGED_AT_ONCE", 1)
    dice = random.Random(1)
    for number in range(8):
        noise = "".join(dice.choices(string.ascii_lowercase, k=8000))
        last = await settled(store, question=f"{number}?", context=noise + "日本語" * (number == 7))
        await move(store, found := await leaving(store))
    assert found[0].record.id == last.id

    async with writing.writer(store.redis) as writer:
        await writer.write(lambda sql: sql.records.delete([found[0].row.key]))
    await access.on_the_database(lambda database: database.drop_deleted_text())

    assert "語".encode() not in file.read_bytes()


async def test_a_file_that_was_overwritten_fails_the_check(store, file):
    await settled(store)
    await move(store, await leaving(store))
    await access.on_the_database(lambda database: database.drop_deleted_text())
    await access.on_the_database(lambda database: database.check())

    file.write_bytes(b"x" * file.stat().st_size)

    with pytest.raises(ArchiveDown, match="cannot be used"):
        await access.on_the_database(lambda database: database.check())


def test_a_file_in_a_folder_that_is_missing_is_not_waited_for(tmp_path, monkeypatch):
    for folder, expected in ((tmp_path, True), (tmp_path / "missing", False)):
        monkeypatch.setenv("DECIDE_ARCHIVE_URL", f"sqlite:///{folder}/archive.sqlite")
        assert access.is_yet_to_be_made() == expected
