"""`decide worker chat`. It idles until the settings have a platform's tokens.

Any number may run. For each platform, the one that holds the lease posts and answers, so that rate
limits are counted in one place and edits keep their order. The others stand by.
"""

import asyncio
import contextlib
from functools import partial

import structlog

from decide.chat.board import Board
from decide.chat.bot import Bot, ChatError
from decide.chat.duties import Duties, as_failure
from decide.chat.platforms import bot_for
from decide.domain.errors import WorkerProblem
from decide.domain.model.chat_accounts import PLATFORMS, Platform
from decide.runtime.process import forever, run_worker
from decide.settings import live
from decide.settings.live import LiveSettings
from decide.settings.model import Slack, Telegram
from decide.store import keys
from decide.store.access.roster import RosterCache
from decide.store.chat import arrivals, bots, polling
from decide.store.chat.bots import BotState
from decide.store.operations import heartbeats
from decide.store.queues.gateway import Gateway
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES
from decide.store.server.leases import Lease
from decide.store.startup import open_store

_LEASE = 5.0
_POLL_INTERVAL = 0.5
_RECONNECT_AFTER = 2.0
_CHECK_TOKENS_AFTER = 30.0
_COUNT_AGAIN_AFTER = 30.0
log = structlog.get_logger()


class _StopTasks(Exception):
    """Stops a group of tasks."""


class Connection:
    """This worker's connection to one platform, and its bid for that platform's lease."""

    def __init__(
        self, client: Redis, settings: LiveSettings, gateway: Gateway, platform: Platform
    ) -> None:
        self._client = client
        self._settings = settings
        self._gateway = gateway
        self._platform = platform
        self._roster_cache = RosterCache(client, settings)
        self.lease = Lease(client, keys.chat_lease(platform), _LEASE)
        self.state = BotState()

    async def step(self) -> None:
        """Serves the platform until its settings change."""
        tokens = self._settings.current().bot(self._platform)
        if not tokens.has_tokens:
            await asyncio.sleep(_POLL_INTERVAL)
            self.state = BotState()
            return
        try:
            await self._serve(tokens)
            self.state = BotState()
        except Exception as error:  # A chat that fails must not stop the worker, or the other chat.
            self._report_problem(as_failure(error).cause)
            await asyncio.sleep(_RECONNECT_AFTER)
            with contextlib.suppress(*OUTAGES):
                await bots.report(self._client, self._platform, self.state)

    async def _serve(self, tokens: Slack | Telegram) -> None:
        try:
            async with bot_for(tokens) as bot, asyncio.TaskGroup() as tasks:
                if not bot.allows_one_receiver:
                    tasks.create_task(forever(partial(self._receive, bot)))
                tasks.create_task(forever(partial(self._run_as_leader, bot), _POLL_INTERVAL))
                while self._settings.current().bot(self._platform) == tokens:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_INTERVAL)
                raise _StopTasks
        except* _StopTasks:
            pass

    async def _run_as_leader(self, bot: Bot) -> None:
        """Does the platform's duties for as long as this worker holds its lease."""
        if not await self.lease.hold():
            return
        board = Board(self._client, self._roster_cache, self._platform, bot)
        try:
            async with asyncio.TaskGroup() as tasks:
                Duties(board, self._gateway, tasks).start()
                if bot.allows_one_receiver:
                    tasks.create_task(forever(partial(self._receive, bot)))
                while await self._still_leads():  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_INTERVAL)
                raise _StopTasks
        except* _StopTasks:
            if bot.allows_one_receiver:
                self.state = BotState()

    async def _still_leads(self) -> bool:
        try:
            if leads := await self.lease.hold():
                await bots.report(self._client, self._platform, self.state)
        except OUTAGES:
            return True  # While Redis is down, no other worker can take the lease.
        return leads

    async def _receive(self, bot: Bot) -> None:
        keep = partial(arrivals.keep, self._client, self._platform)
        try:
            name = self.state.name or await bot.name()
            async with asyncio.timeout(None) as reconnection:
                await bot.receive(keep, partial(self._connected, name, reconnection))
        except TimeoutError:
            pass
        except ChatError as error:
            self._report_problem(str(error))
            usual = _CHECK_TOKENS_AFTER if error.failure.is_final else _RECONNECT_AFTER
            await asyncio.sleep(error.failure.retry_after or usual)

    async def _connected(self, name: str, reconnection: asyncio.Timeout, connections: int) -> None:
        self.state = BotState(name=name)
        if self._platform == "telegram":
            await polling.note_poll(self._client)
        if connections > 1 and connections > len(await heartbeats.alive(self._client, "chat")):
            problem = (
                f"Another service is connected to the same Slack app ({connections} connections), "
                "so each gets presses that were meant for the other. Give each an app of its own."
            )
            self.state = BotState(name=name, problem=problem)
            # Slack tells the number only to a new connection.
            reconnection.reschedule(asyncio.get_running_loop().time() + _COUNT_AGAIN_AFTER)

    def _report_problem(self, cause: str) -> None:
        problem = f"No answer can arrive from {self._platform.title()}: {cause}."
        if problem != self.state.problem:
            log.warning(problem)
        self.state = BotState(problem=problem)


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=True)
    name = heartbeats.process_name("chat")
    async with open_store(redis_url) as client:
        gateway = Gateway(client, lambda _decision: None)
        connections = [Connection(client, settings, gateway, each) for each in PLATFORMS]

        def problem() -> WorkerProblem | None:
            problems = filter(None, (each.state.problem for each in connections))
            next_step = (
                "Check the network and the tokens. `decide connect --replace` takes new ones."
            )
            return (
                WorkerProblem(text, next_step)
                if (text := " ".join(problems))
                else settings.problem()
            )

        steps = [gateway.listen, *(each.step for each in connections)]
        await run_worker(client, "chat", name, steps, problem)
        with contextlib.suppress(*OUTAGES):
            for each in connections:
                await each.lease.drop()
