"""Runs a change of records outside a bead worker, as one version-checked commit."""

from collections.abc import Callable
from functools import partial

from decide.domain.handlers.ledger import Ledger
from decide.domain.model.actors import SERVICE
from decide.store.decisions.snapshot import Snapshot
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now


async def commit_change(client: Redis, change: Callable[[Ledger], None]) -> None:
    def changed(snapshot: Snapshot, moment: float) -> Ledger:
        ledger = Ledger(snapshot.known, moment, SERVICE, "")
        change(ledger)
        return ledger

    while True:
        snapshot = Snapshot()
        ledger = await snapshot.run(client, partial(changed, snapshot, await now(client)))
        commit = Commit()
        snapshot.plan(ledger, commit)
        if await commits.apply(client, [commit]) == ["done"]:
            return
