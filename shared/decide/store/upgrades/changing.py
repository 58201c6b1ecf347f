"""Runs a change of records outside a bead worker, as one version-checked commit."""

from collections.abc import Callable

from decide.domain.handlers.ledger import Ledger, Unloaded
from decide.domain.model.actors import SERVICE
from decide.store.decisions.snapshot import Snapshot
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now


async def commit_change(client: Redis, change: Callable[[Ledger], None]) -> None:
    snapshot = Snapshot()
    while True:
        ledger, commit = Ledger(snapshot.known, await now(client), SERVICE, ""), Commit()
        try:
            change(ledger)
        except Unloaded as unloaded:
            await snapshot.load(client, unloaded.refs)
            continue
        snapshot.plan(ledger, commit)
        if await commits.apply(client, [commit]) == ["done"]:
            return
        snapshot = Snapshot()
