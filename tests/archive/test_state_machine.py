"""Two stores get the same commands. One is archived at random moments, and nobody can tell."""

import asyncio
import json
import random
import re
import time

import pytest

from decide.domain.errors import DecideError
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reversals import Reverse
from decide.domain.model.bodies import Reply
from decide.domain.model.team import Project, Team
from decide.domain.model.work_graph import Graph
from decide.domain.views.record import decision_json
from decide.store import keys
from decide.store.archive import access, adoption, due, moving, streams, trimming, writing
from decide.store.archive.sql import index_entries
from decide.store.decisions import dashboard, queries, related, walking
from decide.store.notices import mailboxes, outbox
from decide.store.server.connection import connect
from decide.store.work import listing
from support import auditing
from support.store import Store
from support.world import HUMAN, agent, asking, command, person, resolving

pytestmark = pytest.mark.anyio

STEPS = 100
WORDS = ["cache", "Straße", "100%", "a_b", 'say "no"', "日本語", "hunter2", "x"]
TEAM = Team(projects={"secret": Project(members=["ana"])})
SIGHTS = [TEAM.sight(each) for each in (person(role="admin"), person("ben"), agent("crew/a"))]
FILTERS = {
    "status": ["all", "all", "all", "resolved", "cancelled", "superseded"],
    "project": ["shop", "SECRET"],
    "urgency": ["high", "low"],
    "label": [["one"], ["one", "two"]],
    "requestor": ["crew/a"],
    "blocker": ["w1", "w5"],
    "authority": ["person", "precedent"],
    "search": [*WORDS, "ACH STRASSE", "%", "a-b", "nowhere"],
    "order": ["oldest", "newest"],
    "since": ["1h"],
}
_TIMES = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z|\b1\d{9}\.\d+|\b1\d{12}-\d+|\b\d+(\.\d+)?m?s\b")


def new_question(dice, ids):
    fields = {
        "project": dice.choice(["shop", "secret", None]),
        "urgency": dice.choice(["high", "low"]),
        "labels": dice.sample(["one", "two"], dice.randrange(3)),
        "blockers": [f"w{dice.randrange(12)}" for _ in range(dice.randrange(2))],
        "context": " ".join(dice.sample(WORDS, 2)),
    }
    fields |= dice.choice(
        [
            {},
            {"key": f"k{dice.randrange(4)}"},
            {"topic": f"t{dice.randrange(2)}", "low_risk": True},
            {"kind": "destructive", "approve": [1]},
            {"after": dice.sample(ids, min(len(ids), 1))},
        ]
    )
    return asking(f"Which {dice.randrange(3)}?", **fields)


def next_command(dice, ids):
    if not ids or dice.random() < 0.3:
        return command(new_question(dice, ids), agent(dice.choice(["crew/a", "crew/b"])))
    recent, any_one, choice = dice.choice(ids[-3:]), dice.choice(ids), dice.choice([1, 2])
    actions = [
        *[resolving(recent, choice, rationale=dice.choice(WORDS))] * 4,
        resolving(any_one, choice),
        Cancel(decision_id=any_one),
        Release(decision_id=any_one),
        Reverse(decision_id=any_one, reply=Reply(choice=choice)),
        AddComment(decision_id=any_one, text=dice.choice(WORDS)),
        Redact(decision_id=any_one, text="hunter2"),
    ]
    action = dice.choice(actions)
    return command(action, person(role="admin") if isinstance(action, Redact) else HUMAN)


async def archive_some(client, dice):
    """Moves a random part of what may leave. Sometimes it stops half way, as if killed."""
    later = time.time() + 60
    async with writing.writer(client) as writer:
        if not await adoption.is_paired(writer):
            await adoption.pair(writer)
        found = [*await due.decisions(client, later), *await due.work(client, later)]
        some = [each for each in found + (await due.pointers(client, 0))[1] if dice.random() < 0.8]
        if some and dice.random() < 0.15:
            moving._delete, delete = lambda *_: None, moving._delete
            await moving.move(writer, some)
            moving._delete = delete
        else:
            await moving.move(writer, some)
        runs = await trimming.events_due(client, later, [keys.NOTIFIER_GROUP])
        runs |= await trimming.mail_due(client, await trimming.mailboxes(client), later)
        await trimming.move(writer, {k: v[: dice.randrange(len(v)) + 1] for k, v in runs.items()})


async def all_pages(read):
    pages = [await read(None)]
    while pages[-1]["next_cursor"]:
        pages.append(await read(pages[-1]["next_cursor"]))
    return [(each["items"], each["total"]) for each in pages]


async def about(client, sight, part):
    try:
        decision = await queries.find(client, sight, part)
    except DecideError as error:
        return str(error)
    return [
        decision_json(decision),
        await related.timeline(client, decision, await related.happened(client, decision)),
        [each.id for each in await related.chain(client, decision)],
        [each.id for each in await related.similar(client, sight, decision)],
        await related.impact(client, sight, decision),
        [(each.contact, each.state) for each in (await outbox.of_decision(client, decision.id))[1]],
    ]


async def event_stream(client):
    found = [("0", {})]
    while more := await streams.oldest_first(client, keys.EVENTS, found[-1][0], 40):
        found += more
    return [each for _, each in found]


async def what_users_see(store, seed, ids):
    dice, client, seen = random.Random(seed), store.redis, []
    sight, paging = dice.choice(SIGHTS), queries.Paging(limit=4)

    def at(page, cursor):
        return page.model_copy(update={"cursor": cursor})

    for _ in range(4):
        named = ["status", *dice.sample(sorted(FILTERS), dice.randrange(3))]
        query = queries.Query(limit=4, **{each: dice.choice(FILTERS[each]) for each in named})
        seen += await all_pages(lambda c, q=query: queries.decisions(client, sight, at(q, c)))
    for name in dice.choices(ids, k=3):
        seen.append(await about(client, sight, dice.choice([name, name[:8], name[-3:]])))
    seen += await all_pages(
        lambda c: listing.page(client, Graph(), sight, at(paging, c), ready=True)
    )
    seen += await all_pages(lambda c: mailboxes.page(client, sight, 15, c))
    seen.append(await dashboard.read(client, TEAM, sight, store.settings.stale_after))
    return [without_times(each) for each in [*seen, *await event_stream(client)]]


def without_times(value):
    return _TIMES.sub("TIME", json.dumps(value, sort_keys=True))


@pytest.mark.parametrize("seed", [1, 2])
async def test_archiving_changes_no_result(redis_server, new_archive, monkeypatch, request, seed):
    monkeypatch.setenv("DECIDE_ARCHIVE_URL", new_archive())
    monkeypatch.setattr(walking, "_STRIDE", 5)
    monkeypatch.setattr(index_entries, "_FEW", 0 if seed % 2 else 2000)
    request.addfinalizer(access.close)
    redis_server.client.flushall()
    dice, ids = random.Random(seed), []
    async with connect(f"{redis_server.url}/0") as one, connect(f"{redis_server.url}/1") as two:
        plain, archived = stores = Store(one), Store(two)
        for step in range(STEPS):
            sent = next_command(dice, ids).but(id=f"{seed:016x}{step:016x}")
            for store in stores:
                await store.publish(sent)
                await store.drain()
            receipts = [await store.receipt(sent) for store in stores]
            assert len({without_times(each.stored()) for each in receipts}) == 1
            ids = list(dict.fromkeys(filter(None, [*ids, receipts[0].decision_id])))
            if dice.random() < 0.3:
                await asyncio.sleep(0.002)
                await archive_some(archived.redis, dice)
            if dice.random() < 0.3:
                expected = await what_users_see(plain, step, ids)
                assert await what_users_see(archived, step, ids) == expected

        assert await two.hlen(keys.ARCHIVED) > 10
        assert await auditing.faults(two) == []
