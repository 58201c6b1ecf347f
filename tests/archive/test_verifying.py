"""Someone with access to the database, and without the history's key, changes what is stored."""

import contextlib
import csv
import io
import sqlite3
import zipfile

import pytest
import sqlalchemy

from decide.domain.errors import ArchiveDown
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.redaction import Redact
from decide.store import keys
from decide.store.archive import chain
from decide.store.archive.links import Head
from decide.store.operations import backup, verifying
from support.world import person, resolving

pytestmark = pytest.mark.anyio

ITS_KEY = "(SELECT sort_key FROM decide_decisions WHERE id = :id)"
ALTER_THE_APPROVER = (
    f"UPDATE decide_records SET record = replace(record, 'human', 'ana') WHERE sort_key = {ITS_KEY}"
)
REMOVE = [
    f"DELETE FROM decide_records WHERE sort_key = {ITS_KEY}",
    "DELETE FROM decide_decisions WHERE id = :id",
]


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DECIDE_HOME", str(tmp_path / "home"))


async def three_answers(store):
    asked = [await store.ask(f"Pay {amount}?") for amount in (10, 20, 30)]
    for each in asked:
        await store.do(resolving(each.id, 1))
    return asked


def tamper(file, *statements, **values):
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        for statement in statements:
            connection.execute(statement, values)


async def verified(store, head=None):
    return await verifying.verify(store.redis, head, lambda _step, _count: None)


async def faults(store, head=None):
    return [fault.what for fault in (await verified(store, head)).faults]


@pytest.mark.parametrize(
    ("statements", "what"),
    [
        ([ALTER_THE_APPROVER], "was altered"),
        (["UPDATE decide_records SET record = replace(record, 'Pay 20', 'Pay 2')"], "was altered"),
        ([f"UPDATE decide_records SET history = '[]' WHERE sort_key = {ITS_KEY}"], "was altered"),
        (REMOVE[:1], "was removed"),
        (REMOVE, "was removed"),
        (["UPDATE decide_decisions SET is_unlisted = 1 WHERE id = :id"], "by which it is listed"),
        ([f"DELETE FROM decide_tags WHERE sort_key = {ITS_KEY}"], "by which it is listed"),
        (
            [
                f"UPDATE decide_records SET sort_key = 5 WHERE sort_key = {ITS_KEY}",
                "UPDATE decide_decisions SET sort_key = 5 WHERE id = :id",
            ],
            "was put out of order",
        ),
        (["UPDATE decide_chain SET at = 0 WHERE decision_id = :id"], "The signature of link"),
    ],
)
async def test_a_change_to_a_decision_is_named(store, own_archive, statements, what):
    _, target, _ = await three_answers(store)
    assert await faults(store) == []

    tamper(own_archive, *statements, id=target.id)

    found = await faults(store)
    assert what in found[0] and all(target.id in each for each in found)


async def test_links_that_are_removed_or_swapped_are_noticed(store, own_archive):
    _, target, _ = await three_answers(store)

    tamper(own_archive, *REMOVE, "DELETE FROM decide_chain WHERE decision_id = :id", id=target.id)
    assert "What lay between link 1 and link 3" in (await faults(store))[0]

    tamper(own_archive, "UPDATE decide_chain SET number = 2 WHERE number = 3")
    assert "altered, or put out of order" in (await faults(store))[0]


@pytest.mark.parametrize("column", ["key_id", "decision_id"])
async def test_a_later_change_does_not_make_an_altered_decision_valid(store, own_archive, column):
    _, target, _ = await three_answers(store)
    await store.evict()
    hide_its_links = f"UPDATE decide_chain SET {column} = '~' || {column} WHERE decision_id = :id"
    tamper(own_archive, ALTER_THE_APPROVER, hide_its_links, id=target.id)

    await store.do(AddComment(decision_id=target.id, text="Fine"))
    tamper(own_archive, f"UPDATE decide_chain SET {column} = ltrim({column}, '~')")

    assert await faults(store) == [
        f"{target.id} had been altered or removed when it was next saved."
    ]


async def test_a_chain_that_was_cut_short_stays_noticed_after_it_has_grown(store, own_archive):
    await three_answers(store)
    last = await store.ask("Last?")
    kept = await chain.head(store.redis)

    tamper(own_archive, *REMOVE, "DELETE FROM decide_chain WHERE decision_id = :id", id=last.id)

    assert "The head that Redis has" in (await faults(store))[0]
    await store.ask("Later?")
    assert "was removed" in (await faults(store))[0]
    tamper(own_archive, f"DELETE FROM decide_chain WHERE number >= {kept.number}")
    await store.redis.delete(keys.CHAIN_HEAD)
    assert any("The head that you gave" in each for each in await faults(store, kept))


async def test_a_redaction_keeps_the_chain_true_and_is_on_it(store):
    first, _, _ = await three_answers(store)
    earlier_head = await chain.head(store.redis)

    await store.do(Redact(decision_id=first.id, text="Pay 10"), person("human", "admin"))

    report = await verified(store, earlier_head)
    assert (report.faults, report.redactions, report.decisions) == ([], 1, 3)
    assert await faults(store, Head(earlier_head.number, "0" * 32))


async def test_the_key_outlives_either_of_its_copies_and_is_not_in_the_archive(
    store, own_archive, tmp_path
):
    await three_answers(store)
    key_file = tmp_path / "home" / chain.KEY_FILE
    key = key_file.read_text().strip()
    assert all(key.encode() not in each.read_bytes() for each in tmp_path.glob("archive.*"))

    await store.redis.delete(keys.HISTORY_KEYS)
    await store.ask("After Redis lost it?")
    key_file.unlink()
    assert await faults(store) == []

    await store.redis.delete(keys.HISTORY_KEYS)
    [fault] = await faults(store)
    assert "a key that is not here" in fault
    with pytest.raises(ArchiveDown, match="Give it DECIDE_HISTORY_KEY"):
        await store.ask("With no key?")


async def test_with_the_operators_own_key_none_that_redis_holds_is_trusted(store, monkeypatch):
    first, _, _ = await three_answers(store)
    [generated] = await store.redis.smembers(keys.HISTORY_KEYS)

    monkeypatch.setenv("DECIDE_HISTORY_KEY", "k" * 32)
    await store.ask("With the new key?")
    assert "a key that is not here" in (await faults(store))[0]

    monkeypatch.setenv("DECIDE_HISTORY_KEY", f"{'k' * 32} {generated}")
    await store.do(AddComment(decision_id=first.id, text="Saved under each key"))
    assert await faults(store) == []
    assert await store.redis.smembers(keys.HISTORY_KEYS) == {generated}


def test_an_auditor_follows_the_head_through_a_backup_and_finds_an_edited_amount(archiving, other):
    stack = archiving.up()
    action = {"tool": "refund", "args": {"amount": 5000}}
    call = stack.agent.request(action=action, attach=__file__)
    stack.person.resolve(call.id, "Approve")
    [row] = csv.DictReader(io.StringIO(stack.run("export", "--format", "csv").stdout))
    head = stack.json("status")["archive"]["head"]
    assert row["history_head"] == head and head in stack.run("status").stdout
    assert head.encode() in zipfile.ZipFile(io.BytesIO(stack.person.export("adr"))).comment
    assert head in stack.run("doctor", "--verify-history", "--head", head).stdout
    stack.run("backup", stack.folder / "before.gz")

    url = stack.env["DECIDE_ARCHIVE_URL"].replace("postgresql:", "postgresql+psycopg:")
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as sql:
        sql.exec_driver_sql("UPDATE decide_records SET record = replace(record, ':5000', ':50')")
        sql.exec_driver_sql("UPDATE decide_attachments SET name = 'other.py'")
        sql.exec_driver_sql("UPDATE decide_registry SET value = replace(value, 'admin', 'human')")

    found = stack.json("doctor", "--verify-history", code=1)["faults"]
    assert found[0] == {"decision_id": call.id, "what": f"{call.id} was altered."}
    assert "attachment" in found[1]["what"] and "decide:roster" in found[-1]["what"]
    other.run("restore", stack.folder / "before.gz")
    assert other.json("doctor", "--verify-history", "--head", head)["decisions"] == 1
    assert "32 hex digits" in other.run("doctor", "--verify-history", "--head", "7", code=2).stderr


@pytest.mark.parametrize("store", ["redis"], indirect=True)
async def test_a_backup_does_not_make_an_altered_decision_valid(
    store, own_archive, other, tmp_path
):
    _, target, _ = await three_answers(store)
    await store.evict()
    tamper(own_archive, ALTER_THE_APPROVER, id=target.id)
    with (tmp_path / "backup.gz").open("wb") as file:
        await backup.write(store.redis, file, lambda _step, _count: None)
    del other.env["DECIDE_ARCHIVE_URL"]

    other.run("restore", tmp_path / "backup.gz")

    assert f"{target.id} was altered" in other.run("doctor", "--verify-history", code=1).stdout
