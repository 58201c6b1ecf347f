"""One run, from start to verdict."""

import asyncio
import contextlib
import os
import random
import time
from unittest import mock

from chaos import call_checks, call_kinds, call_setup, chatters, checks, clients, tool_calls
from chaos.fleet import ROLES, Fleet
from decide.domain.model.bodies import OwnFields
from decide.settings.model import Settings
from decide.store.access import grants, people
from decide.store.archive import access, changes
from decide.store.operations import status
from decide.store.server.connection import connect
from support.postgresql import PostgresServer
from support.processes import RedisServer
from support.receivers import HttpReceiver
from support.slack_server import Slack
from support.stack import Stack
from support.telegram_server import Telegram

AGENTS = 48
KINDS = ["plain"] * 6 + ["timed", "destructive", "destructive", "ignored"]
MAX_IGNORED = 800
"""More questions that stay open would fill Redis."""
DECISIONS_FOR_EACH_CALL = 6
MAX_CALLS = 2000
"""Redis keeps the receipts of a tool call's votes and uses for a day."""


def run(folder, decisions, seed, *, pause, planted=False, loses_redis=False):
    """The promises that were broken, and the faults that were injected."""
    with (
        RedisServer(folder / "redis", "--maxmemory", "128mb") as server,
        PostgresServer() as database,
        mock.patch.dict(os.environ, DECIDE_ARCHIVE_URL=database.url()),
        contextlib.closing(access),
        HttpReceiver() as receiver,
        Slack() as slack,
        Telegram() as telegram,
        Stack(folder) as stack,
    ):
        stack.env |= {
            "DECIDE_REDIS_URL": server.url,
            "DECIDE_LOG_LEVEL": "warning",
            "DECIDE_DEBUG": "1",
        }
        stack.settings(
            notify_on_request=["mail:human", "*:human"],
            slack=slack.settings,
            telegram=telegram.settings,
            notify_on_resolve=["mail:requestor", "webhook:ops"],
            group_wait="0.2s",
            archive_after="1s",
            contacts={"ops": {"webhook": f"json://{receiver.address}/hook"}},
            groups=call_kinds.GROUPS,
            policies=call_kinds.POLICIES,
        )
        platforms = {"slack": slack, "telegram": telegram}
        fleet = Fleet(stack, server, database, receiver, platforms, planted, loses_redis)
        with contextlib.closing(fleet):
            dice = random.Random(seed)
            found = asyncio.run(
                _play_and_end_the_proxy(fleet, server.url, receiver, decisions, dice, pause)
            )
            return found + [f"{each} crashed" for each in fleet.crashed()], fleet.faults


async def _play_and_end_the_proxy(fleet, *more):
    try:
        return await _play(fleet, *more)
    finally:
        await fleet.proxy.kill()


async def _play(fleet, url, receiver, decisions, dice, pause):
    async with connect(url) as client:
        roles = {"fleet": "agent", "ana": "human", "ben": "human"}
        roles |= dict.fromkeys(call_kinds.PEOPLE, "human")
        tokens = {
            name: (await grants.create(client, name, role))["token"] for name, role in roles.items()
        }
        call_count = min(decisions // DECISIONS_FOR_EACH_CALL, MAX_CALLS)
        calls = tool_calls.planned(call_count if fleet.has_tool_calls else 0)
        calls_made = []
        stories = [
            clients.Story(f"q{number}", f"fleet/{number % AGENTS}", dice.choice(KINDS))
            for number in range(decisions - len(calls))
        ]
        for story in [each for each in stories if each.kind == "ignored"][MAX_IGNORED:]:
            story.kind = "choice"

        for name, (platform, account) in chatters.PEOPLE.items():
            given = OwnFields(**{platform: account})
            await people.put(client, Settings(), name, given, by="test", may_add=True)
        in_chat, over = [], asyncio.Event()

        async def chat(name):
            agent = clients.Caller(fleet.ports, tokens["fleet"], dice, f"fleet/{name}")
            with contextlib.closing(agent):
                await chatters.chat(name, fleet.platforms, agent, in_chat, over)

        async def act(number):
            agent = clients.Caller(fleet.ports, tokens["fleet"], dice, f"fleet/{number}")
            twin = clients.Caller(fleet.ports, tokens["fleet"], dice, agent.name)
            answerers = {
                name: clients.Caller(fleet.ports, tokens[name], dice)
                for name in ("ana", "ben", *call_kinds.PEOPLE)
            }
            rivals = [answerers["ana"], answerers["ben"]]
            work = stories[number::AGENTS] + calls[number::AGENTS]
            for story in dice.sample(work, len(work)):
                if isinstance(story, tool_calls.Call):
                    await tool_calls.live(story, agent, twin, answerers, fleet.proxy, calls_made)
                elif fleet.loses_redis:
                    await clients.live_with_losses(story, agent, rivals)
                else:
                    await clients.live(story, agent, rivals)
            for each in (agent, twin, *answerers.values()):
                each.close()

        if fleet.has_tool_calls:
            await fleet.proxy.start(tokens["fleet"])
        while len((await status.report(client, Settings()))["workers"]) < len(ROLES):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        maker = clients.Caller(fleet.ports, tokens[call_kinds.RULE_MAKER], dice)
        await call_setup.put_in_force(maker)
        trouble = asyncio.ensure_future(fleet.trouble(random.Random(dice.random()), pause, over))
        # The planted bug can double a notice, which leaves a chatter with no button to press.
        chatting = asyncio.gather(
            *map(chat, () if fleet.planted or fleet.loses_redis else chatters.PEOPLE)
        )
        await asyncio.gather(*map(act, range(AGENTS)))
        over.set()
        await trouble
        await chatting
        await call_setup.await_withdrawals(clients.Caller(fleet.ports, tokens["ana"], dice))
    async with connect(url) as client:
        await _come_to_rest(client, [] if fleet.planted else in_chat)
        fleet.stop_archiving()
        if fleet.loses_redis:
            return await checks.revived(client, fleet.saved_before_a_loss)
        found = await checks.broken_promises(client, stories + in_chat, receiver)
        if fleet.has_tool_calls:
            found += await call_checks.broken_promises(calls_made, fleet.proxy.ran())
        return found


async def _come_to_rest(client, in_chat):
    give_up = time.monotonic() + 120
    last_change = None
    while time.monotonic() < give_up:
        report = await status.report(client, Settings())
        waiting = [each["lag"] + each["in_progress"] for each in report["queues"]]
        waiting += [each.pressed.buttons for each in in_chat]
        waiting.append(
            report["archive"]["seconds_behind"] or report["archive"]["decisions"] is None
        )
        # The service notes that an answer was fetched only after it has replied.
        positions = await changes.positions(client)
        waiting.append(positions.saved < positions.last or positions.last != last_change)
        last_change = positions.last
        if not any(waiting + [each["owed"] for each in report["outbox"]]):
            return
        await asyncio.sleep(0.3)
