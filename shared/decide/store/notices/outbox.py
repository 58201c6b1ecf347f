"""The record of deliveries: those owed to each contact, and what became of each.

A contact's gate is a key that expires. While it exists no new job starts for that contact: it is
first a running job's lease, then the pause that gathers the next digest.
"""

import secrets
from collections.abc import Callable, Iterable, Sequence

from pydantic import BaseModel

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.events import Event
from decide.store import keys
from decide.store.decisions import reader
from decide.store.decisions.records import VERSION_LENGTH
from decide.store.notices import delivery_fields
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now
from decide.store.server.scripts import script

LEASE = 10.0
"""Seconds until the deliveries of a killed job are tried again. A live job renews its lease."""

_PAGE_SIZE = 500


class ContactHealth(BaseModel, frozen=True):
    sent_at: float | None = None
    failing_since: float | None = None
    error: str | None = None


def member_of(delivery: Delivery) -> str:
    return f"{delivery.decision_id} {delivery_fields.name_of(delivery)}"


def mark_planned(commit: Commit, event: Event) -> None:
    key = keys.deliveries(event.decision_id)
    commit.write("HSET", key, str(event.number), delivery_fields.PLANNED)


def put(commit: Commit, delivery: Delivery, due: float | None = None) -> None:
    """Stores a delivery. One that is still owed joins its contact's outbox."""
    key = keys.deliveries(delivery.decision_id)
    member = member_of(delivery)
    commit.confirm("HSET", key, delivery_fields.name_of(delivery), delivery.stored())
    if delivery.state == "owed":
        commit.write("ZADD", keys.outbox(delivery.contact), repr(due or delivery.at), member)
        commit.write("SADD", keys.OUTBOX_CONTACTS, delivery.contact)
    elif delivery.attempts or delivery.state != "sent":  # Built-in mail never joined an outbox.
        commit.write("ZREM", keys.outbox(delivery.contact), member)
    if delivery.state == "failed":
        commit.write("ZADD", keys.OUTBOX_FAILED, repr(delivery.at), member)


async def put_all(client: Redis, deliveries: Sequence[tuple[Delivery, float | None]]) -> None:
    """Stores each delivery with its due time, in steps that hold Redis up only briefly."""
    for start in range(0, len(deliveries), _PAGE_SIZE):
        commit = Commit()
        for delivery, due in deliveries[start : start + _PAGE_SIZE]:
            put(commit, delivery, due)
        await commits.apply(client, [commit])


async def of_decision(client: Redis, decision_id: str) -> tuple[set[int], list[Delivery]]:
    """The events that a notifier has dealt with, and the deliveries that came of them."""
    async with client.pipeline() as pipe:
        pipe.llen(keys.history(decision_id)).hgetall(keys.deliveries(decision_id))
        is_in_redis, fields = await pipe.execute()
    if not is_in_redis:
        row = await reader.row_if_evicted(client, decision_id)
        # With no row, a command may just have brought it back.
        fields = row.deliveries if row else await client.hgetall(keys.deliveries(decision_id))
    return delivery_fields.planned(fields), delivery_fields.deliveries(fields)


async def _load(client: Redis, members: Iterable[str]) -> list[Delivery]:
    async with client.pipeline(transaction=False) as pipe:
        for member in members:
            decision_id, field = member.split(" ", 1)
            pipe.hget(keys.deliveries(decision_id), field)
        return [Delivery.model_validate_json(stored) for stored in await pipe.execute() if stored]


async def owed(
    client: Redis, contact: str, limit: int, due_by: float | None = None
) -> list[Delivery]:
    """The first deliveries in a contact's outbox. With no `due_by`, also those not yet due."""
    latest = "+inf" if due_by is None else repr(due_by)
    members = await client.zrangebyscore(keys.outbox(contact), 0, latest, 0, limit)
    return await _load(client, members)


async def next_try(client: Redis, contact: str, decision_id: str | None) -> float | None:
    """When a contact is next due a notice of this decision, if it is owed one."""
    deliveries = (await of_decision(client, decision_id))[1] if decision_id else []
    for delivery in deliveries:
        if delivery.contact == contact and delivery.state == "owed":
            return await client.zscore(keys.outbox(contact), member_of(delivery))
    return None


async def is_empty(client: Redis) -> bool:
    return not await client.exists(keys.OUTBOX_CONTACTS)


async def claim_contacts(client: Redis, serves: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Closes the gate of each contact with a delivery due. Returns the lease and the contacts."""
    lease = secrets.token_hex(VERSION_LENGTH // 2)
    if not (contacts := list(filter(serves, await client.smembers(keys.OUTBOX_CONTACTS)))):
        return lease, []
    values = [keys.outbox(""), keys.outbox_gate(""), lease, str(int(LEASE * 1000)), *contacts]
    return lease, await script(client, "claim_contacts")([keys.OUTBOX_CONTACTS], values)


async def hold_gate(client: Redis, contact: str, lease: str, seconds: float) -> bool:
    """Keeps the gate closed for this long from now, unless the lease was lost."""
    return await commits.renew(client, keys.outbox_gate(contact), lease, seconds)


async def health(client: Redis) -> dict[str, ContactHealth]:
    stored = await client.hgetall(keys.OUTBOX_HEALTH)
    return {contact: ContactHealth.model_validate_json(value) for contact, value in stored.items()}


async def health_of(client: Redis, contact: str) -> ContactHealth:
    return ContactHealth.model_validate_json(await client.hget(keys.OUTBOX_HEALTH, contact) or "{}")


def put_health(commit: Commit, contact: str, state: ContactHealth) -> None:
    commit.write("HSET", keys.OUTBOX_HEALTH, contact, state.model_dump_json())


async def note_test_passed(client: Redis, contact: str) -> None:
    """Records that a contact works again, and sends what it has missed."""
    commit = Commit()
    put_health(commit, contact, ContactHealth(sent_at=await now(client)))
    await commits.apply(client, [commit])
    await retry(client, contact=contact)


async def failed(client: Redis, limit: int) -> list[Delivery]:
    return await _load(client, await client.zrevrange(keys.OUTBOX_FAILED, 0, limit - 1))


async def retry(client: Redis, since: float = 0, contact: str | None = None) -> int:
    """Requeues failed deliveries, and makes those that are backing off due now."""
    members = await client.zrangebyscore(keys.OUTBOX_FAILED, since, "+inf")
    moment = await now(client)
    members = [member for member in members if contact in (None, member.split(" ", 2)[2])]
    for start in range(0, len(members), _PAGE_SIZE):
        remaining = members[start : start + _PAGE_SIZE]
        while remaining:
            remaining = await _owe_again(client, remaining, moment)
    await hurry(client)
    return len(members)


async def _owe_again(client: Redis, members: list[str], moment: float) -> list[str]:
    """Requeues failed deliveries. Returns those to try again, as their decision changed."""
    records = {member: keys.record((Decision, member.split(" ")[0])) for member in members}
    async with client.pipeline(transaction=False) as pipe:
        for key in records.values():
            pipe.getrange(key, 0, VERSION_LENGTH - 1)
        versions = dict(zip(records, await pipe.execute(), strict=True))
    batch = {member: Commit(expected=[(records[member], versions[member])]) for member in members}
    for member, commit in batch.items():
        commit.write("ZREM", keys.OUTBOX_FAILED, member)
    for delivery in await _load(client, members):
        owed = delivery.but(state="owed", first_failed_at=None, refused=(), at=moment)
        put(batch[member_of(delivery)], owed)
    results = await commits.apply(client, list(batch.values()))
    return [member for member, result in zip(batch, results, strict=True) if result == "stale"]


async def hurry(client: Redis) -> None:
    """Makes every delivery that is owed due now."""
    moment = await now(client)
    for contact in await client.smembers(keys.OUTBOX_CONTACTS):
        waiting = await client.zrangebyscore(keys.outbox(contact), moment, "+inf")
        for start in range(0, len(waiting), _PAGE_SIZE):
            due = dict.fromkeys(waiting[start : start + _PAGE_SIZE], moment)
            await client.zadd(keys.outbox(contact), due, xx=True, lt=True)
