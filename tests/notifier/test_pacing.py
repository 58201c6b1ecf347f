from datetime import UTC, datetime

import pytest

from decide.delivery import pacing
from decide.domain.model.deliveries import Delivery
from decide.settings.model import QuietHours

NOW = 1000.0


def notice(decision, queued_at=NOW, event="requested", **delivery):
    about = {"decision_id": decision.id, "number": 1, "channel": "email", "to": "human"}
    queued = Delivery(**about, event=event, owed_at=queued_at, at=queued_at, **delivery)
    return pacing.Notice(queued, decision)


def turn(notices, quiet=False, group_wait=30, last_sent=None):
    return pacing.take_turn(
        notices, quiet=quiet, group_wait=group_wait, last_sent=last_sent, now=NOW
    )


@pytest.mark.parametrize("last_sent", [None, NOW - 31])
def test_the_first_notice_after_a_lull_goes_alone(world, last_sent):
    first, second = notice(world.ask("One?")), notice(world.ask("Two?"))

    assert turn([second, first], last_sent=last_sent).send == [first]


def test_notices_on_the_heels_of_another_go_as_one_digest(world):
    notices = [notice(world.ask("One?")), notice(world.ask("Two?"))]

    assert turn(notices, last_sent=NOW - 29).send == notices


@pytest.mark.parametrize("backlog", [{"queued_at": NOW - 31}, {"attempts": 1}, {"held": True}])
def test_a_backlog_goes_as_one_digest(world, backlog):
    notices = [notice(world.ask("One?"), **backlog), notice(world.ask("Two?"))]

    assert turn(notices).send == notices


def test_with_no_group_wait_even_a_backlog_goes_one_by_one(world):
    first, second = (notice(world.ask(each), NOW - 500) for each in ("One?", "Two?"))

    assert turn([first, second], group_wait=0, last_sent=NOW - 1).send == [first]


def test_quiet_hours_hold_all_but_high_urgency(world):
    calm, urgent = notice(world.ask("Later?")), notice(world.ask("Fire?", urgency="high"))

    assert turn([calm, urgent], quiet=True) == pacing.Turn(send=[urgent], hold=[calm])


def test_an_answered_question_is_dropped_but_the_news_of_its_answer_is_sent(world):
    answered = world.resolve(world.ask(), 1)
    question, news = notice(answered), notice(answered, event="resolved")

    assert turn([question]) == pacing.Turn(drop=[question])
    assert turn([question, news]) == pacing.Turn(send=[news], drop=[question])


def test_quiet_hours_follow_their_time_zone_across_a_clock_change():
    hours = QuietHours(start="22:00", end="7:00", timezone="Europe/Berlin")
    night, noon = (datetime(2027, 3, 27, hour, tzinfo=UTC).timestamp() for hour in (22, 12))

    assert hours.until(night) == datetime(2027, 3, 28, 5, tzinfo=UTC).timestamp()
    assert hours.until(noon) is None


def test_retries_back_off_and_go_on_for_a_day(world):
    delivery, times = notice(world.ask(), 1).delivery, [1]
    while delivery.state == "owed":
        delivery, due = pacing.after_attempt(delivery, pacing.Failure("down"), times[-1])
        times.append(due)

    assert times[:4] == [1, 3, 7, 15]
    assert (delivery.state, delivery.at > 86_400) == ("failed", True)
