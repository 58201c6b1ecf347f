"""The store gets random commands, and so does a model in memory. Both give the same answers.

Meanwhile records are saved and leave Redis at random moments, and sometimes Redis is lost.
"""

import random
import time

import pytest

from decide.domain.errors import DecideError
from decide.domain.handlers import dispatch
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.ledger import Environment
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reversals import Reverse
from decide.domain.model.bodies import Reply
from decide.domain.model.decision import Decision
from decide.domain.model.team import Project, Team
from decide.domain.model.work_graph import Graph
from decide.domain.stored import Work
from decide.domain.text import folded
from decide.store import keys
from decide.store.archive import access, consistency, eviction, saving, streams, trimming
from decide.store.decisions import batch_context, dashboard, queries, reader, short_ids
from decide.store.recovery import reconciling
from decide.store.server.connection import connect
from decide.store.work import listing
from support import auditing
from support.store import Store
from support.world import HUMAN, agent, asking, command, person, resolving

pytestmark = pytest.mark.anyio

STEPS = 150
WORDS = ["cache", "Straße", "100%", "a_b", 'say "no"', "日本語", "hunter2", "x"]
TEAM = Team(projects={"secret": Project(members=["ana"])})
VISIBILITIES = [
    TEAM.visibility(each) for each in (person(role="admin"), person("ben"), agent("crew/a"))
]
FILTERS = {
    "status": ["all", "all", "all", "resolved", "cancelled", "superseded", "pending"],
    "project": ["shop", "SECRET"],
    "urgency": ["high", "low"],
    "label": [["one"], ["one", "two"], ["urgency:low"], ["chosen:2"]],
    "requestor": ["crew/a"],
    "blocker": ["w1", "w5"],
    "authority": ["person", "precedent"],
    "search": [*WORDS, "ACH STRASSE", "%", "a-b", "nowhere"],
    "order": ["oldest", "newest"],
    "held": [True],
    "blocking": [True],
    "resolver": ["human"],
}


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
            {"key": "same", **dict.fromkeys(fields), "urgency": "low", "context": ""},
            {"topic": f"t{dice.randrange(2)}", "low_risk": True},
            {"kind": "destructive", "approve": [1]},
            {"after": dice.sample(ids, min(len(ids), 1))},
        ]
    )
    given = {name: value for name, value in fields.items() if value is not None}
    return asking(f"Which {dice.randrange(3)}?", **given)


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


class Model:
    """A dictionary of records. Each query reads all of them."""

    def __init__(self):
        self.records = {}
        self.events = []

    def apply(self, sent, now):
        outcome, events = dispatch.apply_in_memory(self.records, sent, now, Environment())
        self.events += events
        return outcome.receipt

    def all(self, table):
        return [each for each in self.records.values() if isinstance(each, table)]

    def matching(self, visibility, query):
        return [
            each for each in self.all(Decision) if visibility.sees(each) and matches(each, query)
        ]


def matches(decision, query):
    answer = decision.answer
    text = folded(f"{decision.context} {answer and answer.rationale}")
    text += folded(" ".join(["", *(each.text for each in decision.comments)]))
    conditions = [
        query.status in ("all", decision.status),
        not query.project or folded(query.project) == decision.place.project,
        query.urgency in (None, decision.urgency),
        set(query.label) <= set(decision.all_labels),
        not query.requestor or decision.asked_by(query.requestor),
        not query.resolver or query.resolver in decision.decided_by,
        not query.blocker or query.blocker in decision.blocks,
        query.authority in (None, answer and answer.authority),
        not query.held or decision.work("held"),
        not query.blocking or decision.work("blocking", "held"),
        all(word in text for word in folded(query.search or "").split()),
    ]
    return all(conditions)


async def disturb(store, dice):
    """Saves or evicts a random part of what could be."""
    client = store.redis
    if dice.random() < 0.5:
        await saving.save(client, await consistency.enforce(client))
    if dice.random() < 0.3:
        before = time.time() - dice.choice([0, 0.01, 0.1])
        await eviction.sweep(client, 0, before)
        await trimming.trim_events(client, before, [keys.NOTIFIER_GROUP])
    if dice.random() < 0.02:
        await store.save()
        await client.flushdb()
        await reconciling.recover(client, lambda *_: None)
        await store.drain()  # The consumers find their groups gone, and join again.


async def check_queries(store, model, dice):
    visibility = dice.choice(VISIBILITIES)
    named = ["status", *dice.sample(sorted(FILTERS), dice.randrange(3))]
    query = queries.Query(limit=4, **{each: dice.choice(FILTERS[each]) for each in named})
    expected = model.matching(visibility, query)

    pages = [await queries.matching(store.redis, visibility, query)]
    while cursor := pages[-1]["next_cursor"]:
        await disturb(store, dice)
        next_page = query.model_copy(update={"cursor": cursor})
        pages.append(await queries.matching(store.redis, visibility, next_page))

    listed = [each for page in pages for each in page["items"]]
    assert sorted(listed, key=lambda e: e.id) == sorted(expected, key=lambda e: e.id), query
    is_newest_first = query.order == "newest" if query.order else query.status != "pending"
    times = [each.changed_at for each in listed]
    assert times == sorted(times, reverse=is_newest_first)
    assert {page["total"] for page in pages} <= {None, len(expected)}


async def check_one_decision(store, model, dice):
    visibility = dice.choice(VISIBILITIES)
    decision = dice.choice(model.all(Decision))
    visible = [each for each in model.all(Decision) if visibility.sees(each)]
    part = dice.choice([decision.id[7:8], decision.id[-2:], decision.id[7:]])
    fitting = [e for e in visible if e.id[7:].startswith(part) or e.id.endswith(part)]

    if len(fitting) == 1:
        assert await short_ids.find(store.redis, visibility, part) == fitting[0]
    else:
        with pytest.raises(DecideError, match="several" if fitting else "no decision"):
            await short_ids.find(store.redis, visibility, part)
    events = [each for each in model.events if each.decision_id == decision.id]
    assert await reader.events_of(store.redis, decision.id) == events


async def check_totals_and_work(store, model, dice):
    visibility = dice.choice(VISIBILITIES)
    summary = await dashboard.read(store.redis, TEAM, visibility, store.settings.stale_after)
    open_to_them = [
        each for each in model.all(Decision) if visibility.sees_project(each.place.project)
    ]
    assert summary["pending_total"] == sum(each.status == "pending" for each in open_to_them)
    assert summary["held_total"] == sum(bool(each.work("held")) for each in open_to_them)
    for ready in (True, False):
        page = await listing.page(
            store.redis, Graph(), VISIBILITIES[0], queries.Paging(), ready=ready
        )
        work = [each for each in model.all(Work) if ready != bool(each.blocked_by)]
        listed = {each["id"]: set(each["blocked_by"]) for each in page["items"]}
        assert listed == {each.id: set(each.blocked_by) for each in work}


async def event_stream(client):
    entries = [("0", {})]
    while more := await streams.oldest_first(client, keys.EVENTS, entries[-1][0], 40):
        entries += more
    return [fields["json"] for _, fields in entries[1:]]


async def test_the_store_answers_as_a_model_in_memory_does(
    redis_server, new_archive, monkeypatch, request
):
    monkeypatch.setenv("DECIDE_ARCHIVE_URL", new_archive())
    monkeypatch.setattr(saving, "_KEYS_AT_ONCE", 3)
    request.addfinalizer(access.close)
    seed = 1 if "sqlite" in request.node.name else 2
    dice = random.Random(seed)
    model = Model()
    read = batch_context.read

    async def read_at_the_steps_time(*args):
        return (await read(*args))._replace(now=now)

    monkeypatch.setattr(batch_context, "read", read_at_the_steps_time)
    async with connect(redis_server.url) as client:
        store = await Store.empty(client)
        for step in range(STEPS):
            now = time.time()
            ids = [each.id for each in model.all(Decision)]
            sent = next_command(dice, ids).but(id=f"{seed:016x}{step:016x}")
            await store.publish(sent)
            await store.drain(save=False)

            assert await store.receipt(sent) == model.apply(sent, now)
            await disturb(store, dice)
            if dice.random() < 0.3:
                await store.save()
                for check in (*[check_queries] * 4, check_one_decision, check_totals_and_work):
                    await check(store, model, dice)

        await store.evict()
        assert await event_stream(client) == [each.stored() for each in model.events]
        assert await auditing.faults(client) == []
        assert len(await client.keys("decide:decision:*")) < len(model.all(Decision)) / 2
