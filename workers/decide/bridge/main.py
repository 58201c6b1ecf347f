"""`decide worker bridge`: mirrors decisions into the Beads issue tracker, as beads (issues).

It idles until the settings or GT_ROOT name a directory with Beads. The "town" is the set of
databases found there, and each database has a `Keeper` that writes to it.
"""

import asyncio

from decide.bridge import town as towns
from decide.bridge.keeper import Keeper
from decide.bridge.town import Town
from decide.domain.errors import BadSettings, WorkerProblem
from decide.domain.model import events
from decide.runtime.process import run_worker
from decide.settings import live
from decide.settings.live import LiveSettings
from decide.store import keys
from decide.store.access.roster import RosterCache
from decide.store.decisions import reader
from decide.store.operations import heartbeats
from decide.store.queues import event_stream
from decide.store.queues.consumer import Consumer
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit, Entry
from decide.store.server.connection import now
from decide.store.startup import open_store
from decide.store.work import bridge_queue
from decide.store.work.graph import GraphCache

_REDISCOVER_EVERY = 1.0
_IGNORED_EVENTS = (
    events.Mirrored
    | events.Restored
    | events.Reminded
    | events.Commented
    | events.Voted
    | events.Assigned
)


class Bridge:
    def __init__(self, client: Redis, name: str, settings: LiveSettings) -> None:
        self._client = client
        self._settings = settings
        self._cache = GraphCache(client)
        self._roster_cache = RosterCache(client, settings)
        self._events = Consumer(client, [keys.EVENTS], keys.BRIDGE_GROUP, name)
        self._town = Town({}, {})
        self._beads = settings.current().beads
        self._keepers: dict[Keeper, asyncio.Task[None]] = {}
        self._problem: WorkerProblem | None = None

    def problem(self) -> WorkerProblem | None:
        return self._problem or self._settings.problem()

    async def sync_keepers(self) -> None:
        """Keeps one keeper running for each database, as repositories come and go."""
        beads = self._settings.current().beads
        try:
            town = towns.discover(beads.roots)
            self._problem = None
        except BadSettings as error:
            town = self._town
            self._problem = WorkerProblem(f"The bridge cannot read {error}", "Mend that file.")
        if (town, beads) != (self._town, self._beads):
            await self.stop()
            self._town = town
            self._beads = beads
            await bridge_queue.forget_health_except(self._client, town.databases)
        if not self._keepers:
            keepers = (
                Keeper(self._client, self._cache, self._roster_cache, town, e, beads)
                for e in town.databases
            )
            self._keepers = {each: asyncio.ensure_future(each.run()) for each in keepers}
        for task in self._keepers.values():
            if task.done():
                task.result()
        await asyncio.sleep(_REDISCOVER_EVERY)

    async def stop(self) -> None:
        tasks = list(self._keepers.values())
        self._keepers = {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def read_events(self) -> None:
        """Queues each changed decision for the databases that mirror it, and wakes the keepers."""
        if not self._town.databases:
            await asyncio.sleep(_REDISCOVER_EVERY / 4)
            return
        entries = await self._events.read()
        changed = [_changed_decision(entry) for entry in entries]
        decisions = await reader.by_id(self._client, filter(None, changed))
        batch = []
        moment = await now(self._client)
        for entry, name in zip(entries, changed, strict=True):
            commit = Commit(entry)
            if name in decisions:
                for database in self._town.databases_for(decisions[name]):
                    bridge_queue.enqueue(commit, database, name, moment)
            batch.append(commit)
        await commits.apply(self._client, batch)
        if decisions:
            for keeper in self._keepers:
                keeper.work_queued.set()


def _changed_decision(entry: Entry) -> str:
    """The ID of the decision whose bead this event changes. It is empty if there is none."""
    event = event_stream.parsed(entry.fields)
    if event is None or isinstance(event.what, _IGNORED_EVENTS):
        return ""
    return event.decision_id


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = heartbeats.process_name("bridge")
    async with open_store(redis_url) as client:
        bridge = Bridge(client, name, settings)
        steps = [bridge.sync_keepers, bridge.read_events]
        await run_worker(client, "bridge", name, steps, bridge.problem)
        await bridge.stop()
