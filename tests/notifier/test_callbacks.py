import base64

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from support.processes import eventually
from support.refunds import REFUND, SMALLER

SECRET = "whsec_" + base64.b64encode(b"made-up-for-this-test-0123456789").decode()
ALWAYS_QUIET = {"start": "00:00", "end": "23:59:59", "timezone": "UTC"}


@pytest.fixture
def calling_back(stack, http):
    stack.env["HOOK_SECRET"] = SECRET
    callbacks = {"shop": {"url": f"http://{http.address}/hook", "secret": "${HOOK_SECRET}"}}
    contacts = {"shop": {"webhook": f"json://{http.address}/notice", "quiet_hours": ALWAYS_QUIET}}
    return stack.settings(callbacks=callbacks, contacts=contacts, group_wait=600).up()


def received(http, count):
    found = eventually(lambda: http.at("/hook"), until=lambda found: len(found) >= count)
    return [Webhook(SECRET).verify(each.text, each.headers) for each in found]


def test_each_ending_is_posted_once_signed_whole_and_by_itself(calling_back, http):
    stack, metadata = (
        calling_back,
        {"run": 2**70, "token": "sk-made-up-0123456789abcdefghij", "é": None},
    )
    action = {"tool": "refund", "args": REFUND}
    asked = stack.agent.request(action=action, callback="shop", metadata=metadata)
    others = [stack.ask(callback="shop") for _ in range(3)]

    stack.person.comment(asked.id, "No ending")
    stack.person.resolve(asked.id, 1, args=SMALLER)
    received(http, 1)
    for each in others:
        stack.person.cancel(each.id)
    received(http, 4)  # Only the callbacks of one decision keep their order.
    stack.person.reverse(asked.id, "Reject")

    first, *cancelled, reversal = received(http, 5)
    assert (first["type"], first["data"]["args"]) == ("decision.resolved", SMALLER)
    assert first["timestamp"] == first["data"]["resolved_at"]
    assert [each["type"] for each in cancelled] == ["decision.cancelled"] * 3
    assert (reversal["type"], reversal["data"]["approved"]) == ("decision.reversed", False)
    assert first["data"]["metadata"] == reversal["data"]["metadata"] == metadata
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(http.at("/hook")[0].text + " ", http.at("/hook")[0].headers)
    assert SECRET not in stack.log


def test_a_failed_callback_is_retried_through_a_restart_and_its_reversal_comes_after(
    calling_back, http
):
    stack, http.failing["/hook"] = calling_back, 503
    asked = stack.person.resolve(stack.ask(callback="shop").id, 1)
    eventually(lambda: str(stack.json("history", asked.id)), contains="HTTP 503")
    stack.person.reverse(asked.id, 2)

    stack.kill_everything()
    del http.failing["/hook"]
    stack.up()

    assert [each["type"] for each in received(http, 2)] == [
        "decision.resolved",
        "decision.reversed",
    ]


def test_a_reversal_that_changes_nothing_is_not_posted(calling_back, http):
    stack, ben = calling_back, calling_back.colleague("ben")
    asked = ben.resolve(stack.ask(callback="shop", assignees=["ben"]).id, 1)
    ben.resolve(stack.person.reverse(asked.id, 2).id, 1)

    stack.person.cancel(stack.ask(callback="shop").id)

    assert [each["type"] for each in received(http, 2)] == [
        "decision.resolved",
        "decision.cancelled",
    ]


def test_a_callback_that_is_unknown_or_badly_set_is_refused_by_name(stack):
    stack.settings(callbacks={"shop": {"url": "https://h.example/x", "secret": "hunter22"}})
    refusal = stack.run("up", "--port", "0", code=2).stderr
    stack.settings().up()
    asking = ("request", "--question", "Q", "--options", "A,B", "--callback", "http://h.example")

    assert "callbacks.shop.secret" in refusal
    assert "hunter22" not in refusal
    assert "unknown callback" in stack.run(*asking, code=2).stderr
    assert stack.person.list() == []
