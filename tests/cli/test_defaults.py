"""With default settings, a script that reads only the exit code runs nothing without a person."""

import json
import time

import pytest

from decide.domain.times import iso
from decide.store import keys
from support.processes import eventually
from support.stack import exit_code, unique


def test_an_agent_cannot_approve_its_own_refund_by_a_deadline(service):
    refund = ("request", "--tool=issue_refund", '--args={"amount":5000}', "--quorum=2", "--wait")

    refused = service.run(
        *refund, "--low-risk", "--deadline=1s", "--recommend=1", agent=True, code=2
    )
    rejected = service.run(*refund, "--deadline=1s", agent=True, code=8)

    assert "approved only by a person" in refused.stderr
    assert "(then: Reject)" in rejected.stdout


def test_one_yes_releases_one_of_two_identical_payments(service):
    tool = unique("pay")
    pay = ("request", "--tool", tool, '--args={"amount":5}', "--no-edit", "--wait")
    scripts = [service.spawn(*pay, agent=True) for _ in range(2)]

    first, second = eventually(
        lambda: service.person.list(search=tool), until=lambda e: len(e) == 2
    )
    service.person.resolve(first.id, "Approve")
    service.person.resolve(second.id, "Reject")

    assert sorted(each.wait(30) for each in scripts) == [0, 8]


def test_a_call_is_approved_only_at_a_terminal_or_with_a_token_that_was_passed(service):
    calls = [service.agent.request(action={"tool": "pay"}, blockers=["w"]).id for _ in range(3)]

    service.run("resolve", calls[0], "--choice=Approve", code=4)
    service.run("resolve", *calls, "--choice=Approve", code=4)
    assert {service.agent.get(each).status for each in calls} == {"pending"}
    assert "decide resolve" not in service.run("show", calls[0]).stdout
    service.terminal("show", calls[0]).expect("To resolve: decide resolve")

    assert exit_code(service.terminal("resolve", calls[0], "--choice=Approve")) == 0
    service.run("resolve", calls[1], "--choice=Approve", env=service.passing_the_token)
    service.run("resolve", calls[2], "--choice=Reject")
    assert [service.agent.get(each).approved for each in calls] == [True, True, False]
    assert "decide release" not in service.run("wait", calls[2], agent=True, code=8).stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [('{"a":1,"a":2}', "'a' is there twice"), ('{"a":0.12345678901234567890}', "more digits")],
)
def test_json_that_would_be_changed_is_refused_by_name(service, args, cause):
    asking = f'"action": {{"tool": "pay", "args": {args}}}'
    pending = service.agent.request(action={"tool": "pay", "args": {"a": 1}})
    posts = {
        "/v1/decisions": asking,
        f"/v1/decisions/{pending.id}/resolve": f'"choice": 1, "args": {args}',
        "/v1/rules": f'"tool": "pay", "project": "shop", "args": {args}',
    }
    http, sender = service.http(service.stored["person_token"]), unique("crew/stream")

    replies = [http.post(path, content=f"{{{body}}}") for path, body in posts.items()]
    service.redis.xadd(keys.REQUESTS, {"json": f'{{{asking}, "requested_by": "{sender}"}}'})

    assert [(each.status_code, cause in each.text) for each in replies] == [(422, True)] * 3
    [(_, mail)] = eventually(lambda: service.redis.xrange(keys.mail(sender)))
    assert (mail["event"], cause in json.loads(mail["json"])["body"]) == ("refused", True)
    for letter in service.person.call("GET", "/v1/dead-letters")["items"]:
        service.person.call("DELETE", f"/v1/dead-letters/{letter['id']}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it_is_read_exactly(service, encoding):
    action = {"tool": "pay", "args": {"amount": 5.25, "to": "Zoë"}}
    body = json.dumps({"action": action}, ensure_ascii=False).encode(encoding)

    reply = service.http(service.stored["agent_token"]).post("/v1/decisions", content=body)

    assert reply.json()["action"] == action


def test_a_clock_that_jumped_forward_and_back_refuses_no_deadline_and_revives_no_rule(stack):
    stack.up()
    rule = stack.person.add_rule("Bash", project="shop", prefix="ls", duration=0.2)
    # Redis never gives an entry an earlier ID than the last, whatever its clock says.
    stack.redis.execute_command("XSETID", keys.COMMANDS, f"{int(time.time() + 86400) * 1000}-0")

    asked = stack.ask(low_risk=True, recommend=1, deadline=(due := iso(time.time() + 3600)))

    assert asked.deadline == due
    eventually(lambda: stack.redis.get(f"decide:rule:{rule['id']}"), contains='"expired":true')
    stack.person.revoke_rule(rule["id"])
    logged = [each["type"] for each in stack.json("people", "log") if each["subject"] == rule["id"]]
    assert logged == ["rule_added", "rule_revoked"]
