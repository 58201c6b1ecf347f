"""The longest that one large request delays another agent's question."""

import asyncio
import json
import socket
import time

import scale
from throughput import committed, publish, question, wires

from decide.domain import limits
from support.beads import bead

BEADS, FOLLOWERS, READERS = 100_000, limits.DEPENDENTS, 100


async def longest_ask_during(stack, work):
    agent, _ = wires(stack, "bench/bystander")
    running, took, until = asyncio.ensure_future(asyncio.to_thread(work)), [], None
    while until is None or time.monotonic() < until:
        started = time.monotonic()
        assert (await agent.call("POST", "/v1/decisions", question()))[0] == 201
        took.append(time.monotonic() - started)
        await asyncio.sleep(0.05)
        if running.done() and until is None:
            until = time.monotonic() + 2  # What it has set off counts too.
    running.result()
    return f"{max(took) * 1000:.0f} ms"


def stuck_readers(stack):
    request = (
        "GET /v1/events HTTP/1.1\r\nHost: localhost\r\nLast-Event-ID: 0\r\n"
        f"Authorization: Bearer {stack.stored['person_token']}\r\n\r\n"
    )
    readers = [
        socket.create_connection(("127.0.0.1", stack.stored["port"])) for _ in range(READERS)
    ]
    for each in readers:
        each.sendall(request.encode())
    time.sleep(8)
    for each in readers:
        each.close()


async def longest_asks(stack, _seconds):
    stack.settings(max_pending_per_agent=10_000)
    scale.grow(stack, 5000, 500)
    first = stack.ask()
    publish(stack, (question(requested_by="bench/b", after=[first.id]) for _ in range(FOLLOWERS)))
    publish(stack, (question(requested_by="bench/c", context="é" * 30_000) for _ in range(500)))
    committed(stack)
    every, one = stack.folder / "all.jsonl", stack.folder / "one.jsonl"
    beads = (bead(str(n), *([("blocks", n - 1)] if n % 10 else [])) for n in range(BEADS))
    every.write_text("".join(f"{json.dumps(each)}\n" for each in beads))
    one.write_text(json.dumps(bead("5", status="closed")))
    reader = stack.http(stack.stored["person_token"])

    def get(path):
        return lambda: reader.get(path).raise_for_status()

    requests = {
        "nothing": lambda: time.sleep(2),
        "a page of 500 large decisions": get("/v1/decisions?requestor=bench/c&limit=500"),
        "a search that reads every record": get("/v1/decisions?search=a-b"),
        "an export of everything": get("/v1/export"),
        f"an answer that {FOLLOWERS} questions wait for": lambda: stack.person.resolve(first.id, 1),
        f"{READERS} readers of the whole event stream": lambda: stuck_readers(stack),
        f"an import of {BEADS:,} beads": lambda: stack.run("import", every),
        "an import of one more": lambda: stack.run("import", one),
        "the ready work among them": get("/v1/ready"),
    }
    return [
        (f"Longest ask during {name}", await longest_ask_during(stack, work))
        for name, work in requests.items()
    ]
