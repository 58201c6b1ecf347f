"""Fills a store, and times deadlines among many."""

from throughput import committed, drained, publish, question

from decide.domain.times import epoch
from decide.store.decisions import indexes
from support.world import HUMAN, command, resolving

READS = {
    "list, pending": "/v1/decisions",
    "list --all": "/v1/decisions?status=all",
    "list, resolved, with a label": "/v1/decisions?status=resolved&label=area:1",
    "list, one piece of work": "/v1/decisions?status=all&blocker=w77",
    "five filters": "/v1/decisions?status=resolved&project=p3&urgency=high&label=area:1&since=7d",
    "dashboard": "/v1/dashboard",
    "ready": "/v1/ready",
    "inbox page": "/",
    "history page": "/history",
    "history page, filtered": "/history?project=p3&resolver=human",
    "ops page": "/ops",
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
    ids = sorted(each.partition(" ")[2] for each in stack.redis.zrange(indexes.PENDING, 0, -1))
    with stack.redis.pipeline(transaction=False) as pipe:
        for decision_id in ids[:settled]:
            sent = command(resolving(decision_id, 1), HUMAN).but(reply_to=None)
            pipe.xadd("decide:commands", {"json": sent.model_dump_json()})
        pipe.execute()
    committed(stack)
    drained(stack)


def signed_in(stack, token):
    browser = stack.http(token, follow_redirects=True)
    browser.get(browser.post("/v1/sign-ins").json()["path"])
    return browser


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
