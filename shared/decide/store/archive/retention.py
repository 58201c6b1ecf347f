"""Erases the settled decisions that are older than `keep_for`, a small batch at a time.

Only a decision that has left Redis is erased, so no open question still needs it. If a command
brings one back at the same moment, it is saved again without its attachments, and a later pass
erases it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import MAILBOX
from decide.domain.model.events import Event
from decide.domain.model.sessions import Session
from decide.domain.model.team import EVERYTHING
from decide.domain.stored import Topic
from decide.settings.model import Settings
from decide.store import keys
from decide.store.archive import access, chain
from decide.store.archive.filters import Filter
from decide.store.archive.rows import DecisionRow
from decide.store.decisions import reader, records
from decide.store.notices import delivery_fields
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

_AT_ONCE = 100
_ENTRIES_READ = 500
_WRITTEN_WITHIN_MS = 30_000
"""How long after the time in an event or a delivery its stream entry can have been added."""


def shortest(settings: Settings) -> float:
    """The least time for which any project keeps its decisions. It may be infinite."""
    return min(map(settings.kept_for, [None, *settings.projects]))


def filters(settings: Settings, now: float) -> list[Filter]:
    """Queries that between them find every decision that may be due."""
    with_their_own = [name for name, project in settings.projects.items() if project.keep_for]
    settled = partial(Filter, is_unlisted=None, blocks_work=False)
    wanted = [settled(project=name, until=now - settings.kept_for(name)) for name in with_their_own]
    wanted.append(settled(except_projects=with_their_own, until=now - settings.kept_for(None)))
    return [each for each in wanted if (each.until or 0) > 0]


async def erase_some(
    client: Redis, settings: Settings, wanted: Filter, after: int | None, now: float
) -> tuple[int | None, int]:
    """Returns the sort key to go on from, or None at the end, and how many it erased."""

    def read(sql: "access.Session") -> tuple[int | None, list[dict[str, DecisionRow]]]:
        matches = sql.history.matches(EVERYTHING, wanted, _AT_ONCE, newest=False, after=after)
        rows = sql.decisions.by_id([match.id for match in matches]).values()
        families = [_family(sql, row) for row in rows if _is_old(settings, row.decision, now)]
        return matches[-1].sort_key if len(matches) == _AT_ONCE else None, families

    last, families = await access.read_saved(client, read)
    staying = await _still_needed(client, [row.decision for e in families for row in e.values()])
    due: dict[str, DecisionRow] = {}
    for family in families:
        are_old = all(_is_old(settings, row.decision, now) for row in family.values())
        if are_old and staying.isdisjoint(family):
            due |= family
    if not due or await client.exists(keys.BACKUP_LEASE):
        return last, 0
    await _delete_mail_in_redis(client, due)
    await chain.write(client, partial(_erase, due))
    return last, len(due)


def _is_old(settings: Settings, decision: Decision, now: float) -> bool:
    cutoff = now - settings.kept_for(decision.place.project)
    return decision.is_finished and decision.changed_at < cutoff


def _family(sql: "access.Session", row: DecisionRow) -> dict[str, DecisionRow]:
    """The decision with its reversals and what it reversed. They go together, or not at all."""
    family = {row.id: row}
    latest = [row]
    while latest:
        linked = set[str | None]()
        for lineage in (each.decision.lineage for each in latest):
            linked |= {
                lineage.reverses,
                lineage.supersedes,
                lineage.superseded_by,
                *lineage.reversals,
            }
        found = sql.decisions.by_id([name for name in linked if name and name not in family])
        family |= found
        latest = list(found.values())
    return family


async def _still_needed(client: Redis, decisions: Sequence[Decision]) -> set[str]:
    """The IDs of those that are in Redis, stand as a precedent, or are unread instructions."""
    topic_keys = list({decision.topic_key for decision in decisions if decision.topic_key})
    topics = await records.get_many(client, Topic, topic_keys)
    in_redis = await reader.in_redis(client, (decision.id for decision in decisions))
    session_keys = list({decision.session_key for decision in decisions if decision.session_key})
    sessions = await records.get_many(client, Session, session_keys)
    unread = (each.decision_id for session in sessions for each in session.unread)
    return {*in_redis, *unread, *(topic.standing for topic in topics if topic.standing)}


def _periods(moments: Iterable[float]) -> list[tuple[int, int]]:
    """The spans of milliseconds that hold the stream entries which were made at these moments."""
    periods: list[tuple[int, int]] = []
    for moment in sorted(moments):
        start = int(moment * 1000) - 1000
        end = start + _WRITTEN_WITHIN_MS
        if periods and start <= periods[-1][1]:
            start = periods.pop()[0]
        periods.append((start, end))
    return periods


async def _delete_mail_in_redis(client: Redis, due: Mapping[str, DecisionRow]) -> None:
    sent_at = defaultdict[str, list[float]](list)
    for row in due.values():
        for delivery in delivery_fields.deliveries(row.deliveries):
            if delivery.channel == MAILBOX:
                sent_at[delivery.to].append(delivery.at)
    periods = {address: _periods(moments) for address, moments in sent_at.items()}
    # A sender on the stream also gets mail for each repeat of its request, at any later time.
    for row in sorted(due.values(), key=lambda row: -row.decision.created_at):
        for asker in row.decision.requestors:
            if asker.claimed:
                periods[asker.name] = [(int(row.decision.created_at * 1000) - 1000, 2**62)]
    for address, spans in periods.items():
        for start, end in spans:
            await _delete_entries(client, keys.mail(address), start, end, due)


async def _delete_entries(
    client: Redis, mailbox: str, start: int, end: int, due: Mapping[str, DecisionRow]
) -> None:
    position = str(start)
    while entries := await client.xrange(mailbox, position, str(end), _ENTRIES_READ):
        if theirs := [name for name, fields in entries if fields.get("decision_id") in due]:
            commit = Commit(writes=[("XDEL", mailbox, *theirs)])
            await commits.apply(client, [commit.even_when_full()])
        position = f"({entries[-1][0]}"


def _erase(due: Mapping[str, DecisionRow], sql: "access.Session") -> None:
    ids = list(due)
    sql.decisions.erase(ids)
    files = [file.id for row in due.values() for file in row.decision.attachments]
    sql.attachments.delete_if_unused(files)
    sql.streams.delete_mail_about(ids)
    events = (Event.parse(event) for row in due.values() for event in row.history)
    sql.streams.delete_events_of(due.keys(), _periods(event.at for event in events))
