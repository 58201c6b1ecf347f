import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from decide.client import BadInput, Conflict, NoAnswer
from decide.domain.times import epoch
from support.processes import eventually


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"recommend": None}, "no option is recommended"),
        ({"kind": "destructive"}, "destructive"),
        ({"kind": "confirmation", "low_risk": False}, "low-risk"),
        ({"question": "Force-push to main?"}, "force-push"),
        ({"deadline": "2001-01-01T00:00Z"}, "already passed"),
        ({"deadline": "2999-01-01T00:00"}, "with a zone"),
        ({"deadline": "soon"}, "not a duration"),
    ],
)
def test_a_deadline_that_could_never_fire_is_refused(service, fields, reason):
    with pytest.raises(BadInput, match=reason):
        service.ask(**{"recommend": 1, "deadline": "1h", "low_risk": True, **fields})


def test_a_deadline_applies_the_recommendation_once_and_tells_both_sides(service):
    second = service.spawn("worker", "scheduler")
    eventually(lambda: len(service.json("status")["workers"]), equals=5)
    asked = service.ask(
        "Which store?", recommend=2, low_risk=True, deadline="1s", blockers=["timed-work"]
    )

    done = service.agent.wait(asked.id, 20)
    second.terminate()

    assert (done.answer, done.resolved_by, done.authority) == ("Sessions", "auto", "auto")
    assert done.resolved_at >= done.deadline
    [ending] = [each for each in service.person.history(asked.id) if each["type"] == "resolved"]
    assert ending["detail"].startswith("[auto] Which store? -> Sessions; nobody was reached")
    eventually(lambda: service.log, contains="[auto] Which store? -> Sessions")
    for side in (service.agent, service.person):
        eventually(lambda side=side: side.mail()[-1]["event"], equals="resolved")
    assert service.agent.blocked("timed-work") == []


def test_an_answer_as_the_deadline_fires_gives_one_winner(service):
    def race(number):
        asked = service.ask(recommend=1, low_risk=True, deadline=0.5)
        # The answers are spread around the moment of the deadline. Either side may win.
        with contextlib.suppress(NoAnswer):
            service.agent.wait(asked.id, 0.45 + number * 0.015)
        with contextlib.suppress(Conflict):
            assert service.person.resolve(asked.id, 2).resolved_by == "human"
        return service.events(asked.id).count("resolved")

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(race, range(20))) == [1] * 20


def test_reminders_widen_climb_the_ladder_and_stop(stack, smtp, http):
    stack.settings(
        notify_on_request=["mail:human"],
        stale_threshold={"high": "0.5s", "default": "1h"},
        reminder_ladder=["chat:human", "mail:human", "email:ben"],
        group_wait=0,
        contacts={"ana": {"chat": f"json://{http.address}/chat"}, "ben": {"email": smtp.url()}}
        | {"human": {"chat": f"json://{http.address}/unused"}},
    ).up()
    ben, answered, calm = stack.colleague("ben"), stack.ask(urgency="high"), stack.ask()
    stack.person.resolve(answered.id, 1)
    asked = stack.ask(urgency="high", assignees=["ana"], kind="destructive")

    assert "Reminder" in smtp.wait_for(asked.question)["Subject"]

    assert len(http.at("/chat")) == 1
    asking = [e for e in stack.person.history(asked.id) if e["type"] in ("requested", "reminded")]
    moments = [epoch(each["at"]) for each in asking]
    assert len(moments) == 4
    assert all(moments[n + 1] - moments[n] >= 0.499 * 2**n for n in range(3))
    assert "reminded" not in stack.events(answered.id) + stack.events(calm.id)
    assert [each["id"] for each in stack.json("dashboard")["stale"]] == [asked.id]
    assert ben.resolve(asked.id, 1).resolved_by == "ben"


def test_after_downtime_one_reminder_goes_out_and_a_deadline_waits_for_its_notice(stack, smtp):
    stack.settings(contacts={"human": {"email": smtp.url()}}).up()
    stack.worker("notifier").suspend()
    timed, stale = stack.ask(recommend=1, low_risk=True, deadline="1s"), stack.ask(urgency="low")
    stack.kill_everything()
    two_reminders_due = epoch(stale.created_at) + 1 + 2
    eventually(time.time, until=lambda now: now > two_reminders_due)

    settings = {"stale_threshold": {"low": "1s"}, "max_reminders": 20, "group_wait": 0}
    stack.settings(**settings, contacts={"human": {"email": smtp.url()}}).up()
    stack.agent.wait(timed.id, 30)

    rows = stack.person.history(timed.id)
    emailed = next(
        e for e in rows if e["data"].get("channel") == "email" and e["type"] == "notified"
    )
    ending = next(each for each in rows if each["type"] == "resolved")
    assert epoch(ending["at"]) - epoch(emailed["at"]) >= 0.99
    assert "nobody" not in ending["detail"]
    eventually(lambda: stack.events(stale.id).count("reminded"), until=lambda count: count >= 2)
    first, second, *_ = (e for e in stack.person.history(stale.id) if e["type"] == "reminded")
    assert epoch(second["at"]) - epoch(first["at"]) >= 1.99
