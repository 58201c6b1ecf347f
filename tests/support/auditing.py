"""Checks that everything derived from the records agrees with them. For a store that is at rest."""

import asyncio
import contextlib
import os
from collections import Counter
from unittest import mock

from decide.domain.errors import ArchiveDown
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import EVERYTHING
from decide.domain.stored import Work
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.archive import access, changes, evicted, registry
from decide.store.decisions import indexes, records
from decide.store.operations import verifying
from decide.store.server.connection import connect


async def archived_rows():
    async for rows in access.pages(lambda sql, after: sql.decisions.after(after, 500)):
        for row in rows:
            yield row


async def faults(client):
    last, saved = await changes.positions(client)
    if saved < last:
        return ["the archive is behind"]
    verified = await verifying.verify(client, None, lambda _step, _count: None)
    of_the_chain = [fault.what for fault in verified.faults]
    return await _of_the_indexes(client) + await _of_the_archive(client) + of_the_chain


async def _of_the_indexes(client):
    everything = [each for table in (Decision, Rule) async for each in records.every(client, table)]
    wanted = {entry for each in everything for entry in indexes.entries(each)}
    indexed = {
        (key, member)
        async for key in client.scan_iter(keys.index("*"), 1000)
        for member in await client.zrange(key, 0, -1)
    }
    found = [f"{key} lacks {member}" for key, member in wanted - indexed]
    return found + [f"{key} should not hold {member}" for key, member in indexed - wanted]


async def _of_the_archive(client):
    live = {each.id: each async for each in records.every(client, Decision)}
    found = []
    blocks = set()
    totals = Counter()
    gone = []
    async for row in archived_rows():
        decision = row.decision
        events = [Event.parse(each) for each in row.history]
        in_redis = live.pop(row.id, None)
        promises = {
            "differs between the stores": in_redis in (None, decision),
            "is pending, and not in Redis": in_redis or decision.status != "pending",
            "has events missing or doubled": [each.number for each in events]
            == list(range(1, decision.events + 1)),
            "was answered twice": Counter(each.name for each in events)["resolved"] <= 1,
        }
        found += [f"{row.id} {what}" for what, is_kept in promises.items() if not is_kept]
        blocks |= {(work, row.id) for work in decision.work("blocking", "held")}
        totals[decision.status] += not decision.is_a_guess
        totals["held"] += bool(decision.work("held"))
        gone += [] if in_redis else [(Decision, row.id)]
    found += [f"{each} was never saved" for each in live]

    work = {e.id: e async for p in access.pages(lambda s, at: s.work.after(at, 500)) for e in p}
    in_redis = {each.id: each async for each in records.every(client, Work)}
    gone += [(Work, e.id) for e in work.values() if e.blocked_by and e.id not in in_redis]
    blocked = {(e.id, blocker) for e in (work | in_redis).values() for blocker in e.blocked_by}
    found += [f"{name} and {blocker} disagree on their block" for name, blocker in blocks ^ blocked]
    for start in range(0, len(gone), 1000):
        some = gone[start : start + 1000]
        loaded = await evicted.load(client, some)
        unknown = set(some) - {*loaded.maybe_evicted, *loaded.in_redis}
        found += [f"{name} would be taken for new" for _, name in unknown]

    totals["blocked_work"] = len({name for name, _ in blocks})
    counted = await access.read_unchecked(lambda sql: sql.counts.total(EVERYTHING))
    found += [f"the total of {name} is wrong" for name in totals if counted[name] != totals[name]]
    saved = await access.read_unchecked(lambda sql: sql.registry.everything())
    for key, fields in (await registry.read(client, await registry.all_keys(client))).items():
        if saved.get(key, {}) != fields:
            found.append(f"the archive has another {key}")
    return found


def faults_of(stack):
    async def audit():
        async with connect(stack.stored["redis_url"]) as client:
            with contextlib.suppress(ArchiveDown):  # `faults` then says that it is behind.
                await access.catch_up(client)
            return await faults(client)

    archive = stack.env.get("DECIDE_ARCHIVE_URL", f"sqlite:///{stack.home}/archive.sqlite")
    with mock.patch.dict(os.environ, DECIDE_ARCHIVE_URL=archive), contextlib.closing(access):
        return asyncio.run(audit())
