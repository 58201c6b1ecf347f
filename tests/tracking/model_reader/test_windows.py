"""A long transcript is read in windows, and no part of it twice."""

import json

import pytest

from decide.domain import limits
from decide.domain.errors import ReaderFailed, TooLarge
from decide.tracking.model_reader.passages import WINDOW_CHARS
from support.reading import Model, every_choice, find, lines_of, reply, turns


def long_chat(choices):
    """A window holds about ten of these choices, with their replies."""
    return [each for n in range(choices) for each in (f"We chose tool{n}.", "So it is. " * 230)]


def numbers_in(prompts):
    return [line["message_index"] for each in prompts for line in lines_of(each, "message_index")]


def test_each_message_is_read_once_with_the_decisions_that_stand_before_it():
    model = Model(every_choice)

    found = model.read(turns(*long_chat(25))).decisions

    assert (len(model.prompts), numbers_in(model.prompts)) == (3, list(range(50)))
    assert [each["content"] for each in found] == [f"We chose tool{n}" for n in range(25)]
    assert lines_of(model.prompts[2], "id")[0] == {"id": "D1", "content": "We chose tool0"}


def test_an_old_decision_is_shown_and_reversed_when_a_later_window_speaks_of_it():
    chat = [*(f"We chose tool{n}." for n in range(300)), "Drop tool7"]

    def reverse_it(prompt):
        standing = {each["content"]: each["id"] for each in lines_of(prompt, "id")}
        assert len(standing) == 100
        return reply(find(300, "Drop tool7", supersedes=standing["We chose tool7"]))

    model = Model(every_choice, reverse_it)
    model.read(turns(*chat[:-1]))
    found = model.read(turns(*chat)).decisions

    assert [each["content"] for each in found if each["superseded_by"]] == ["We chose tool7"]


def test_a_grown_transcript_costs_only_its_new_part_and_keeps_its_ids():
    model, chat = Model(every_choice), long_chat(16)
    before = model.read(turns(*chat[:29])).decisions
    model.prompts.clear()

    assert model.read(turns(*chat[:29])).decisions == before
    assert model.prompts == []
    after = model.read(turns(*chat)).decisions

    assert numbers_in(model.prompts) == [29, 30, 31]
    assert "We chose tool14." in [each["text"] for each in lines_of(model.prompts[0], "text")]
    assert (after[:15], len(after)) == (before, 16)
    assert model.read(turns(*chat), afresh=True).decisions == after
    assert numbers_in(model.prompts[1:]) == list(range(32))


def test_a_run_that_fails_goes_on_from_the_window_that_failed():
    model, chat = Model(every_choice, "Overloaded", every_choice), turns(*long_chat(25))

    with pytest.raises(ReaderFailed, match="1 of 3 windows are read"):
        model.read(chat)

    assert len(model.read(chat).decisions) == 25
    assert len(model.prompts) == 4
    assert model.prompts[1] == model.prompts[2]


def test_a_changed_message_is_read_again_with_all_that_follows_it():
    model, chat = Model(every_choice), long_chat(25)
    model.read(turns(*chat))
    model.prompts.clear()
    chat[30] = "We chose something else."

    assert model.read(turns(*chat)).decisions[15]["content"] == "We chose something else"
    assert len(model.prompts) == 2


def test_a_message_longer_than_a_window_is_read_whole():
    model = Model(reply(), reply(), reply(find(0, "Keep it in one file")))

    [found] = model.read(turns("Some words. " * 5000 + "Keep it in one file.")).decisions

    sent = [line["text"] for each in model.prompts for line in lines_of(each, "message_index")]
    assert max(map(len, sent)) <= WINDOW_CHARS
    assert ("".join(sent).count("Some words."), found["message_index"]) == (5000, 0)


def test_a_new_export_costs_only_its_new_conversations():
    def export(*names):
        chats = [{"id": e, "messages": json.loads(turns(f"We chose {e}", "Good"))} for e in names]
        return json.dumps(chats)

    model = Model(every_choice)
    [old] = model.read(export("Vue")).decisions

    _, moved = model.read(export("Redis", "Vue")).decisions

    assert len(model.prompts) == 2
    assert moved == old | {"message_index": 2}


def test_too_much_prose_is_refused_before_anything_is_sent(monkeypatch):
    monkeypatch.setattr(limits, "PROSE_FOR_A_MODEL", 30_000)
    model = Model(every_choice)

    with pytest.raises(TooLarge, match="at most 30,000 characters"):
        model.read(turns(*long_chat(25)))

    assert model.prompts == []


def test_a_find_in_an_earlier_window_is_a_repeat_only_if_it_quotes_that_message():
    model = Model(every_choice, reply(find(0, "We chose Vue"), find(0, "We chose Go")))
    model.read(turns("We chose Vue"))

    reading = model.read(turns("We chose Vue", "We chose Go"))

    assert (len(reading.decisions), reading.dropped["finds"]) == (1, 1)
