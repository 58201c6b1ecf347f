"""From format 1 to format 2: people, topics, outvoted reversals and what is queued."""

import contextlib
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
from decide.store.access import roster
from decide.store.archive import access
from decide.store.decisions.records import VERSION_LENGTH
from decide.store.queues import rewriting
from decide.store.server import commit as commits
from decide.store.server.client import Fields, Redis
from decide.store.server.commit import Commit, entry_time
from decide.store.server.connection import now
from decide.store.upgrades.changing import commit_change

_MARGIN = 60
_PAGE_SIZE = 200


async def upgrade(client: Redis, queue_prefix: str) -> None:
    await roster.adopt_token_holders(client)
    await _mark_accepted_deadlines(client, queue_prefix + keys.REQUESTS)
    queue = queue_prefix + keys.COMMANDS
    await rewriting.rewrite(client, queue, _upgrade_command, keep_groups=False)
    await rewriting.rewrite(client, keys.DEAD_LETTERS, _upgrade_command)
    async for key in client.scan_iter(keys.record((Topic, "*")), 2000):
        stored = await client.get(key)
        if stored and (topic := json.loads(stored[VERSION_LENGTH:]))["format"] == 1:
            await commit_change(client, partial(_rekey, topic))
    async for rows in access.pages(lambda sql, after: sql.decisions.after(after, _PAGE_SIZE)):
        for old in (row.decision for row in rows):
            if old.status == "superseded" and len(old.lineage.reversals) > 1:
                await commit_change(client, partial(_supersede_failed_reversals, old))


def _upgrade_command(fields: Fields) -> Fields:
    """Upgrades an entry that holds a command in format 1. A bead worker refuses any garbage."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        if fields["json"].startswith('{"format":1,'):
            return fields | {"json": json.dumps(upgrades.command(json.loads(fields["json"])))}
    return fields


def _rekey(stored: dict[str, str], ledger: Ledger) -> None:
    """Moves a topic to its new key, which ignores the options' order and holds a gate's wording."""
    if (old := ledger.get(Topic, stored["id"])) is None:
        return
    names = [stored[field] for field in ("pending", "standing") if stored.get(field)]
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
    for attempt in ledger.decisions(old.lineage.reversals):
        if attempt.status == "resolved" and attempt.is_failed_reversal:
            lineage = attempt.lineage.but(superseded_by=old.lineage.superseded_by)
            attempt = attempt.but(status="superseded", lineage=lineage)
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
            commit = Commit(expected=[(keys.upgraded(entry_id), "")])
            commit.write("SET", keys.upgraded(entry_id), "1", "EX", "3600")
            commit.write("XDEL", stream, entry_id)
            commit.write("XADD", stream, "*", "json", json.dumps(new))
            await commits.apply(client, [commit])
