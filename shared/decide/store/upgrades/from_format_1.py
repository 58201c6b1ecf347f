"""From format 1 to format 2: topics, indexes, outvoted reversals and queued requests.

A decision or a command in format 1 is upgraded whenever it is read, by `rules/upgrades.py`.
"""

import json
from functools import partial

from decide.domain import times
from decide.domain.errors import BadInput
from decide.domain.handlers import upgrades
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.stored import Topic
from decide.store import keys
from decide.store.decisions import indexes, reader, records
from decide.store.decisions.records import VERSION_LENGTH
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit, entry_time
from decide.store.server.connection import now
from decide.store.upgrades.changing import commit_change

_MARGIN = 60
_STEP = 200


async def upgrade(client: Redis, requests: str) -> None:
    """`requests` is the stream that holds the questions which were sent before the upgrade."""
    await _mark_accepted_deadlines(client, requests)
    async for key in client.scan_iter(keys.record((Topic, "*")), 2000):
        stored = await client.get(key)
        if stored and (topic := json.loads(stored[VERSION_LENGTH:]))["format"] == 1:
            await commit_change(client, partial(_rekey, topic))
    async for old in reader.in_index(client, indexes.status("superseded")):
        if len(old.reversals) > 1:
            await commit_change(client, partial(_supersede_failed_reversals, old))
    await _fold_project_names(client)
    await _add_to_new_indexes(client)


async def _fold_project_names(client: Redis) -> None:
    """Joins the indexes of projects whose names differ only in case."""
    start = indexes.project("")
    async for old in client.scan_iter(f"{start}*", 2000):
        if (new := indexes.project(old.removeprefix(start))) != old:
            writes = [("ZUNIONSTORE", new, "2", new, old), ("DEL", old)]
            await commits.apply(client, [Commit(writes=writes)])


async def _add_to_new_indexes(client: Redis) -> None:
    """Puts every decision in the indexes that format 1 lacked."""
    start = "-"
    while members := await client.zrangebylex(indexes.EVERYTHING, start, "+", 0, _STEP):
        batch = []
        for stored in await records.get_undecoded(client, Decision, [*map(indexes.id_in, members)]):
            decision = records.decode(Decision, stored)
            commit = Commit(
                expected=[(keys.record((Decision, decision.id)), stored[:VERSION_LENGTH])]
            )
            indexes.update(commit, None, decision)
            if decision.is_routine:
                commit.write(
                    "ZREM", indexes.ANSWERED, indexes.stamp(decision.changed_at) + decision.id
                )
            batch.append(commit)
        if "stale" not in await commits.apply(client, batch):
            start = f"({members[-1]}"


def _rekey(stored: dict[str, str], ledger: Ledger) -> None:
    """Moves a topic to its new key, which ignores the options' order and holds a gate's wording."""
    if (old := ledger.get(Topic, stored["id"])) is None:
        return
    names = [stored[each] for each in ("pending", "standing") if stored.get(each)]
    for decision in ledger.decisions(names):
        if not decision.topic_key:
            continue
        topic = ledger.get(Topic, decision.topic_key) or Topic(id=decision.topic_key)
        if decision.status == "pending":
            ledger.put(topic.but(open=(*topic.open, decision.id)))
        elif not topic.standing or ledger.decision(topic.standing).changed_at < decision.changed_at:
            ledger.put(topic.but(standing=decision.id))
    ledger.delete(old)


def _supersede_failed_reversals(old: Decision, ledger: Ledger) -> None:
    for attempt in ledger.decisions(old.reversals):
        if attempt.status == "resolved" and attempt.is_failed_reversal:
            attempt = attempt.but(status="superseded", superseded_by=old.superseded_by)
            ledger.record(attempt, events.Superseded())


async def _mark_accepted_deadlines(client: Redis, stream: str) -> None:
    """Marks queued requests that have a deadline. An entry cannot be edited, so it is replaced."""
    for entry_id, fields in await client.xrange(stream):
        try:
            old = json.loads(fields["json"].removeprefix("\ufeff"))
            new = upgrades.request(old)
            deadline = times.zoned_time(old.get("deadline"))
        except (BadInput, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue  # The bead worker refuses it by name.
        if new != old:
            if deadline and entry_time(entry_id) < deadline < await now(client) + _MARGIN:
                # It was in time when it was sent, and its new entry would be too late.
                new["deadline"] = deadline - entry_time(entry_id)
            commit = Commit(expected=[(keys.FORMAT, "1"), (keys.upgraded(entry_id), "")])
            commit.write("SET", keys.upgraded(entry_id), "1", "EX", "3600")
            commit.write("XDEL", stream, entry_id)
            commit.write("XADD", stream, "*", "json", json.dumps(new))
            await commits.apply(client, [commit])
