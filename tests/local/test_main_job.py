"""An agent asks, work is blocked, a person is told and answers, the agent wakes."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from decide.client import AsyncClient, Cancelled, Conflict, NoAnswer
from support.jobs import auth_example
from support.processes import eventually
from support.stack import unique


@pytest.mark.parametrize("killed", [False, True], ids=["undisturbed", "after SIGKILL"])
def test_the_auth_example(stack, smtp, killed):
    auth_example(stack, smtp, killed)


def test_twenty_racing_answers_give_one_winner(service):
    asked = service.ask(options=[f"o{number}" for number in range(1, 21)])

    def answer(number):
        try:
            return "won", service.person.resolve(asked.id, number).answer
        except Conflict as lost:
            return "lost", lost.decision["answer"]

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(answer, range(1, 21)))

    assert [outcome for outcome, _ in results].count("won") == 1
    assert {seen for _, seen in results} == {service.agent.wait(asked.id).answer}


def test_twenty_racing_requests_with_one_key_give_one_decision_and_one_notice(service):
    key = unique("key")

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda _: service.ask("Once?", key=key), range(20)))

    [decision_id] = {each.id for each in results}
    assert [each.replayed for each in results].count(False) == 1
    notices = eventually(
        lambda: [m for m in service.person.mail(limit=0) if m["decision_id"] == decision_id]
    )
    assert len(notices) == 1


def test_an_answer_that_lands_as_the_wait_begins_is_returned(service):
    with ThreadPoolExecutor(2) as pool:
        for _ in range(30):
            asked = service.ask()
            waiting = pool.submit(service.agent.wait, asked.id, 20)
            service.person.resolve(asked.id, 2)
            assert waiting.result().answer == "Sessions"


@pytest.mark.anyio
async def test_the_async_client_runs_the_same_job(service):
    async with AsyncClient(service.url, service.stored["agent_token"], actor="crew/x") as agent:
        first, second = [await agent.request(unique("Q"), ["A: one", "B"]) for _ in range(2)]
        with pytest.raises(NoAnswer):
            await agent.wait(first.id, 0.1)

        waiting = asyncio.ensure_future(agent.wait(first.id))
        await asyncio.to_thread(service.person.resolve, first.id, answer="Neither")
        await agent.cancel(second.id, "Moot")

        assert ((await waiting).answer, (await waiting).chosen_index) == ("Neither", -1)
        with pytest.raises(Cancelled, match="Moot"):
            await agent.wait(second.id)


def test_a_request_on_the_stream_is_answered_on_the_senders_stream(service):
    sender = unique("crew/raw")
    body = {"question": "Raw?", "options": ["A", "B"], "requested_by": sender, "key": "1"}

    service.redis.xadd("decide:requests", {"json": json.dumps(body)})
    [(_, [(at, receipt)])] = service.redis.xread({f"decide:mail:{sender}": 0}, block=4000)
    service.person.resolve(receipt["decision_id"], "b")

    [(_, [(_, mail)])] = service.redis.xread({f"decide:mail:{sender}": at}, block=4000)
    assert json.loads(mail["json"])["answer"] == "B"


def test_resolve_says_only_what_it_really_unblocked(service):
    shared, own = unique("shared"), unique("own")
    first = service.ask(blockers=[shared, own])
    service.ask(blockers=[shared])

    said = service.run("resolve", first.id, "--choice", "1").stdout

    assert re.findall("→ (.*)", said) == [
        f"Unblocked: {own}",
        f"Still blocked by another decision: {shared}",
        "Mailed gastown/crew/db_lead",
    ]
