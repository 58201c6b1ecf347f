"""Checks that everything derived from the records agrees with them. For a store that is at rest."""

import asyncio
from collections import Counter

from decide.domain.model.decision import Decision
from decide.domain.model.standing_rules import Rule
from decide.domain.model.stored import Record, Work
from decide.store import keys
from decide.store.decisions import indexes, reader, records
from decide.store.server.client import Redis
from decide.store.server.connection import connect


async def faults(client: Redis) -> list[str]:
    decisions = {each.id: each async for each in records.every(client, Decision)}
    work = {each.id: each async for each in records.every(client, Work)}
    rules = [each async for each in records.every(client, Rule)]
    everything: list[Record] = [*decisions.values(), *work.values(), *rules]
    wanted = {entry for each in everything for entry in indexes.entries(each)}
    indexed = {
        (key, member)
        async for key in client.scan_iter(keys.index("*"), 1000)
        for member in await client.zrange(key, 0, -1)
    }
    found = [f"{key} lacks {member}" for key, member in wanted - indexed]
    found += [f"{key} should not hold {member}" for key, member in indexed - wanted]
    blocks = {(w, each.id) for each in decisions.values() for w in each.work("blocking", "held")}
    blocked = {(each.id, blocker) for each in work.values() for blocker in each.blocked_by}
    found += [f"{name} and {blocker} disagree on their block" for name, blocker in blocks ^ blocked]
    for each in decisions.values():
        events = await reader.events_of(client, each.id)
        if [event.number for event in events] != list(range(1, each.events + 1)):
            found.append(f"{each.id} has events missing or doubled")
        if Counter(event.name for event in events)["resolved"] > 1:
            found.append(f"{each.id} was answered twice")
    return found


def faults_of(stack):
    async def audit():
        async with connect(stack.stored["redis_url"]) as client:
            return await faults(client)

    return asyncio.run(audit())
