from typing import get_args

from decide.domain.model import events


def test_every_event_name_has_exactly_one_class():
    names = [kind.name for kind in get_args(events.Happening)]

    assert sorted(names) == sorted(get_args(events.EventName))


def test_an_event_is_stored_with_only_what_differs_from_its_defaults():
    what = events.Resolved(authority="auto", unblocked=("w",))
    event = events.Event(what, "hq-dec-1", number=2, at=1.5, actor="auto")

    assert event.data() == {"authority": "auto", "unblocked": ["w"]}
    assert events.Event.parse(event.stored()) == event
