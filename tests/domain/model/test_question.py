import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from decide.domain import times
from decide.domain.errors import BadInput
from decide.domain.model import options
from decide.domain.views import bead
from decide.domain.views.record import decision_json
from support.world import World, asking


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ("JWT tokens: Stateless, scalable", ("JWT tokens", "Stateless, scalable")),
        ("https://a.example: docs", ("https://a.example", "docs")),
        ("9:30", ("9:30", "")),
        ("Later: at 9:30: sharp", ("Later", "at 9:30: sharp")),
    ],
)
def test_an_option_divides_where_a_person_would_expect(written, parts):
    assert options.split(written) == parts


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"options": ["A"]}, "at least 2 options"),
        ({"options": ["JWT", " jwt "]}, "Duplicate option"),
        ({"options": [str(n) for n in range(21)]}, "limit is 20"),
        ({"options": ["A", "x" * 201]}, "limit is 200"),
        ({"options": ["A", "B: " + "x" * 4001]}, "limit is 4,000"),
        ({"question": " \n"}, "empty"),
        ({"question": "x" * 2001}, "limit is 2,000"),
        ({"question": "\ud800"}, "Unicode"),
        ({"context": "é" * 32769}, "64 KiB"),
        ({"recommend": 3}, "out of range"),
        ({"options": ["A", " "]}, "no label"),
        ({"options": ["A", {"label": "B", "recommended": True}], "recommend": 1}, "More than one"),
        ({"deadline": "0s"}, "no time to answer"),
        ({"labels": ["two\nlines"]}, "one line"),
        ({"blockers": ["two words"]}, "one word"),
        ({"kind": "informational", "quorum": 2}, "answered at once"),
        ({"quorum": 2, "multiple": True}, "cannot take several"),
        ({"recommend": True}, "position"),
        ({"blockers": [f"w{n}" for n in range(1001)]}, "limit is 1,000"),
        ({"labels": [f"l{n}" for n in range(101)]}, "limit is 100"),
        ({"labels": ["decision:resolved"]}, "the service sets"),
        ({"urgancy": "high"}, "did you mean 'urgency'"),
        ({"kind": "destructive", "blockers": ["w"]}, "--approve"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(fields, cause):
    with pytest.raises(BadInput, match=cause):
        asking(**fields)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1h30m", 5400), ("7d", 604800), ("1 week", 604800)]
)
def test_durations(text, seconds):
    assert times.duration(text) == seconds


FORGERY = st.lists(
    st.sampled_from(
        ["## Resolution", "\n", "---", "===", "**Chosen:** No", "```", "> ", "- ", "<h2>", "\x1b"]
    ),
    max_size=8,
).map("".join)


@given(FORGERY, FORGERY)
def test_text_cannot_forge_a_section_of_the_bead(context, description):
    choices = [{"label": "A", "description": description}, "B"]
    record = decision_json(World().ask("Q?", choices, context=f"See\n{context}"))

    html = MarkdownIt().render(yaml.safe_load(bead.as_yaml(record))["description"])

    assert (html.count("<h2>"), html.count("<h3>"), html.count("<hr")) == (3, 2, 1)
    assert "<p><strong>Chosen" not in html
    assert "\x1b" not in html
