"""What years of history cost: the archive's pace, Redis's memory, and reads among a million."""

import itertools
import os
import random
import statistics
import time
from unittest import mock

import scale
import throughput

from decide.domain.handlers.ids import candidate_ids
from decide.domain.model.decision import Decision
from decide.store import keys
from decide.store.archive import access, markers, writing
from decide.store.archive.rows import Row
from decide.store.decisions import records
from decide.store.server import commit
from decide.store.server.connection import connect
from support import ROOT, auditing
from support.postgresql import PostgresServer
from support.processes import eventually

FEW, MANY, AT_ONCE, YEARS = 10_000, 1_000_000, 2000, 3
SEARCHES = {
    "a word in none": "zeppelin",
    "a common word": "answer",
    "two words": "deadline+sentinel",
    "one question's number": "service+777777",
    "a word in none, made of common parts": "theresting",
}
READS = {name: path for name, path in scale.READS.items() if name != "text search"} | {
    f"search, {name}": f"/v1/decisions?search={words}" for name, words in SEARCHES.items()
}


def archived(stack):
    return stack.person.call("GET", "/v1/status")["archive"]["decisions"]


async def archiving(stack, seconds):
    stack.settings(archive_after="1s")
    await throughput.lifecycle(*throughput.wires(stack))
    eventually(lambda: archived(stack), equals=1)
    client = stack.redis
    memory, started = client.info()["used_memory"], time.monotonic()
    done = await throughput.run_lifecycles(stack, 2 * seconds)
    rate, behind = done / (time.monotonic() - started), done - archived(stack)
    eventually(lambda: (archived(stack), client.xlen(keys.EVENTS)), 300, equals=(done + 1, 1))
    # What expires by itself: mail after 30 days, and these receipts after two minutes.
    for pattern in (keys.mail("*"), f"{keys.PREFIX}receipt:*"):
        client.delete("nothing", *client.scan_iter(pattern, 5000))
    time.sleep(5)
    left = (client.info()["used_memory"] - memory) / done
    return [
        ("Lifecycles a second while archiving", f"{rate:.0f}, {behind / rate:.1f} s behind"),
        ("Redis memory per archived decision", f"{left:.0f} bytes"),
    ]


def copies(originals, first, last):
    """Older decisions like these, each with a number of its own and 40 words from the docs."""
    prose = " ".join(each.read_text() for each in sorted(ROOT.glob("docs/**/*.md"))).split()
    dice, taken = random.Random(first), {each.id for _, each in originals}
    for number, (row, original) in zip(range(first, last), itertools.cycle(originals)):
        name = next(each for each in candidate_ids(str(number)) if each not in taken)
        taken.add(name)
        start, age = dice.randrange(len(prose)), (MANY - number) / MANY * YEARS * 365 * 86_400
        copy = original.but(
            id=name,
            question=f"Which store for service {number}?",
            context=" ".join(prose[start : start + 40]),
            answer=original.answer.model_copy(update={"at": original.answer.at - age}),
            blocks={f"w{number}": "released"},
        )
        yield (
            Row(keys.record((Decision, name)), records.new_version() + copy.stored(), row.trail),
            copy,
        )


async def fill(stack, url):
    """Writes straight to the archive, since asking a million questions would take an hour."""
    with mock.patch.dict(os.environ, DECIDE_ARCHIVE_URL=url):
        async with connect(stack.stored["redis_url"]) as client:
            rows = [row async for row, _ in auditing.archived(client) if row.ref[0] is Decision]
            made = copies([(row, row.record()) for row in rows], FEW, MANY)
            async with writing.writer(client) as writer:
                while batch := list(itertools.islice(made, AT_ONCE)):
                    rows, found = zip(*batch, strict=True)
                    await writer.write(lambda sql, r=rows, f=found: sql.records.put(r, f))
                    marking = writer.commit()
                    markers.mark(marking, [(each, row.marker) for row, each in batch])
                    assert await commit.apply(client, [marking]) == ["done"]
        access.close()
    assert archived(stack) == MANY


def timings(stack):
    browser = stack.http(stack.stored["person_token"], follow_redirects=True)
    browser.get(browser.post("/v1/sign-ins").json()["path"])

    def timed(path):
        started = time.monotonic()
        browser.get(path).raise_for_status()
        return (time.monotonic() - started) * 1000

    return {name: statistics.median(timed(path) for _ in range(15)) for name, path in READS.items()}


def start_small(stack):
    scale.grow(stack, FEW, 1000)
    stack.settings(archive_after="1s")
    eventually(lambda: (archived(stack), stack.redis.xlen(keys.EVENTS)), 300, equals=(FEW, 1))
    time.sleep(3)


async def among_a_million(stack, url, database):
    start_small(stack)
    small, memory = timings(stack), stack.redis.info()["used_memory"]
    await fill(stack, url)
    each = (stack.redis.info()["used_memory"] - memory) / (MANY - FEW)
    return [(f"{database}: Redis memory per decision", f"{each:.0f} bytes")] + [
        (f"{database}: {name}", f"{small[name]:.1f} ms, {ms:.1f} ms ({ms / small[name]:.1f}×)")
        for name, ms in timings(stack).items()
    ]


async def in_sqlite(stack, _seconds):
    return await among_a_million(stack, f"sqlite:///{stack.home}/archive.sqlite", "SQLite")


async def in_postgresql(stack, _seconds):
    stack.kill_everything()
    with PostgresServer() as server:
        stack.env["DECIDE_ARCHIVE_URL"] = server.url()
        return await among_a_million(stack.up(), server.url(), "PostgreSQL")
