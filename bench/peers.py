"""One lifecycle on each peer: ask with 1 KB of context, wait, answer, the waiter has it.

    python peers.py langgraph|dbos|temporal SECONDS [TEMPORAL-PROGRAM]

It runs in the peers' own environment, and prints its figures as JSON.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from temporalio import workflow

CLIENTS, CONTEXT, IDLE_SAMPLES = 32, "x" * 1024, 200


def in_threads(lifecycle, seconds):
    def client(until):
        count = 0
        while time.monotonic() < until:
            lifecycle()
            count += 1
        return count

    lifecycle()
    started = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        done = sum(pool.map(client, [started + seconds] * CLIENTS))
    return {"per_second": done / (time.monotonic() - started)}


def langgraph(folder, seconds):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Command, interrupt

    class State(TypedDict, total=False):
        context: str
        answer: str

    def ask(state):
        return {"answer": interrupt(state["context"])}

    def lifecycle():
        config = {"configurable": {"thread_id": uuid.uuid4().hex}}
        graph.invoke({"context": CONTEXT}, config, durability="sync")
        assert graph.invoke(Command(resume="A"), config, durability="sync")["answer"] == "A"

    with SqliteSaver.from_conn_string(f"{folder}/db") as saver:
        graph = StateGraph(State).add_node(ask).add_edge(START, "ask").compile(checkpointer=saver)
        return in_threads(lifecycle, seconds)


def dbos(folder, seconds):
    from dbos import DBOS

    quiet = {"run_admin_server": False, "enable_otlp": False, "log_level": "ERROR"}
    polling = {"notification_listener_polling_interval_sec": 0.01}
    DBOS(
        config={"name": "bench", "system_database_url": f"sqlite:///{folder}/db"} | quiet | polling
    )

    @DBOS.workflow()
    def ask(_context):
        return DBOS.recv(timeout_seconds=120)

    def lifecycle():
        handle = DBOS.start_workflow(ask, CONTEXT)
        DBOS.send(handle.workflow_id, "A")
        assert handle.get_result() == "A"

    DBOS.launch()
    return in_threads(lifecycle, seconds)


@workflow.defn(sandboxed=False)
class Ask:
    answer = None

    @workflow.run
    async def run(self, _context: str) -> str:
        await workflow.wait_condition(lambda: self.answer)
        return self.answer

    @workflow.signal
    def resolve(self, answer: str) -> None:
        self.answer = answer


async def on_temporal(port, seconds):
    from temporalio.client import Client
    from temporalio.worker import Worker

    async def lifecycle(idle=0.0):
        handle = await client.start_workflow(Ask.run, CONTEXT, id=uuid.uuid4().hex, task_queue="q")
        waiter = asyncio.ensure_future(handle.result())
        await asyncio.sleep(idle)
        answered = time.monotonic()
        await handle.signal(Ask.resolve, "A")
        assert await waiter == "A"
        return time.monotonic() - answered

    async def repeat(until):
        count = 0
        while time.monotonic() < until:
            await lifecycle()
            count += 1
        return count

    for _ in range(300):
        try:
            client = await Client.connect(f"127.0.0.1:{port}")
            break
        except RuntimeError:
            await asyncio.sleep(0.1)
    async with Worker(client, task_queue="q", workflows=[Ask]):
        await lifecycle()
        wakes = sorted([await lifecycle(0.1) for _ in range(IDLE_SAMPLES)])
        started = time.monotonic()
        done = sum(await asyncio.gather(*(repeat(started + seconds) for _ in range(CLIENTS))))
        rate = done / (time.monotonic() - started)
    return {"per_second": rate, "wake_p99": wakes[int(len(wakes) * 0.99) - 1]}


def temporal(folder, seconds):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.argv[3], "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
    command += ["--port", str(port), "--db-filename", f"{folder}/db", "--log-level", "never"]
    command += ["--sqlite-pragma", "journal_mode=WAL"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            return asyncio.run(on_temporal(port, seconds))
        finally:
            server.kill()


if __name__ == "__main__":
    os.environ |= {"LANGSMITH_TRACING": "false", "DO_NOT_TRACK": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        peer = {"langgraph": langgraph, "dbos": dbos, "temporal": temporal}[sys.argv[1]]
        print(json.dumps(peer(scratch, float(sys.argv[2]))), flush=True)
    os._exit(0)  # DBOS leaves threads running.
