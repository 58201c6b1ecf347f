"""`Client.approve`: only a person's yes is an approval, and it covers only what they saw."""

import asyncio
import contextlib
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from decide.client import (
    AsyncClient,
    BadInput,
    Client,
    DecideError,
    NoAnswer,
    Unreachable,
    approvals,
)
from decide.client.testing import (
    Answer,
    Approve,
    AsyncScriptedClient,
    Cancel,
    Reject,
    ScriptedClient,
    Silence,
)
from decide.client.transport import Call
from decide.domain import json_values
from decide.domain.handlers import cancellations, deadlines, redaction, releases, requests, votes
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.model.question import Question
from decide.domain.times import epoch
from decide.domain.validation import parse
from decide.domain.views.record import decision_json
from support.processes import eventually, free_port
from support.refunds import REFUND, SCHEMA, SMALLER
from support.stack import unique
from support.world import AGENT, World, agent, person


def waiting(service, tool):
    return eventually(lambda: service.person.list(search=tool, status="pending"))


def test_a_call_runs_with_the_persons_edit_and_large_numbers_are_exact(service):
    tool, args = unique("refund"), REFUND | {"id": 2**70 + 1, "rate": 0.1}

    with ThreadPoolExecutor() as pool:
        approval = pool.submit(service.agent.approve, tool, args)
        [asked] = waiting(service, tool)
        service.person.resolve(asked.id, "Approve", args=asked.action["args"] | {"amount": 50})

    assert approval.result().approved
    assert json_values.same(approval.result().args, args | {"amount": 50})


@pytest.mark.anyio
async def test_two_like_calls_need_two_answers_and_a_rejection_has_its_reason(service):
    tool = unique("refund")
    async with AsyncClient(service.url, service.stored["agent_token"], actor="crew/a") as client:
        both = asyncio.gather(*(client.approve(tool, REFUND, SCHEMA) for _ in "ab"))
        asked = await asyncio.to_thread(
            eventually, lambda: waiting(service, tool), until=lambda found: len(found) == 2
        )
        service.person.resolve(asked[0].id, "Reject", rationale="Too much")
        service.person.cancel(asked[1].id, "Wrong order")

        found = await both

    assert sorted((bool(e), e.args, e.reason) for e in found) == [
        (False, None, "Too much"),
        (False, None, "Wrong order"),
    ]


def test_at_the_timeout_the_question_is_withdrawn_unless_it_has_a_key(service):
    tool, key = unique("refund"), unique("key")

    plain = service.agent.approve(tool, REFUND, timeout=0.2)
    keyed = service.agent.approve(tool, REFUND, timeout=0.2, key=key)

    assert (plain.approved, plain.decision.status) == (False, "cancelled")
    assert (keyed.approved, keyed.decision.status) == (False, "pending")


def test_after_a_crash_the_same_call_asks_nothing_twice(service):
    tool, key = unique("refund"), unique("key")
    script = f"from decide.client import Client; Client().approve({tool!r}, {REFUND}, key={key!r})"
    with subprocess.Popen(
        [sys.executable, "-c", script], env=service.env | {"DECIDE_ACTOR": "a"}
    ) as run:
        [asked] = waiting(service, tool)
        run.kill()
    service.person.resolve(asked.id, 1, args=SMALLER)

    assert service.as_agent("a").approve(tool, REFUND, key=key).args == SMALLER
    assert len(service.person.list(search=tool)) == 1


def test_an_unreachable_service_raises():
    with Client(f"http://127.0.0.1:{free_port()}", "x") as client, pytest.raises(Unreachable):
        client.approve("refund", REFUND)


def test_a_deadline_can_only_reject(service):
    with pytest.raises(BadInput, match="approved only by a person"):
        service.agent.approve(unique("note"), {}, low_risk=True, recommend=1, deadline="1s")

    found = service.agent.approve(unique("note"), {}, deadline=0.1)

    assert (found.approved, found.reason) == (False, "Nobody answered before its deadline.")


def script(service, tool, **options):
    """Another process, which prints whether the call was approved."""
    call = f"Client().approve({tool!r}, {{}}, **{options})"
    command = [sys.executable, "-c", f"from decide.client import Client; print({call}.approved)"]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, env=service.env, text=True, **pipes)


@pytest.mark.parametrize(("key", "status"), [(None, "cancelled"), ("mine", "pending")])
def test_ctrl_c_withdraws_a_call_that_has_no_key(service, key, status):
    with script(service, tool := unique("pay"), key=key and unique(key)) as asker:
        [asked] = waiting(service, tool)
        asker.send_signal(signal.SIGINT)

        assert "KeyboardInterrupt" in asker.communicate(timeout=30)[1]
    assert service.person.get(asked.id).status == status


@pytest.mark.anyio
@pytest.mark.parametrize("scope", [asyncio.timeout, anyio.fail_after])
async def test_a_cancelled_task_withdraws_every_call_of_its_turn(service, scope):
    tool = unique("pay")
    calls = [approvals.ToolCall(tool, {"amount": each}) for each in (1, 2)]

    async with AsyncClient(service.url, service.stored["agent_token"]) as client:
        await client.call("GET", "/v1/whoami")
        with pytest.raises(TimeoutError):
            async with contextlib.AsyncExitStack() as stack:
                limit = scope(1.5)
                if scope is asyncio.timeout:
                    await stack.enter_async_context(limit)
                else:
                    stack.enter_context(limit)
                await client.run(approvals.approve_all(calls, None, {}))

        def statuses():
            return [each.status for each in service.person.list(search=tool, status="all")]

        await asyncio.to_thread(eventually, statuses, equals=["cancelled"] * 2)


def test_a_call_is_withdrawn_if_the_interruption_comes_before_the_services_reply(service):
    class Interrupted(Client):
        interruptions = [KeyboardInterrupt]

        def _take(self, step):
            reply = super()._take(step)
            if self.interruptions:
                raise self.interruptions.pop()
            return reply

    client = Interrupted(service.url, service.stored["agent_token"])

    with client, pytest.raises(KeyboardInterrupt):
        client.approve(tool := unique("pay"), {})

    assert [e.status for e in service.person.list(search=tool, status="all")] == ["cancelled"]


@pytest.mark.parametrize("how", ["answer", "reversal"])
def test_a_yes_after_the_timeout_approves_nothing_in_a_process_that_was_stopped(service, how):
    with script(service, tool := unique("pay"), timeout=2) as asker:
        [asked] = waiting(service, tool)
        asker.send_signal(signal.SIGSTOP)
        eventually(time.time, until=lambda now: now > epoch(asked.created_at) + 2.1)
        if how == "reversal":
            service.person.reverse(service.person.resolve(asked.id, "Reject").id, "Approve")
        else:
            service.person.resolve(asked.id, "Approve")
        asker.send_signal(signal.SIGCONT)

        assert asker.communicate(timeout=30)[0] == "False\n"


def test_the_stand_in_plays_its_script_with_no_service():
    replies = (
        Approve(SMALLER),
        Reject("Too much"),
        Cancel("Stop"),
        Silence(),
        Answer("v2"),
        Answer(2),
    )
    client = ScriptedClient(*replies)

    found = [client.approve("refund", REFUND, SCHEMA, quorum=2) for _ in range(4)]
    version = client.wait(client.request("Which version?", input={"type": "string"}).id)

    assert [(each.args, each.reason) for each in found] == [
        (SMALLER, ""),
        (None, "Too much"),
        (None, "Stop"),
        (None, "Nobody answered in time."),
    ]
    assert (version.value, client.decide("Which?", ["A", "B"]).answer) == ("v2", "B")
    assert client.asked[0].action["args"] == REFUND


@pytest.mark.anyio
async def test_the_stand_in_refuses_what_the_service_would_and_what_is_not_scripted():
    client = AsyncScriptedClient(Approve({"amount": "fifty"}))

    with pytest.raises(BadInput, match="amount"):
        await client.approve("refund", REFUND | {"amount": 0}, SCHEMA)
    with pytest.raises(AssertionError, match="would refuse"):
        await client.approve("refund", REFUND)
    with pytest.raises(AssertionError, match="no reply left"):
        await client.approve("refund", REFUND)


PEOPLE = [person("ana"), person("ben"), person("root", "admin")]
REPLIES = [
    *[{"choice": 1}, {"choice": 1, "args": SMALLER}] * 3,
    {"choice": 1, "args": REFUND | {"amount": 5000.0}},
    {"choice": 1, "release": False},
    {"choice": 2},
    {"choice": 2, "release": True},
    {"choice": None, "answer": "Yes, but 50", "release": True},
]
TERMS = [
    {"quorum": 2},
    {"assignees": ["ana", "ben", "root", "crew/b"]},
    {"not_by": ["ana"]},
    {"blockers": ["w"]},
    {"low_risk": True, "deadline": "1h"},
]


def random_move(chance):
    return (
        chance.choice(["answer", "vote", "vote", "tie", "reverse", "other"]),
        chance.choice([*PEOPLE * 3, AGENT, agent("crew/b", "other")]),
        chance.choice([*["person"] * 6, "link", "reported"]),
        chance.choice(REPLIES),
        chance.choice(["cancel", "release", "expire", "redact", "erase"]),
    )


class Meddled(Client):
    """Runs the real client against the real rules, with random commands while it waits."""

    def __init__(self, moves):
        super().__init__()
        self.world, self.moves, self.said_yes_to = World(), moves, []

    def _take(self, step):
        assert isinstance(step, Call)
        if step.path == "/v1/decisions":
            self.asked = self.world.do(requests.Ask(question=parse(Question, step.body)), AGENT)
            for move in self.moves:
                with contextlib.suppress(DecideError):
                    self._play(*move)
        elif step.wait:
            raise NoAnswer("Time is up", self._standing())
        return self._standing()

    def _standing(self):
        while self.world.fresh(self.asked).lineage.superseded_by:
            self.asked = self.asked.but(id=self.world.fresh(self.asked).lineage.superseded_by)
        return decision_json(self.world.fresh(self.asked))

    def _play(self, kind, by, authority, reply, other):
        world, standing = self.world, self.world.fresh(self.asked.but(id=self._standing().id))
        target = (
            world.fresh(standing.but(id=standing.lineage.reversals[-1]))
            if standing.lineage.reversals
            else standing
        )
        authority = "agent" if authority == "person" and not by.is_person else authority
        shown, name = target.action.args, target.id
        if kind == "answer":
            world.resolve(target, by=by, authority=authority, **reply)
        elif kind == "vote":
            world.vote(target, by=by, authority=authority, **reply)
        elif kind == "tie":
            world.do(votes.BreakTie(decision_id=name, reply=Reply(**reply)), by)
        elif kind == "reverse":
            world.reverse(standing, by=by, **reply)
        else:
            world.now += 7200
            commands = {
                "cancel": cancellations.Cancel(decision_id=name, release=reply.get("release")),
                "release": releases.Release(decision_id=name),
                "expire": deadlines.Expire(decision_id=name, reached=True),
                "redact": redaction.Redact(decision_id=name, text="A-17"),
                "erase": redaction.Redact(decision_id=name, text=None),
            }
            world.do(commands[other], SERVICE if other == "expire" else by)
            return
        signed_in = authority == "person" or kind in ("tie", "reverse")
        if by.is_person and signed_in and reply["choice"] == 1:
            self.said_yes_to.append(
                (by.name, json_values.canonical(reply.get("args", shown)), kind)
            )


def test_no_tool_runs_with_arguments_that_no_person_approved():
    approved = 0
    for seed in range(500):
        chance = random.Random(seed)
        terms = {k: v for each in TERMS if chance.random() < 0.4 for k, v in each.items()}
        client = Meddled([random_move(chance) for _ in range(chance.randint(1, 10))])

        approval = client.approve("note", REFUND, key="k", **terms)

        assert (approval.args is not None) == approval.approved, seed
        if approval:
            approved += 1
            ran = json_values.canonical(approval.args)
            backers = {(name, kind) for name, args, kind in client.said_yes_to if args == ran}
            names = {name for name, _ in backers} - set(terms.get("not_by", ()))
            assert len(names) >= terms.get("quorum", 1) or ("root", "tie") in backers, seed
            assert "[redacted]" not in ran, seed
    assert approved > 50
