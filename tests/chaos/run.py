"""One run, from start to verdict."""

import asyncio
import contextlib
import random
import time

from chaos import checks, clients
from chaos.fleet import Fleet
from decide.domain.model.team import Team
from decide.store.access import grants
from decide.store.operations import status
from decide.store.server.connection import connect
from support.processes import RedisServer
from support.receivers import HttpReceiver
from support.stack import Stack

AGENTS = 24
KINDS = ["plain"] * 6 + ["timed", "destructive", "destructive", "ignored"]


def run(folder, decisions, seed, *, pause=2.0, planted=False):
    """The promises that were broken, and the faults that were injected."""
    with (
        RedisServer(folder / "redis") as server,
        HttpReceiver() as receiver,
        Stack(folder) as stack,
    ):
        stack.env |= {
            "DECIDE_REDIS_URL": server.url,
            "DECIDE_LOG_LEVEL": "warning",
            "DECIDE_DEBUG": "1",
        }
        stack.settings(
            notify_on_request=["mail:human"],
            notify_on_resolve=["mail:requestor", "webhook:ops"],
            group_wait="0.2s",
            contacts={"ops": {"webhook": f"json://{receiver.address}/hook"}},
        )
        with contextlib.closing(Fleet(stack, server, receiver, planted)) as fleet:
            dice = random.Random(seed)
            found = asyncio.run(_play(fleet, server.url, receiver, decisions, dice, pause))
            return found + [f"{each} crashed" for each in fleet.crashed()], fleet.faults


async def _play(fleet, url, receiver, decisions, dice, pause):
    async with connect(url) as client:
        roles = {"fleet": "agent", "ana": "human", "ben": "human"}
        tokens = {
            name: (await grants.create(client, name, role))["token"] for name, role in roles.items()
        }
        stories = [
            clients.Story(f"q{number}", f"fleet/{number % AGENTS}", dice.choice(KINDS))
            for number in range(decisions)
        ]

        async def act(number):
            agent = clients.Caller(fleet.ports, tokens["fleet"], dice, f"fleet/{number}")
            people = [clients.Caller(fleet.ports, tokens[name], dice) for name in ("ana", "ben")]
            for story in stories[number::AGENTS]:
                await clients.live(story, agent, people)
            for each in (agent, *people):
                each.close()

        while len((await status.report(client, Team()))["workers"]) < 7:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        trouble = asyncio.ensure_future(fleet.trouble(random.Random(dice.random()), pause))
        await asyncio.gather(*map(act, range(AGENTS)))
        if not trouble.cancel():
            trouble.result()
    async with connect(url) as client:
        await _come_to_rest(client)
        return await checks.broken_promises(client, stories, receiver)


async def _come_to_rest(client):
    give_up = time.monotonic() + 120
    while time.monotonic() < give_up:
        report = await status.report(client, Team())
        waiting = [each["lag"] + each["in_progress"] for each in report["queues"]]
        if not any(waiting + [each["owed"] for each in report["outbox"]]):
            return
        await asyncio.sleep(0.5)
