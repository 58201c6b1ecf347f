"""What a large store costs: reads, pages, search and timers."""

import asyncio
import statistics
import time

from throughput import committed, drained, lifecycle, publish, question, wires

from decide.domain.times import epoch
from support.world import HUMAN, command, resolving

READS = {
    "list": "/v1/decisions",
    "list --all": "/v1/decisions?status=all",
    "dashboard": "/v1/dashboard",
    "filters": "/v1/decisions?status=resolved&project=p3&urgency=high&label=area:1&since=7d",
    "inbox page": "/",
    "history page": "/history?project=p3&resolver=human",
    "ops page": "/ops",
    "text search": "/v1/decisions?search=nowhere",
}


def varied(number, **more):
    about = {
        "project": f"p{number // 2 % 10}",
        "labels": [f"area:{number % 2}"],
        "blockers": [f"w{number}"],
    }
    urgency = ("high", "medium", "low")[number % 3]
    return question(requested_by=f"bench/{number % 50}", urgency=urgency, **about, **more)


def grow(stack, settled, pending):
    publish(stack, map(varied, range(settled + pending)))
    committed(stack)
    members = stack.redis.zrevrange("decide:index:label:decision:pending", 0, settled - 1)
    with stack.redis.pipeline(transaction=False) as pipe:
        for member in members:
            sent = command(resolving(member[member.index("hq-") :], 1), HUMAN).but(reply_to=None)
            pipe.xadd("decide:commands", {"json": sent.model_dump_json()})
        pipe.execute()
    committed(stack)
    drained(stack)


def timings(browser):
    def timed(path):
        started = time.monotonic()
        browser.get(path).raise_for_status()
        return time.monotonic() - started

    return {
        name: statistics.median(timed(path) for _ in range(3 if "search" in name else 31)) * 1000
        for name, path in READS.items()
    }


def as_it_grows(stack, token, whose):
    browser = stack.http(token, follow_redirects=True)
    browser.get(browser.post("/v1/sign-ins").json()["path"])
    grow(stack, 10_000, 1000)
    small = timings(browser)
    grow(stack, 90_000, 9000)
    large = timings(browser)
    return [
        (
            f"{whose}{name}, 11,000 then 110,000",
            f"{small[name]:.1f} ms, {ms:.1f} ms ({ms / small[name]:.1f}×)",
        )
        for name, ms in large.items()
    ]


async def private_reads(stack, _seconds):
    """For someone who is a member of one of ten private projects."""
    projects = {f"p{n}": {"members": ["human", *(["ana"] if n == 3 else [])]} for n in range(10)}
    stack.settings(projects=projects)
    return as_it_grows(stack, stack.token("ana", "human"), "Seeing a tenth: ")


async def reads(stack, _seconds):
    rows = as_it_grows(stack, stack.stored["person_token"], "")
    search = asyncio.ensure_future(wires(stack)[1].call("GET", READS["text search"]))
    pair, took = wires(stack), []
    while not search.done():
        took.append(await lifecycle(*pair, idle=0.005) * 1000)
    said = f"median {statistics.median(took):.1f} ms, worst {max(took):.1f} ms"
    return [*rows, ("Answer to wake-up during that search", said)]


async def timers(stack, _seconds):
    stack.spawn("worker", "scheduler")
    publish(
        stack,
        (varied(number, recommend=1, low_risk=True, deadline="7d") for number in range(100_000)),
    )
    committed(stack)
    drained(stack)
    late = []
    for _ in range(20):
        done = stack.agent.wait(stack.ask(recommend=1, low_risk=True, deadline=0.37).id, 30)
        assert stack.events(done.id).count("resolved") == 1
        late.append(epoch(done.resolved_at) - epoch(done.deadline))
    return [("A deadline among 100,000, two schedulers", f"at most {max(late) * 1000:.0f} ms late")]
