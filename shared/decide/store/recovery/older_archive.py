"""The recovery steps for an archive that is older than Redis.

A question that the archive has as pending, and Redis lacks, was settled and evicted after the copy
was made. Opening it again could give it a second answer. So it is cancelled, and its work is held.
"""

from functools import partial

from decide.domain.handlers import cancellations
from decide.domain.handlers.ledger import Ledger
from decide.store import keys
from decide.store.archive import access
from decide.store.decisions import reader
from decide.store.server.client import Redis
from decide.store.upgrades.changing import commit_change

_AT_ONCE = 500


async def note_lost_endings(client: Redis) -> None:
    """Lists those questions in Redis, before the rebuild loads them as if they were still open."""
    pending = await access.read_unchecked(lambda sql: sql.decisions.pending_ids())
    for start in range(0, len(pending), _AT_ONCE):
        revisions = await reader.revisions(client, pending[start : start + _AT_ONCE])
        if lost := [decision_id for decision_id, revision in revisions.items() if not revision]:
            await client.sadd(keys.LOST_ENDINGS, *lost)


async def cancel_lost_endings(client: Redis) -> list[str]:
    """Cancels the listed questions. The store is still paused, so no queued answer comes first."""
    lost = sorted(await client.smembers(keys.LOST_ENDINGS))
    for decision_id in lost:
        await commit_change(client, partial(_cancel, decision_id))
    await client.delete(keys.LOST_ENDINGS)
    return lost


def _cancel(decision_id: str, ledger: Ledger) -> None:
    decision = ledger.decision(decision_id)
    if decision.status == "pending":
        reason = "How it ended was lost with the archive."
        cancellations.withdraw(ledger, decision, reason, release=False)
