"""`decide worker bridge`. It idles until the settings or GT_ROOT name a place with Beads."""

import asyncio

from pydantic import ValidationError

from decide.bridge import town as towns
from decide.bridge.keeper import Keeper
from decide.bridge.town import Town
from decide.domain.errors import BadSettings
from decide.domain.model.decision import Event
from decide.process import run_worker
from decide.settings import live
from decide.settings.live import LiveSettings
from decide.store import keys
from decide.store.decisions import records
from decide.store.operations import heartbeats
from decide.store.queues.consumer import Consumer
from decide.store.server import commit as commits
from decide.store.server.commit import Commit, Entry
from decide.store.server.connection import Redis, connect, now
from decide.store.work import bridge_queue
from decide.store.work.graph import GraphCache

_RESURVEY_EVERY = 1.0
_CHANGE_NO_BEAD = ("mirrored", "restored", "reminded", "commented", "voted", "assigned")


class Bridge:
    def __init__(self, client: Redis, name: str, settings: LiveSettings) -> None:
        self._client, self._settings, self._cache = client, settings, GraphCache(client)
        self._events = Consumer(client, [keys.EVENTS], keys.BRIDGE_GROUP, name)
        self._town, self._beads = Town({}, {}), settings.current().beads
        self._keepers: dict[Keeper, asyncio.Task[None]] = {}
        self._problem: str | None = None

    def problem(self) -> str | None:
        return self._problem or self._settings.problem()

    async def follow_the_town(self) -> None:
        """Rigs come and go, and settings are edited."""
        beads = self._settings.current().beads
        try:
            town, self._problem = towns.survey(beads.roots), None
        except BadSettings as error:
            town, self._problem = self._town, f"The bridge cannot read {error}"
        if (town, beads) != (self._town, self._beads):
            await self.stop()
            self._town, self._beads = town, beads
            known = await self._client.hkeys(keys.BRIDGE_HEALTH)
            if gone := set(known) - town.databases:
                await self._client.hdel(keys.BRIDGE_HEALTH, *gone)
        if not self._keepers:
            keepers = (Keeper(self._client, self._cache, town, e, beads) for e in town.databases)
            self._keepers = {each: asyncio.ensure_future(each.run()) for each in keepers}
        for task in self._keepers.values():
            if task.done():
                task.result()
        await asyncio.sleep(_RESURVEY_EVERY)

    async def stop(self) -> None:
        tasks, self._keepers = list(self._keepers.values()), {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def read_events(self) -> None:
        """An event says only that a decision changed. Its keeper reads what it is now."""
        if not self._town.databases:
            await asyncio.sleep(_RESURVEY_EVERY / 4)
            return
        subjects = {entry.id: (entry, _subject(entry)) for entry in await self._events.read()}
        found = await records.decisions_by_id(self._client, (each for _, each in subjects.values()))
        batch, moment = [], await now(self._client)
        for entry, decision_id in subjects.values():
            batch.append(commit := Commit(entry))
            for database in (
                self._town.concerned(found[decision_id]) if decision_id in found else ()
            ):
                bridge_queue.owe(commit, database, decision_id, moment)
        await commits.apply(self._client, batch)
        for keeper in self._keepers if found else ():
            keeper.something_owed.set()


def _subject(entry: Entry) -> str:
    try:
        event = Event.model_validate_json(entry.fields["json"])
    except (KeyError, ValidationError):
        return ""  # The notifier dead-letters it.
    return "" if event.type in _CHANGE_NO_BEAD else event.decision_id


async def run(redis_url: str) -> None:
    settings, name = live.of_this_process(with_secrets=False), heartbeats.process_name("bridge")
    async with connect(redis_url) as client:
        bridge = Bridge(client, name, settings)
        steps = [bridge.follow_the_town, bridge.read_events]
        await run_worker(client, "bridge", name, steps, bridge.problem)
        await bridge.stop()
