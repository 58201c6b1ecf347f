"""What notices, digests and the history say about sessions and their calls."""

from datetime import UTC

from decide.domain.handlers.sessions import Instruct, ReportSession
from decide.domain.model.decision import Decision
from decide.domain.model.sessions import SessionReport, session_key
from decide.domain.views import history, letters, markup, notices
from support.world import AGENT

EDIT = {"file_path": "/shop/src/pricing.py", "old_string": "a\nb", "new_string": "a\nc"}


def report(world, **fields):
    said = SessionReport(session="s1", branch="auth", task="Add sign-in", **fields)
    world.do(ReportSession(report=said, person_is_away=True), AGENT)


def test_the_same_edit_in_two_worktrees_makes_two_different_rows(world):
    edits = [world.action(EDIT, "Edit", root="/shop", branch=each) for each in ("tax", "sale")]

    assert list(map(letters.row, edits)) == [
        "Edit src/pricing.py +1 −1 (from crew/a, on tax)",
        "Edit src/pricing.py +1 −1 (from crew/a, on sale)",
    ]


def test_a_prompt_says_why_it_is_asked_and_has_no_words_of_blocked_work(world):
    fields = {"root": "/shop", "task": "Fix prices", "last_words": "x" * 3000 + " **Now** this."}
    world.resolve(world.action(EDIT, "Edit", **fields), "Reject", rationale="Not b")
    again = world.action(EDIT, "Edit", **fields)

    text = letters.as_text([letters.question(again), *letters.particulars(again, UTC, whole=True)])

    expected = ("Allow Edit src/pricing.py +1 −1?", "Not b", "Fix prices", "Now this.", "-b\n  +c")
    assert [each for each in expected if each not in text] == []
    assert [each for each in ("refuses", "held", "x" * 3000) if each in text] == []


def test_a_notice_names_the_session_and_an_instruction_says_whether_it_was_read(world):
    report(world, state="idle", finished=True, last_words="All done", can_be_woken=True)
    notice = world.records[Decision, world.events[-1].decision_id]
    told = world.do(Instruct(key=session_key(AGENT, "s1"), text="Add a test"))
    report(world, read=[told.id])

    assert notices.subject(notice, "announced") == "The agent has finished: auth: Add sign-in"
    assert letters.news(notice, "announced", 0).text.endswith("It said: All done")
    assert letters.news_row(notice, 0) == "auth: Add sign-in: The agent has finished."
    assert notices.headline(told, "instructed") == "Instruction"
    assert letters.news(told, "instructed", 0).text == "human: Add a test"
    rows = [history.timeline(world.records[Decision, e.decision_id], [e], []) for e in world.events]
    details = [row["detail"] for [row] in rows]
    assert details == ["The agent has finished.", "Add a test", "the agent was given it"]


def test_code_in_plain_text_is_isolated_and_a_wide_tables_cells_carry_their_headings():
    assert markup.with_code_isolated("<א> `./a`") == '&lt;א&gt; <bdi dir="ltr">`./a`</bdi>'
    assert 'data-label="&lt;d"' in markup.markdown("|a|b|c|<d|\n|-|-|-|-|\n|1|2|3|4|")
