"""What a person is shown before they answer is what the handlers then do."""

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from decide.domain.errors import BadInput
from decide.domain.model import previews
from decide.domain.views.record import decision_json, preview_from_json
from support.world import World, person

WORDINGS = [
    ("Which colour?", ["Red", "Blue", "Green"]),
    ("Ship it?", ["Yes", "No", "Ask me tomorrow"]),
    ("Merge the branch?", ["Merge", "Wait", "Rebase first"]),
    ("Any objections?", ["Yes", "No", "Some"]),
]
VOTERS = ["ana", "ben"]


@st.composite
def questions(draw):
    """The fields of a choice, a gate, a tool call or an input, with or without blocked work."""
    fields = {"blockers": draw(st.sampled_from([[], ["gt-1"]]))}
    form = draw(st.sampled_from(["options", "options", "options", "vote", "action", "input"]))
    if form == "action":
        return fields | {"question": None, "options": [], "action": {"tool": "pay", "args": {}}}
    fields["kind"] = draw(st.sampled_from(["configuration", "confirmation", "destructive"]))
    if form == "input":
        return fields | {"question": "Notify?", "options": [], "input": {"type": "boolean"}}
    fields["question"], fields["options"] = draw(st.sampled_from(WORDINGS))
    fields["approve"] = draw(st.sampled_from([[], [], [1], [1, 3]]))
    if form == "vote":
        return fields | {"assignees": VOTERS, "quorum": 2}
    return fields | {"multiple": draw(st.booleans())}


@st.composite
def answers_to(draw, decision):
    """The options, own words and value of an answer that fits the question."""
    if decision.input is not None:
        return (), None, draw(st.booleans())
    numbers = st.integers(1, len(decision.options))
    if not decision.quorum and draw(st.integers(0, 3)) == 0:
        beside = draw(st.sets(numbers)) if decision.multiple else ()
        return tuple(sorted(beside)), "Do half of it", None
    chosen = draw(st.sets(numbers, min_size=1, max_size=3 if decision.multiple else 1))
    return tuple(sorted(chosen)), None, None


def settle(world, decision, chosen, **reply):
    if not decision.quorum:
        return world.resolve(decision, list(chosen) or None, **reply)
    return [world.vote(decision, chosen[0], person(name), **reply) for name in VOTERS][-1]


@settings(max_examples=700)
@given(questions(), st.sampled_from([None, True, False]), st.data())
def test_an_answer_does_what_its_preview_said(fields, release, data):
    world = World(people=VOTERS)
    try:
        asked = world.ask(**fields)
    except BadInput:
        reject()
    chosen, words, value = data.draw(answers_to(asked))
    reply = {"answer": words, "value": value, "release": release}

    shown = previews.preview(asked, chosen, own_words=bool(words), value=value).given(release)

    if release and not shown.can_release:
        with pytest.raises(BadInput, match="cannot also release it"):
            settle(world, asked, chosen, **reply)
        return
    settled = settle(world, asked, chosen, **reply)
    assert settled.status == "resolved"
    assert (settled.approved is False) == bool(shown.affects and not shown.releases)
    assert bool(world.blockers("gt-1")) == (shown.in_words == "keeps the work held")
    assert bool(settled.work("released")) == (shown.in_words == "lets the work go ahead")


@pytest.mark.parametrize(
    ("fields", "verdicts"),
    [({}, ["releases", "holds", "unclear"]), ({"approve": [1]}, ["releases", "holds", "holds"])],
)
def test_the_record_previews_each_option_and_own_words(world, fields, verdicts):
    record = decision_json(world.ask("Ship it?", ["Yes", "No", "Ask me tomorrow"], **fields))

    shown = [preview_from_json(each) for each in record.previews["options"]]

    assert [each.verdict for each in shown] == verdicts
    assert [each.in_words for each in shown] == ["approves", *["does not approve"] * 2]
    assert record.previews["own_words"]["verdict"] == "unclear"


def test_own_words_never_let_a_tool_call_run(world):
    record = decision_json(world.action({"amount": 100}))

    assert record.previews["own_words"] == {
        "verdict": "holds",
        "can_release": False,
        "affects": "agent",
    }


def test_an_input_has_no_options_or_own_words_to_preview(world):
    record = decision_json(world.input({"type": "string"}))

    assert record.previews == {"options": [], "own_words": None}
