"""`decide worker scheduler`."""

import asyncio

from decide.runtime.process import run_worker
from decide.scheduler.due_timers import run_due
from decide.settings import live
from decide.store.access import access_log
from decide.store.access.roster import RosterCache
from decide.store.operations import heartbeats, status
from decide.store.server.connection import now
from decide.store.startup import open_store
from decide.use_cases import waiting_calls

_NOTICE_EVERY = 30
"""Seconds between status reports. Each records when a problem began, even if nobody is looking."""


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = heartbeats.process_name("scheduler")
    async with open_store(redis_url) as client:
        roster_cache = RosterCache(client, settings)
        logged_groups = None

        async def step() -> None:
            nonlocal logged_groups
            current = await roster_cache.current()
            if current.groups is not logged_groups:  # The settings were read again.
                await access_log.note_groups(client, current.team)
                logged_groups = current.groups
            moment = await now(client)
            await waiting_calls.answer_any_left_over(client, moment)
            await asyncio.sleep(await run_due(client, current, moment))

        async def notice_problems() -> None:
            await asyncio.sleep(_NOTICE_EVERY)
            await status.report(client, await roster_cache.current())

        await run_worker(client, "scheduler", name, [step, notice_problems], settings.problem)
