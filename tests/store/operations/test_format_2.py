"""A data folder and a backup that release a5c70c1 wrote. `records.jsonl` is what it listed."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from decide.client import Conflict, NotFound
from decide.domain.stored import FORMAT
from support import auditing
from support.processes import RedisServer, eventually

STORED = Path(__file__).with_name("format-2")
OLD_TABLES = {
    "pairing": "id text, writes bigint",
    "records": 'key text COLLATE "C", text_number bigint, stored text, trail text',
    "entries": "index_number bigint, member text",
    "stream_entries": "stream text, milliseconds int8, number int8, mail_about text, fields text",
}
RECORDS = [json.loads(line) for line in (STORED / "records.jsonl").read_text().splitlines()]

FAILING = """
import sys
from decide.cli.main import main
from decide.store.archive import access
from decide.store.upgrades import old_archive
old_archive._AT_ONCE = 3
write, left = access.write, int(sys.argv.pop())
async def failing(*args):
    global left
    result = await write(*args)
    left -= 1
    return result if left else sys.exit(99)
access.write = failing
main()
"""


@contextlib.contextmanager
def its_redis(stack):
    with RedisServer(stack.home / "redis") as server:
        yield server.client


def old_rows(stack):
    with contextlib.closing(sqlite3.connect(stack.home / "archive.sqlite")) as database:
        return {each: database.execute(f"SELECT * FROM {each}").fetchall() for each in OLD_TABLES}


def interrupt_at_each_write(stack):
    """Starts the upgrade again and again, and stops it after one more write each time."""
    before = old_rows(stack)
    for writes in range(1, 100):
        command = [sys.executable, "-c", FAILING, "backup", stack.folder / "backup", str(writes)]
        code = subprocess.run(command, env=stack.env).returncode
        if code == 0:
            break
        assert code == 99
        if writes == 2:
            with its_redis(stack) as client:
                assert (client.get("decide:format"), old_rows(stack)) == ("2", before)
    assert writes > 3


def move_the_archive(stack, url):
    with psycopg.connect(url) as connection:
        for table, rows in old_rows(stack).items():
            connection.execute(f"CREATE TABLE {table} ({OLD_TABLES[table]})")
            for row in rows:
                connection.execute(
                    f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", row
                )
    stack.env["DECIDE_ARCHIVE_URL"] = url


def test_an_upgrade_does_not_go_on_without_the_old_archive(stack):
    stack.unpack(STORED / "data-folder.tar.gz")
    for each in stack.home.glob("archive.sqlite*"):
        each.unlink()

    assert "archive is missing" in stack.run("up", code=6).stderr
    stack.run("doctor", "--recover")

    assert "Add the note?" in [each.question for each in stack.up().person.list()]


@pytest.mark.parametrize(
    ("change", "said", "code"),
    [
        ("id = 'another'", "different stores", 2),
        ("writes = writes + 9", "older than the archive", 0),
    ],
)
def test_an_old_archive_that_does_not_match_is_not_upgraded(stack, change, said, code):
    stack.unpack(STORED / "data-folder.tar.gz")
    with contextlib.closing(sqlite3.connect(stack.home / "archive.sqlite")) as database, database:
        database.execute(f"UPDATE pairing SET {change}")
    before = old_rows(stack)

    assert said in stack.run("up", code=6).stderr
    stack.run("doctor", "--recover", code=code)

    if code:
        assert old_rows(stack) == before
    else:
        assert "ana" in [each["name"] for each in stack.up().json("people", "list")]


def test_a_redis_from_before_the_upgrade_counts_as_an_older_copy(stack):
    [asked] = [e for e in RECORDS if e["question"] == "Merge the branch?"]
    stack.unpack(STORED / "data-folder.tar.gz")
    shutil.copytree(stack.home / "redis", stack.folder / "before")
    stack.up().person.cancel(asked["id"])
    assert stack.person.list(status="cancelled")[0].id == asked["id"]
    stack.kill_everything()
    shutil.rmtree(stack.home / "redis")
    shutil.copytree(stack.folder / "before", stack.home / "redis")

    assert "older than the archive" in stack.run("up", code=6).stderr
    stack.run("doctor", "--recover")

    assert stack.up().person.get(asked["id"]).status == "cancelled"


@pytest.mark.parametrize(
    "source", ["data folder", "interrupted", "postgresql", "no indexes", "backup"]
)
def test_what_format_2_stored_opens_whole_and_closed(stack, source, request):
    if source == "backup":
        stack.up().run("restore", STORED / "backup.gz")
    else:
        stack.unpack(STORED / "data-folder.tar.gz")
        if source == "interrupted":
            interrupt_at_each_write(stack)
        elif source == "postgresql":
            move_the_archive(stack, request.getfixturevalue("postgresql").new_database())
        elif source == "no indexes":  # As in a store from a commit between two releases.
            with its_redis(stack) as client:
                client.delete(*client.keys("decide:index:*"))
        stack.up()
    named = {each["question"]: each["id"] for each in RECORDS}
    shop = stack.as_agent("shop/backend")

    def bash(command):
        return shop.request(action={"tool": "Bash", "args": {"command": command}}, project="tools")

    for old in (each for each in RECORDS if each["status"] != "pending"):
        record = stack.person.get(old["id"])
        assert {name: record[name] for name in old} == old | {"format": FORMAT}
    assert stack.json("status")["archive"]["decisions"] >= 6
    people = {each["name"]: each["status"] for each in stack.json("people", "list")}
    assert people == dict.fromkeys(("ana", "ben", "cai", "human"), "active") | {"dee": "removed"}

    # The denial of someone who had been removed holds again, and the rule for `make` has expired.
    commands = ("npm test", "ls", "npm publish", "make")
    assert [bash(each).approved for each in commands] == [True, True, False, None]

    # Old rules cover the shell's harmless forms, and no new package. A waiting call has its offer.
    assert [bash(each).approved for each in ("npm test 2>&1 | tail", "npm i a")] == [True, None]
    assert [each["tool"] for each in stack.person.get(named["Add the note?"]).offers] == ["note"]

    # The backup comes without its settings.
    private = named["Which pay day?"], named["Which bonus scheme?"]
    ana, ben = (stack.client(stack.token(each, "human", add=True)) for each in ("ana", "ben"))
    assert [ana.get(each).project for each in private] == ["payroll"] * 2
    assert not {each.id for each in ben.list(status="all", limit=0)} & set(private)
    with pytest.raises(NotFound):
        ben.get(private[0])

    for question in ("Add the note?", "Merge the branch?"):
        record = stack.person.get(named[question])
        assert (record.status, record.deadline) == ("pending", None)
        for side in (shop, stack.person):
            told = (record.id, "deadline_lapsed")
            eventually(
                lambda s=side: [(e["decision_id"], e["event"]) for e in s.mail()], contains=told
            )
    assert stack.person.wait(named["Which log format?"], 60).authority == "auto"
    if source != "backup":
        eventually(lambda: stack.events(named["Show the banner?"]), contains="deadline_lapsed")

    by_default = {"action": {"tool": "note", "args": {"text": "by default"}}, "key": "by-default"}
    with pytest.raises(Conflict, match="which a deadline approved"):
        shop.call("POST", "/v1/decisions", by_default | {"low_risk": True, "recommend": 1})
    assert stack.redis.get("decide:format") == str(FORMAT)
    eventually(lambda: auditing.faults_of(stack), equals=[])
