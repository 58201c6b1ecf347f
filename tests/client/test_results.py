"""A result has one shape, wherever it comes from."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from decide.client import Cancelled, Client, Conflict, Decision, NoAnswer, decide


def test_every_way_to_a_record_gives_the_same_keys_and_attributes(service):
    asked, withdrawn = service.ask(), service.agent.cancel(service.ask().id)
    with pytest.raises(NoAnswer) as timed_out:
        service.agent.wait(asked.id, 0)
    answered = service.person.resolve(asked.id, 1)
    with pytest.raises(Conflict) as late:
        service.person.resolve(asked.id, 2)
    with pytest.raises(Cancelled) as cancelled:
        service.agent.wait(withdrawn.id)

    records = [asked, answered, service.agent.get(asked.id), service.agent.list(status="all")[0]]
    records += [each.value.decision for each in (timed_out, late, cancelled)]
    records.append(decide("With no service?", ["A", "B"], default="A", kind="configuration"))

    assert {type(each) for each in records} == {Decision}
    assert {tuple(each) for each in records} == {tuple(Decision.__annotations__)}
    assert late.value.decision.answer == "JWT"


def test_closing_a_client_closes_the_connections_of_all_its_threads(service):
    def sockets():
        return {each.laddr for each in psutil.Process().net_connections()}

    def call(_):
        together.wait()
        return client.call("GET", "/v1/whoami")

    before, together = sockets(), threading.Barrier(5)
    with (
        Client(service.url, service.stored["agent_token"]) as client,
        ThreadPoolExecutor(5) as pool,
    ):
        list(pool.map(call, range(5)))
        assert sockets() - before

    assert sockets() - before == set()
