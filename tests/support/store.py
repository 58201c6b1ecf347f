"""The workers' steps, run one at a time against a Redis."""

import time
from types import SimpleNamespace

from decide.beads.worker import BeadWorker
from decide.domain.model.team import Visibility
from decide.domain.stored import Receipt
from decide.notifier import planner
from decide.settings.model import Settings
from decide.store import keys
from decide.store.archive import consistency, eviction, saving
from decide.store.decisions import reader, records
from decide.store.notices import mailboxes
from decide.store.queues.consumer import Consumer
from support.world import AGENT, HUMAN, asking, command, person


class Store:
    def __init__(self, client):
        self.redis, self.settings = client, Settings()
        self.worker = BeadWorker(client, SimpleNamespace(current=lambda **_: self.settings))
        self.consumer = self.bead_consumer("one")
        self.events = Consumer(client, [keys.EVENTS], keys.NOTIFIER_GROUP, "one")

    @classmethod
    async def empty(cls, client):
        await client.flushdb()
        await consistency.enforce(client)
        return cls(client)

    def bead_consumer(self, name, **options):
        streams = [keys.COMMANDS, keys.REQUESTS]
        return Consumer(self.redis, streams, keys.BEADS_GROUP, name, **options)

    async def publish(self, sent):
        await self.redis.xadd(keys.COMMANDS, {"json": sent.model_dump_json()})
        return sent

    async def save(self):
        while await saving.save(self.redis, await consistency.enforce(self.redis)):
            pass

    async def evict(self):
        """Takes out of Redis all that may leave it."""
        await self.save()
        position = 0
        while position is not None:
            position = await eviction.sweep(self.redis, position, time.time() + 60)

    async def drain(self, save=True):
        while entries := await self.consumer.read(None):
            await self.worker.process(entries)
        while entries := await self.events.read(None):
            await planner.plan(self.redis, entries, self.settings)
        if save:
            await self.save()

    async def receipt(self, sent):
        return await records.get(self.redis, Receipt, sent.id)

    async def do(self, action, by=HUMAN):
        sent = await self.publish(command(action, by))
        await self.drain()
        return await self.receipt(sent)

    async def ask(self, *args, by=AGENT, **fields):
        receipt = await self.do(asking(*args, **fields), by)
        assert not receipt.refusal, receipt.refusal
        return await self.get(receipt.decision_id)

    async def get(self, decision_id):
        return await reader.get(self.redis, decision_id)

    async def mail(self, address):
        return (await mailboxes.page(self.redis, Visibility(person(address)), 500, None))["items"][
            ::-1
        ]
