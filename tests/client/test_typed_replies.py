import pytest

from decide.client import typed_replies

AUTH = ["JWT tokens", "Session cookies", "API keys"]
PLAN = ["Yes, execute", "Cancel"]


@pytest.mark.parametrize(
    ("said", "labels", "meant"),
    [
        *((said, AUTH, 2) for said in ("2", " 2. ", "Option 2", "#2", "the second one", "２")),
        *((said, AUTH, 2) for said in ("SESSION COOKIES", "cookies", "let's go with session")),
        ("the last one please", AUTH, 3),
        ("yes", PLAN, 1),
        ("no", ["Yes", "No, stop"], 2),
        ("don’t execute", ["Execute", "Don't execute"], 2),
        ("go", ["Go", "Rust"], 1),
        ("c", ["C", "C++"], 1),
        ("option 2", ["2", "1"], 2),
        ("8", ["4", "8"], 2),
    ],
)
def test_what_people_type_is_understood(said, labels, meant):
    assert typed_replies.read(said, labels, careful=False) == meant


@pytest.mark.parametrize(
    ("said", "labels"),
    [
        *((said, AUTH) for said in ("", " ", "4", "0", "not JWT", "not 1", "1 or 2", "JWT?", "s")),
        *((said, AUTH) for said in ("anything but JWT", "JWT is bad", "no 2", "ok")),
        ("don't execute", PLAN),
        ("no", PLAN),
        ("execute", ["Go on", "Don't execute"]),
        ("sql", ["SQLite", "PostgreSQL"]),
        ("no", ["Node", "Deno"]),
        ("2", ["2", "1"]),
    ],
)
def test_an_ambiguous_negated_or_empty_reply_is_not_an_answer(said, labels):
    assert typed_replies.read(said, labels, careful=False) is None


def test_a_destructive_question_takes_only_a_position_or_a_whole_label():
    said = ["yes", "exec", "y", "yes, execute", "2"]
    assert [typed_replies.read(each, PLAN, careful=True) for each in said] == [
        None,
        None,
        None,
        1,
        2,
    ]
