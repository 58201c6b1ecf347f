"""An index or an event may name a decision that is no longer there."""

from decide.domain.model.decision import Decision
from decide.store import keys
from support.inbox import plain_browser
from support.processes import eventually


def test_the_service_goes_on_when_a_decision_is_missing(stack):
    stack.settings(stale_threshold="0.2s").up()
    notifier, scheduler = (stack.worker(each) for each in ("notifier", "scheduler"))
    notifier.suspend()
    scheduler.suspend()
    timed = {"recommend": 1, "low_risk": True, "deadline": "0.1s"}
    lost, kept = stack.ask(blockers=["w"], **timed), stack.ask(blockers=["w"])

    assert stack.redis.delete(keys.record((Decision, lost.id))) == 1
    notifier.resume()
    scheduler.resume()

    assert kept.question in plain_browser(stack)[0].get("/").text
    assert [each["id"] for each in stack.person.blocked()] == ["w"]
    stack.run("show", lost.id, code=3)
    assert stack.agent.wait(stack.ask(**timed).id, 20).resolved_by == "auto"
    eventually(lambda: stack.events(kept.id), contains="reminded")
    assert "Traceback" not in stack.log


def test_a_recovery_brings_back_a_record_that_was_deleted_or_damaged(stack):
    deleted, damaged = stack.up().ask(blockers=["w"]), stack.ask()
    rule = stack.person.call(
        "POST", "/v1/rules", {"tool": "note", "any_args": True, "project": "p"}
    )
    assert len(stack.person.list()) == 2
    for key in (f"decide:rule:{rule['id']}", "decide:work:w"):
        stack.redis.set(key, "0" * 16 + "{")
    stack.redis.delete(keys.record((Decision, deleted.id)))
    stack.redis.set(keys.record((Decision, damaged.id)), "0" * 16 + "{")

    assert "nothing is lost" in stack.run("doctor", "--recover").stdout

    assert [stack.person.resolve(each.id, 1).answer for each in (deleted, damaged)] == ["JWT"] * 2
    assert stack.person.call("GET", "/v1/rules") == [rule]
