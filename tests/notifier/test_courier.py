import json
import re
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from decide.notifier import courier
from decide.settings.model import Settings
from decide.store.notices import outbox
from support.processes import eventually
from support.world import AGENT, asking, command


def test_a_flood_is_one_message_and_one_digest_without_those_answered(stack, smtp):
    stack.settings(group_wait="4s", contacts={"human": {"email": smtp.url()}}).up()

    asked = [stack.ask(f"Question {number:02}?") for number in range(30)]
    smtp.wait_for("Question 00")
    for each in asked[1:6]:
        stack.person.resolve(each.id, 1)
    digest = smtp.wait_for("24 decisions needed").get_content()

    listed = [f"{number:02}" for number in (*range(6, 30), 0)]
    assert re.findall(r"Question (\d\d)", digest) == listed
    assert "Still open from before: 1 question" in digest
    assert len(smtp.messages) == 2


def test_quiet_hours_pass_only_high_urgency_and_end_with_one_digest(stack, smtp):
    def quiet_for(**span):
        now = datetime.now(UTC)
        start, end = (
            f"{at:%H:%M:%S}" for at in (now - timedelta(hours=1), now + timedelta(**span))
        )
        hours = {"start": start, "end": end, "timezone": "UTC"}
        stack.settings(
            group_wait="1s", contacts={"human": {"email": smtp.url(), "quiet_hours": hours}}
        )

    quiet_for(hours=1)
    stack.up().ask("Can wait?")
    stack.agent.wait(stack.ask("Has a default?", recommend=1, low_risk=True, deadline="1s").id, 20)
    stack.ask("Fire?", urgency="high")
    smtp.wait_for("Fire?")
    assert len(smtp.messages) == 1

    quiet_for(seconds=2)

    digest = smtp.wait_for("1 decision needed, 1 answered automatically").get_content()
    assert "Has a default? -> JWT" in digest
    assert len(smtp.messages) == 2


@pytest.mark.anyio
@pytest.mark.parametrize("store", ["redis"], indirect=True)
async def test_a_backlog_of_any_size_is_one_digest(store, smtp):
    store.settings = Settings(contacts={"human": {"email": smtp.url()}})
    for number in range(600):
        await store.publish(command(asking(f"Question {number}?"), AGENT))
    await store.drain()
    held = await outbox.owed(store.redis, "email:human", 600)
    await outbox.put_all(store.redis, [(each.but(held=True), None) for each in held])

    await courier.take_turn(store.redis, "email:human", store.settings)

    assert [each["Subject"] for each in smtp.messages] == ["600 decisions needed"]
    assert await outbox.owed(store.redis, "email:human", 1) == []


@pytest.mark.anyio
async def test_changed_settings_bring_every_waiting_notice_forward(store, smtp):
    store.settings = Settings(contacts={"human": {"email": smtp.url()}})
    for number in range(3):
        await store.publish(command(asking(f"Question {number}?"), AGENT))
    await store.drain()
    held, in_an_hour = await outbox.owed(store.redis, "email:human", 3), time.time() + 3600
    await outbox.put_all(store.redis, [(each.but(held=True), in_an_hour) for each in held])

    await outbox.hurry(store.redis)

    assert len(await outbox.owed(store.redis, "email:human", 3, due_by=time.time())) == 3


def test_a_notice_that_failed_for_a_day_shows_in_status_and_can_be_retried(stack, smtp):
    smtp.refusing = True
    asked = stack.settings(contacts={"human": {"email": smtp.url()}}).up().ask()
    place = (f"decide:deliveries:{asked.id}", "1 email:human")

    def aged_a_day():
        stored = json.loads(stack.redis.hget(*place) or "{}")
        if (stored.get("first_failed_at") or 0) > 1:
            stack.redis.hset(*place, json.dumps(stored | {"first_failed_at": 1}))
        return stored.get("state")

    eventually(aged_a_day, equals="failed")
    assert "email:human," in stack.run("status", "--check", code=1).stdout
    smtp.refusing = False
    stack.run("status", "--retry")

    smtp.wait_for(asked.question)
    eventually(lambda: stack.json("status")["problems"], equals=[])


def test_a_delivery_lost_with_its_worker_goes_out_and_old_links_outlive_a_restart(
    stack, smtp, http
):
    http.hanging.add("/hook")
    human = {"webhook": f"json://{http.address}/hook", "email": smtp.url()}
    asked = stack.settings(contacts={"human": human}).up().ask()
    link = re.search(r"http\S+/a/\S+", smtp.wait_for(asked.question).get_content())[0]
    eventually(lambda: http.turned_away)

    stack.kill_everything()
    http.hanging.clear()
    stack.up()

    http.wait_for("/hook", asked.question, seconds=60)
    assert httpx.post(link, data={"choice": "1"}).status_code == 303


def test_an_edit_applies_at_once_and_a_broken_one_keeps_the_last_good_settings(stack, smtp):
    assert "Nobody has a contact" in stack.up().log
    stack.settings(group_wait=0, contacts={"human": {"email": smtp.url()}})
    eventually(lambda: 'settings reloaded", "role": "notifier' in stack.log)

    stack.settings(notify_on_requests=[])

    assert (
        "did you mean 'notify_on_request'"
        in eventually(lambda: stack.json("status")["problems"])[0]
    )
    smtp.wait_for(stack.ask().question)
    stack.run("doctor", code=2)


def test_gas_towns_own_contacts_and_actions_are_used(stack, smtp, http):
    contacts = {
        "human_email": "boss@example.com",
        "smtp_host": "127.0.0.1",
        "smtp_port": str(smtp.port),
        "human_sms": "+15551234567",
        "sms_webhook": f"http://{http.address}/sms?key=a%2Bb",
    }
    routes = {
        "low": ["bead"],
        "decision": ["bead", "mail:mayor", "email:human", "sms:human", "log"],
    }
    stack.settings(
        "escalation.json", type="escalation", version=1, routes=routes, contacts=contacts
    )

    asked = stack.up().ask()

    assert smtp.wait_for(asked.question)["To"] == "boss@example.com"
    texted = http.wait_for("/sms")
    assert (texted.path, texted.json["to"]) == ("/sms?key=a%2Bb", "+15551234567")
    assert asked.question in texted.json["body"]
    assert stack.as_agent("mayor").mail()[0]["decision_id"] == asked.id
