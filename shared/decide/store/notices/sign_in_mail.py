"""Queues an e-mail with a link that signs a person in. The link is made only as it is sent."""

from decide.domain.model.deliveries import SIGN_IN, Delivery
from decide.domain.model.people import Person
from decide.domain.stored import digest
from decide.store import keys
from decide.store.notices import outbox
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now

_HOUR = 3600


async def owe(client: Redis, person: Person, *, invited: bool, then: str = "") -> None:
    moment = await now(client)
    commit = Commit()
    delivery = Delivery(
        decision_id=SIGN_IN,
        number=person.generation,
        event="requested",
        invites=invited,
        then=then,
        channel=SIGN_IN,
        to=person.name,
        owed_at=moment,
        at=moment,
    )
    outbox.put(commit, delivery)
    await commits.apply(client, [commit])


async def latest(client: Redis, person: Person) -> Delivery | None:
    """What became of the last sign-in e-mail to this person."""
    field = f"{person.generation} {SIGN_IN}:{person.name}"
    stored = await client.hget(keys.deliveries(SIGN_IN), field)
    return Delivery.model_validate_json(stored) if stored else None


async def within_limit(client: Redis, asker: str, max_per_hour: int) -> bool:
    """Counts a request for a link, and says whether this asker may still make it."""
    key = keys.link_requests(digest(asker))
    async with client.pipeline() as pipe:
        count, _ = await pipe.incr(key).expire(key, _HOUR, nx=True).execute()
    return bool(count <= max_per_hour)
