"""The processes, and what is done to them."""

import asyncio
import contextlib
import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from chaos import checks
from chaos.mcp_proxy import McpProxy
from support.processes import free_port

ROLES = ["beads"] * 3 + ["notifier"] * 2 + ["scheduler"] * 2 + ["chat"] * 2 + ["archive"]
PAST_THE_CLAIM_TIME = 4.5
FAULTS_FOR_EACH_LOSS = 15
GARBAGE = ["{", "[]", '{"requested_by": "x"}', b"\xff\x00", json.dumps({"question": "x" * 3000})]

# A commit that checks no versions: two workers can both believe that they were first.
PLANTED_BUG = """
from decide.cli.main import main
from decide.store.server import commit
checked = commit.results_of
def unchecked(client, batch):
    for each in batch:
        each.expected = [] if each.entry else each.expected
    return checked(client, batch)
commit.results_of = unchecked
main()
"""


class Fleet:
    def __init__(self, stack, server, database, receiver, platforms, planted, loses_redis):
        self.loses_redis = loses_redis
        self.has_tool_calls = not (planted or loses_redis)
        """A lost vote or approval would leave a call waiting until its timeout."""
        self.saved_before_a_loss = {}
        self.platforms, self._database = platforms, database
        self._stack, self._server, self._receiver, self.planted = stack, server, receiver, planted
        self.ports, self.faults = [free_port(), free_port()], Counter()
        self.proxy = McpProxy(stack, self.ports)
        commands = [("serve", "--port", str(e)) for e in self.ports] + [
            ("worker", e) for e in ROLES
        ]
        self._running = [(command, self._start(command)) for command in commands]

    def _start(self, command):
        program = [sys.executable, "-c", PLANTED_BUG] if self.planted else [self._stack.program]
        with (self._stack.folder / "log").open("a") as log:
            return subprocess.Popen([*program, *command], env=self._stack.env, stderr=log)

    def crashed(self):
        """Those that ended without being killed."""
        ended = [command for command, process in self._running if process.poll() is not None]
        return ended + ["the proxy"] * self.proxy.crashed

    def close(self):
        for _, process in self._running:
            process.kill()
            process.wait()

    async def trouble(self, random, pause, over):
        """Goes through every kind of fault, in a new order each time, until `over` is set.

        A fault that has begun is finished, so that nothing is left switched off.
        """
        kinds = [self.kill_redis, self.freeze, self.drop_replies, self.garbage, self.fail_channel]
        kinds += [self.kill] * 3 + [self.fail_chat, self.kill_archive_worker, self.kill_database]
        kinds += [self.kill_proxy] if self.has_tool_calls else []
        while True:
            for fault in random.sample(kinds, len(kinds)):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(over.wait(), random.uniform(0.5, 1.5) * pause)
                    return
                self.faults[fault.__name__] += 1
                await fault(random)
                if self.loses_redis and self.faults.total() % FAULTS_FOR_EACH_LOSS == 3:
                    self.faults["lose_redis"] += 1
                    await self.lose_redis()

    async def kill(self, random):
        self._restart(random.randrange(len(self._running)))

    async def kill_archive_worker(self, _random):
        self._restart(-1)

    async def kill_proxy(self, _random):
        await self.proxy.restart()

    async def kill_database(self, _random):
        self._database.kill()
        await asyncio.to_thread(self._database.start)

    def stop_archiving(self):
        _, process = self._running.pop()
        process.kill()
        process.wait()

    def _restart(self, at):
        command, process = self._running[at]
        if process.poll() is None:
            process.kill()
            process.wait()
            self._running[at] = command, self._start(command)

    async def kill_redis(self, _random):
        self._server.kill()
        self._server.start()

    async def lose_redis(self):
        # A loss proves nothing until the archive has an ending that could change.
        while not await asyncio.to_thread(asyncio.run, checks.endings()):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        self._server.kill()
        shutil.rmtree(self._stack.folder / "redis/appendonlydir")
        with ThreadPoolExecutor() as pool:
            saved = pool.submit(asyncio.run, checks.endings()).result()
        self.saved_before_a_loss = saved | self.saved_before_a_loss
        self._server.start()
        time.sleep(1)  # noqa: ASYNC251 (the running processes meet the empty Redis)
        self._stack.run("doctor", "--recover")

    async def freeze(self, random):
        _, process = random.choice(self._running[2:])
        process.send_signal(signal.SIGSTOP)
        asyncio.get_running_loop().call_later(
            PAST_THE_CLAIM_TIME, process.send_signal, signal.SIGCONT
        )

    async def drop_replies(self, _random):
        for _ in range(10):
            for kind in ("normal", "pubsub"):
                self._server.client.client_kill_filter(_type=kind, skipme=True)
            await asyncio.sleep(0.03)

    async def garbage(self, random):
        for stream in ("requests", "commands", "events"):
            self._server.client.xadd(f"decide:{stream}", {"json": random.choice(GARBAGE)})

    async def fail_chat(self, random):
        platform = random.choice(list(self.platforms.values()))
        platform.unreachable = True
        await asyncio.to_thread(self.platforms["slack"].cut_connections)
        asyncio.get_running_loop().call_later(2, setattr, platform, "unreachable", False)

    async def fail_channel(self, _random):
        self._receiver.failing["/hook"] = 500
        asyncio.get_running_loop().call_later(3, self._receiver.failing.clear)
