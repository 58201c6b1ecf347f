"""How fast decisions go through, and how soon an answer arrives."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

from support.processes import eventually
from support.wire import Wire

CLIENTS, WAITERS, IDLE_SAMPLES, RULES = 32, 5000, 500, 1000
_numbers = count()


def question(**more):
    text = f"Which store for service {next(_numbers)}?"
    return {"question": text, "options": ["SQLite", "Postgres"], "context": "x" * 1024, **more}


def wires(stack, name="bench/a"):
    port, stored = stack.stored["port"], stack.stored
    return Wire(port, stored["agent_token"], name), Wire(port, stored["person_token"])


async def lifecycle(agent, person, idle=0.0):
    """Seconds from sending the answer until the waiter has it."""
    _, asked = await agent.call("POST", "/v1/decisions", question())
    path = f"/v1/decisions/{asked['id']}"
    await agent.send("GET", f"{path}?wait=60")
    await asyncio.sleep(idle)
    answered = time.monotonic()
    await person.send("POST", f"{path}/resolve", {"choice": 1})
    _, woken = await agent.receive()
    took = time.monotonic() - answered
    assert (woken["answer"], (await person.receive())[0]) == ("SQLite", 200)
    return took


def drained(stack):
    def idle():
        status = stack.person.call("GET", "/v1/status")
        waiting = [each["lag"] + each["in_progress"] for each in status["queues"]]
        return not (any(waiting) or status["archive"].get("seconds_behind"))

    eventually(idle, 900)


async def run_lifecycles(stack, seconds):
    async def client(number, until):
        pair, done = wires(stack, f"bench/{number}"), 0
        while time.monotonic() < until:
            await lifecycle(*pair)
            done += 1
        return done

    until = time.monotonic() + seconds
    done = sum(await asyncio.gather(*(client(n, until) for n in range(CLIENTS))))
    drained(stack)  # The work of the notifier and the archive counts too.
    return done


class Answerer:
    """A person who learns of each question from the event stream, and answers it."""

    def __init__(self, stack):
        self._stack = stack
        self._idle = [wires(stack)[1] for _ in range(2 * CLIENTS)]

    async def __aenter__(self):
        self._events = wires(self._stack)[1]
        await self._events.send("GET", "/v1/events")
        await self._events.receive_head()
        self._listening = asyncio.ensure_future(self._listen())

    async def _listen(self):
        async with asyncio.TaskGroup() as answers:
            async for event in self._events.server_sent_events():
                if event["type"] == "requested":
                    answers.create_task(self._answer(event["decision_id"]))

    async def _answer(self, decision_id):
        person = self._idle.pop()
        await person.call("POST", f"/v1/decisions/{decision_id}/resolve", {"choice": 1})
        self._idle.append(person)

    async def __aexit__(self, *_):
        self._listening.cancel()
        self._events.close()


async def run_in_one_call(stack, seconds):
    async def client(number, until):
        agent, done = wires(stack, f"bench/{number}")[0], 0
        while time.monotonic() < until:
            _, record = await agent.call("POST", "/v1/decisions?wait=60", question())
            assert record["answer"] == "SQLite"
            done += 1
        return done

    return await _answered(stack, client, seconds)


async def run_python_clients(stack, seconds):
    def client(number, until):
        agent, done = stack.as_agent(f"bench/{number}"), 0
        while time.monotonic() < until:
            assert agent.request(**question(), wait=60).answer == "SQLite"
            done += 1
        return done

    with ThreadPoolExecutor(CLIENTS) as threads:
        in_a_thread = partial(asyncio.get_running_loop().run_in_executor, threads, client)
        return await _answered(stack, in_a_thread, seconds)


async def _answered(stack, client, seconds):
    async with Answerer(stack):
        until = time.monotonic() + seconds
        done = sum(await asyncio.gather(*(client(n, until) for n in range(CLIENTS))))
    drained(stack)
    return done


async def lifecycles(stack, seconds):
    """Each decision leaves Redis a second after its answer, so all of its cost is in the rate."""
    stack.settings(archive_after="1s")
    await lifecycle(*wires(stack))
    time.sleep(3)
    ways = {
        "asking and waiting in one call": run_in_one_call,
        "in two calls": run_lifecycles,
        "from the Python client": run_python_clients,
    }
    rows = []
    for way, run in ways.items():
        started = time.monotonic()
        done = await run(stack, seconds)
        rows.append((f"Lifecycles a second, {way}", f"{done / (time.monotonic() - started):.0f}"))
    return rows


def publish(stack, bodies):
    with stack.redis.pipeline(transaction=False) as pipe:
        for body in bodies:
            pipe.xadd("decide:requests", {"json": json.dumps(body)})
            if len(pipe) == 1000:
                pipe.execute()
        pipe.execute()


def committed(stack):
    client = stack.redis
    while client.xlen("decide:requests") + client.xlen("decide:commands"):
        time.sleep(0.05)


async def stream(stack, _seconds):
    socket, total = stack.stored["redis_url"].removeprefix("unix://"), 30_000
    command = ["redis-benchmark", "-s", socket, "-c", str(CLIENTS), "-n", "100000", "--csv"]
    said = subprocess.check_output([*command, "XADD", "raw", "*", "json", "x" * 1024], text=True)
    raw = float(said.splitlines()[-1].split('","')[1])
    stack.redis.delete("raw")
    bodies = [question(requested_by=f"bench/{n % CLIENTS}") for n in range(total)]
    started = time.monotonic()
    publish(stack, bodies)
    committed(stack)
    rate = total / (time.monotonic() - started)
    drained(stack)
    assert stack.person.list(limit=1).total == total
    return [("Stream requests a second", f"{rate:.0f}, {rate / raw:.1%} of raw XADD's {raw:.0f}")]


async def rules(stack, _seconds):
    """Every rule is for one tool, project and program, which is the worst case for a lookup."""
    agent, person = wires(stack)
    for number in range(RULES):
        rule = {"tool": "Bash", "project": "shop", "prefix": f"npm run task{number}"}
        await person.call("POST", "/v1/rules", rule)
    took = []
    for number in range(2 * RULES):
        command = f"npm run task{number * 7 % RULES} -- --seed {number}"
        body = {"action": {"tool": "Bash", "args": {"command": command}}, "project": "shop"}
        started = time.monotonic()
        _, record = await agent.call("POST", "/v1/decisions", body)
        took.append((time.monotonic() - started) * 1000)
        assert record["authority"] == "rule"
    median, p99 = statistics.median(took), statistics.quantiles(took, n=100)[98]
    figures = f"median {median:.1f} ms, p99 {p99:.1f} ms"
    return [(f"A call that one of {RULES:,} rules covers", figures)]


async def wake_up(stack, _seconds):
    pair = wires(stack)
    took = sorted([await lifecycle(*pair, idle=0.02) for _ in range(IDLE_SAMPLES)])
    middle, high = took[len(took) // 2], took[int(len(took) * 0.99) - 1]
    return [("Answer to wake-up", f"median {middle * 1000:.1f} ms, p99 {high * 1000:.1f} ms")]


async def cli(stack, _seconds):
    def timed(*command):
        started = time.monotonic()
        subprocess.run(command, env=stack.env, check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - started

    ask = (stack.program, "request", "--options", "A,B", "--question")
    bare = (sys.executable, "-c", "import http.client, json")
    pairs = [(timed(*ask, f"Q{number}"), timed(*bare)) for number in range(60)]
    ours, floor = map(statistics.median, zip(*pairs, strict=True))
    return [
        ("`decide request`", f"{ours * 1000:.0f} ms, {ours / floor:.2f}× {floor * 1000:.0f} ms")
    ]


async def waiters(stack, _seconds):
    publish(stack, (question(requested_by="bench/a") for _ in range(WAITERS)))
    drained(stack)
    paths = [f"/v1/decisions/{each.id}" for each in stack.person.list(limit=0)]
    agents, redis, connections = [wires(stack)[0] for _ in paths], stack.redis, []
    for number, (agent, path) in enumerate(zip(agents, paths, strict=True), 1):
        await agent.send("GET", f"{path}?wait=300")
        if number in (WAITERS // 10, WAITERS):
            await asyncio.sleep(4)
            connections.append(redis.info()["connected_clients"])

    async def answer(some):
        person = wires(stack)[1]
        for path in some:
            await person.call("POST", f"{path}/resolve", {"choice": 1})

    await asyncio.gather(*(answer(paths[n::CLIENTS]) for n in range(CLIENTS)))
    woken = sum([(await each.receive())[1]["status"] == "resolved" for each in agents])
    said = f"{woken} woken; {connections[0]} Redis connections at a tenth, {connections[1]} at all"
    return [(f"{WAITERS} waiters", said)]
