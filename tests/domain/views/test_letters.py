import pytest

from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.deadlines import Expire
from decide.domain.model.actors import SERVICE
from decide.domain.model.decision import Decision
from decide.domain.views import letters, notices
from decide.domain.views.letters import Passage, Remark
from decide.domain.views.plain_text import without_markdown
from support.world import World, person


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("# Title\n\nSome **bold** `code`,\nand more", "Title\n\nSome bold code,\nand more"),
        ("Keep __init__.py, 2*3*4 and <b> &amp;", "Keep __init__.py, 2*3*4 and <b> &amp;"),
        ("3. a\n   - b\n4. c\n\nEnd", "3. a\n  • b\n4. c\n\nEnd"),
        ("- a\n\n- b", "• a\n• b"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a | b\n1 | 2"),
        ("Run:\n\n```\nif x:\n    y\n```", "Run:\n\nif x:\n    y"),
        (
            "See [this](https://a.example)\n\n---\n\n~~not~~",
            "See this (https://a.example)\n\n~~not~~",
        ),
        ("", ""),
    ],
)
def test_markdown_loses_its_marks_and_none_of_its_words(written, read):
    assert without_markdown(written) == read


def test_a_cut_keeps_every_link_and_says_that_it_is_one():
    blocks = [Passage("q" * 50), Remark("Answer:", "https://a.example"), Passage("z" * 50, "More")]

    text = letters.as_text(
        letters.cut_to_fit(blocks, lambda some: len(letters.as_text(some)) <= 100)
    )

    assert text == f"{'q' * 28}\n\nAnswer: https://a.example\n\n{letters.CUT.text}"


def test_news_is_the_comment_or_the_ending_and_a_bare_action_is_known_by_its_call(world):
    asked = world.action({"amount": 5}, urgency="high")
    commented = world.do(AddComment(decision_id=asked.id, text="Is it **right**?"))
    done: Decision = world.resolve(asked, 1)

    assert letters.row(asked) == "[HIGH] refund(amount: 5) (from crew/a)"
    assert letters.news(done, "commented", commented.events).text == "human: Is it right?"
    assert letters.news(done, "resolved", done.events).text.startswith("Answer: Approve\n")
    assert letters.news_row(done, done.events) == "refund(amount: 5) -> Approve"


def test_a_digest_marks_what_is_destructive_and_what_was_answered_without_a_person(world):
    risky = world.ask("Drop it?", kind="destructive", approve=[1])
    timed = world.ask("Which colour?", recommend=1, low_risk=True, deadline="1s")
    defaulted = world.do(Expire(decision_id=timed.id, reached=True), SERVICE)

    assert letters.row(risky) == "[DESTRUCTIVE] Drop it? (from crew/a)"
    assert letters.news_row(defaulted, defaulted.events) == "[auto] Which colour? -> Red"


def test_a_proposed_reversal_shows_the_answer_that_stands_and_its_edit():
    world = World(people=["ana", "ben"])
    call = world.action({"amount": 9}, assignees=["ana", "ben"], quorum=2)
    for name in ("ana", "ben"):
        world.vote(call, 1, person(name), args={"amount": 5})

    proposal = world.reverse(call, "Reject", by=person("ana"), rationale="Fraud")

    assert letters.row(proposal).count("[REVERSAL]") == 1
    assert notices.reversal_lines(proposal)[1:] == [
        "That answer edited the call below: amount: 9 → 5",
        "ana wants to change it to Reject.",
        "Why: Fraud",
    ]
