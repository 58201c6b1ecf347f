import json
import socket

import pytest

from decide.domain.stored import FORMAT
from support.stack import unique


@pytest.fixture
def agent(service):
    return service.http(service.stored["agent_token"])


@pytest.fixture
def person(service):
    return service.http(service.stored["person_token"])


def test_a_question_is_created_once_and_answered_once(agent, person):
    body = {"question": unique("Q"), "options": ["A", {"label": "B", "recommended": True}]}
    key = {"Idempotency-Key": unique("key")}

    first, again = (agent.post("/v1/decisions", json=body, headers=key) for _ in range(2))
    other = agent.post("/v1/decisions", json=body | {"question": "Other"}, headers=key)
    path = first.headers["Location"]
    answers = [person.post(f"{path}/resolve", json={"choice": n}) for n in (1, 2)]

    assert [each.status_code for each in (first, again, other, *answers)] == [
        *(201, 200, 409, 200, 409)
    ]
    assert answers[1].headers["Content-Type"] == "application/problem+json"
    assert answers[1].json()["decision"]["answer"] == "A"
    assert agent.get(path, params={"wait": 60}).json()["resolved_by"] == "human"


def test_an_agent_cannot_answer_or_pass_for_a_person(service, agent):
    path = f"/v1/decisions/{service.ask().id}"

    attempts = [
        agent.post(f"{path}/resolve", json={"choice": 1}),
        agent.post(f"{path}/resolve", json={"choice": 1, "resolved_by": "human"}),
        agent.post(f"{path}/resolve", json={"choice": 1}, headers={"Decide-Actor": "human"}),
    ]

    assert [each.status_code for each in attempts] == [403] * 3
    assert agent.get(path).json()["status"] == "pending"


def test_an_agents_token_speaks_only_for_its_pattern(service):
    fleet = service.http(service.token(unique("fleet"), "agent", pattern="shop/*"))
    replies = [fleet.get("/v1/whoami", headers={"Decide-Actor": n}) for n in ("shop/a", "bank/a")]
    assert [each.status_code for each in replies] == [200, 403]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 422, "not valid JSON"),
        (b"", 422, "empty"),
        (b"\xff\xfe\xfd", 400, "UTF-8"),
        (b'{"question": "Q", "options": "A,B"}', 422, "options"),
        (b" " * (2**20 + 1), 413, "1 MiB"),
    ],
    ids=["torn", "empty", "binary", "wrong type", "huge"],
)
def test_a_bad_body_is_a_problem_that_names_the_cause(agent, body, status, cause):
    refused = agent.post("/v1/decisions", content=body)
    assert (refused.status_code, cause in refused.json()["detail"]) == (status, True)


def test_the_event_stream_resumes_after_the_last_event_seen(service, agent):
    last = service.ask() and service.redis.xrevrange("decide:events", count=1)[0][0]
    asked = service.ask()

    with agent.stream("GET", "/v1/events", headers={"Last-Event-ID": last}) as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line[:5] == "data:")
        missed = next(events)
        service.person.resolve(asked.id, 1)
        live = next(events)

    assert [(each["type"], each["decision_id"], each["format"]) for each in (missed, live)] == [
        ("requested", asked.id, FORMAT),
        ("resolved", asked.id, FORMAT),
    ]


def test_a_caller_that_hangs_up_in_the_middle_of_a_body_leaves_no_traceback(service):
    host, port = service.url.removeprefix("http://").split(":")
    with socket.create_connection((host, port)) as caller:
        form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 99"
        caller.sendall(f"POST /signin HTTP/1.1\r\nHost: {host}\r\n{form}\r\n\r\ntoken=".encode())
        service.ask()

    service.ask()

    assert "ClientDisconnect" not in service.log
