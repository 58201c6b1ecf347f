"""What years of history cost: the archive's pace, Redis's memory, and reads among a million."""

import asyncio
import contextlib
import itertools
import os
import random
import statistics
import subprocess
import time
from functools import partial
from unittest import mock

import psutil
import psycopg
import scale
import throughput

from decide.domain.handlers.ids import candidate_ids
from decide.domain.stored import Work
from decide.store import keys
from decide.store.archive import access, chain
from decide.store.archive.rows import Batch
from decide.store.server.connection import connect
from support import ROOT, auditing
from support.postgresql import PostgresServer
from support.processes import eventually
from support.stack import Stack

FEW, MANY, AT_ONCE, YEARS = 10_000, 1_000_000, 2000, 3
DENIED = 20_000
SEARCHES = {
    "a word in none": "zeppelin",
    "a common word": "answer",
    "two words": "deadline+sentinel",
    "one question's number": "service+777777",
    "a word in none, made of common parts": "theresting",
}
READS = scale.READS | {
    f"search, {name}": f"/v1/decisions?search={words}" for name, words in SEARCHES.items()
}


def wait_until_evicted(stack, pending=0):
    client = stack.redis

    def left():
        decisions = set(client.scan_iter("decide:decision:*", 5000))
        return len(decisions), client.xlen(keys.EVENTS)

    eventually(left, 600, equals=(pending, 1))


async def memory_left(stack, _seconds):
    """Each call is denied, and has a key, a label and a piece of work of its own."""

    async def deny(numbers):
        agent, person = throughput.wires(stack)
        for number in numbers:
            own = {"key": f"k{number}", "labels": [f"l{number}"], "blockers": [f"w{number}"]}
            action = {"tool": "pay", "args": {"number": number}}
            _, asked = await agent.call("POST", "/v1/decisions", {"action": action, **own})
            await person.call("POST", f"/v1/decisions/{asked['id']}/resolve", {"choice": 2})

    def lasting_bytes():
        """Mail expires after 30 days, and receipts after a day at most."""
        wait_until_evicted(stack)
        client = stack.redis
        time.sleep(3)
        lasting = [each for each in client.scan_iter(count=5000) if client.ttl(each) < 0]
        return sum(client.memory_usage(each, samples=0) for each in lasting)

    stack.settings(archive_after="1s")
    await deny(range(-100, 0))
    before = lasting_bytes()
    await asyncio.gather(*(deny(range(start, DENIED, 32)) for start in range(32)))
    grown = lasting_bytes() - before
    return [("Redis memory that each old, denied call adds", f"{grown / DENIED:.1f} bytes")]


def copies(originals, first, last):
    """Older decisions like these, each with a number of its own and 40 words from the docs."""
    prose = " ".join(each.read_text() for each in sorted(ROOT.glob("docs/**/*.md"))).split()
    dice = random.Random(first)
    taken = {each.id for each in originals}
    for number, row in zip(range(first, last), itertools.cycle(originals)):
        name = next(each for each in candidate_ids(str(number)) if each not in taken)
        taken.add(name)
        start = dice.randrange(len(prose))
        age = (MANY - number) / MANY * YEARS * 365 * 86_400
        copy = row.decision.but(
            id=name,
            question=f"Which store for service {number}?",
            context=" ".join(prose[start : start + 40]),
            answer=row.decision.answer.but(at=row.decision.answer.at - age),
            blocks={f"old{number}": "released"},
        )
        yield row._replace(decision=copy, stored=copy.stored())


def put(rows, sql):
    work = [
        Work(id=name, changed_at=e.decision.changed_at) for e in rows for name in e.decision.blocks
    ]
    sql.put(Batch(rows, work=work))


async def fill(url, home, client):
    """Writes straight to the archive, since asking a million questions would take an hour."""
    with mock.patch.dict(os.environ, DECIDE_ARCHIVE_URL=url, DECIDE_HOME=str(home)):
        rows = [each async for each in auditing.archived_rows() if each.decision.answer]
        made = copies(rows, FEW, MANY)
        while batch := list(itertools.islice(made, AT_ONCE)):
            await chain.write(client, partial(put, batch))
        access.close()


def timings(browser):
    def timed(path):
        started = time.monotonic()
        browser.get(path).raise_for_status()
        return (time.monotonic() - started) * 1000

    return {name: statistics.median(timed(path) for _ in range(15)) for name, path in READS.items()}


def export(stack):
    """The processor time of the API for each row of the CSV."""
    [api] = stack.children("serve")
    before = sum(api.cpu_times()[:2])
    rows = stack.http(stack.stored["person_token"]).get("/v1/export").text.count("\n")
    return (sum(api.cpu_times()[:2]) - before) / rows * 1000


def verification(stack):
    """How long `doctor --verify-history` takes, and its memory after a tenth and at most."""
    started = time.monotonic()
    process = stack.spawn("doctor", "--verify-history", stderr=subprocess.DEVNULL)
    samples = []
    with contextlib.suppress(psutil.Error):
        while process.poll() is None:
            samples.append(psutil.Process(process.pid).memory_info().rss / 2**20)
            time.sleep(0.5)
    assert process.wait() == 0, process.stdout.read()
    memory = f"{samples[len(samples) // 10]:.0f} MB after a tenth, {max(samples):.0f} MB at most"
    return f"{time.monotonic() - started:.0f} s; {memory}"


async def among_a_million(stack, url, database):
    # An admin, and someone who is a member of one of ten private projects.
    projects = {f"p{n}": {"members": ["human", *(["ana"] if n == 3 else [])]} for n in range(10)}
    stack.settings(archive_after="1s", projects=projects)
    tokens = {"": stack.stored["person_token"], ", seeing a tenth": stack.token("ana", "human")}
    browsers = {name: scale.signed_in(stack, token) for name, token in tokens.items()}
    scale.grow(stack, FEW, 1000)
    wait_until_evicted(stack, pending=1000)
    rows = [(f"{database}: a row of the CSV", f"{export(stack):.2f} ms of processor time")]
    small = {name: timings(each) for name, each in browsers.items()}
    async with connect(stack.stored["redis_url"]) as client:
        await fill(url, stack.home, client)
    assert stack.person.call("GET", "/v1/status")["archive"]["decisions"] == MANY
    if database == "PostgreSQL":
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")  # As its autovacuum would have, over the years.
    rows.append((f"{database}: verifying the history", verification(stack)))
    for whose, browser in browsers.items():
        for name, large in timings(browser).items():
            before = small[whose][name]
            figures = f"{before:.1f} ms, {large:.1f} ms ({large / before:.1f}×)"
            rows.append((f"{database}{whose}: {name}", figures))
    return rows


async def in_sqlite(stack, _seconds):
    return await among_a_million(stack, f"sqlite:///{stack.home}/archive.sqlite", "SQLite")


async def in_postgresql(stack, _seconds):
    with PostgresServer() as server, Stack(stack.folder / "postgresql") as other:
        stack.kill_everything()
        other.folder.mkdir()
        other.env["DECIDE_ARCHIVE_URL"] = server.url()
        return await among_a_million(other.up(), server.url(), "PostgreSQL")
