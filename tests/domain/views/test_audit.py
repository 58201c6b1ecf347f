import csv
import io

import pytest

from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.releases import Release
from decide.domain.handlers.tracked import Mark, Save
from decide.domain.handlers.votes import BreakTie
from decide.domain.model.bodies import Reply, TrackedBatch
from decide.domain.model.decision import Decision
from decide.domain.views import adr, audit_csv
from decide.domain.views.record import decision_json
from support.world import AGENT, World, person

ANA, BEN, ADMIN = person("ana"), person("ben"), person("human", "admin")


@pytest.fixture
def world():
    return World(people=("ana", "ben"))


def who_did_what(world, decision):
    return [(row["type"], row["by"]) for row in world.audit_rows(decision)]


def markdown(world, *decisions):
    audited = [(decision_json(world.fresh(each)), world.audit(each)) for each in decisions]
    return list(adr.files(audited).values())


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " =", "\t=", "＝", "a;=", "a\n=", 'a;"='])
@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_is_a_formula_wherever_the_spreadsheet_divides_rows(world, start, delimiter):
    text = f"{start}1+1"
    answered = world.resolve(world.ask(text), answer=text, rationale=text)

    written = audit_csv.header() + "".join(audit_csv.lines(answered, world.audit(answered), ""))

    cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
    assert "1+1" in written
    assert not [each for each in cells if each.lstrip().startswith(("=", "+", "-", "@", "＝"))]


def test_a_vote_has_a_row_for_each_ballot_and_one_for_its_answer(world):
    asked = world.action({"n": 9}, assignees=["ana", "ben"], quorum=2)
    world.vote(asked, "Reject", ANA)
    for _ in range(2):
        world.vote(asked, "Approve", ANA, args={"n": 5})

    found = world.audit_rows(world.vote(asked, "Approve", BEN, args={"n": 5}))

    assert [(e["type"], e["by"], e["answer"], e["args_approved"]) for e in found] == [
        ("withdrawn vote", "ana", "Reject", ""),
        ("vote", "ana", "Approve", '{"n": 5}'),
        ("vote", "ben", "Approve", '{"n": 5}'),
        ("answer", "ana, ben", "Approve", '{"n": 5}'),
    ]


def test_a_tie_break_is_marked_and_a_reversal_is_linked(world):
    tied = world.ask(assignees=["ana", "ben"], quorum=2)
    world.vote(tied, 1, ANA)
    world.vote(tied, 2, BEN)
    old = world.resolve(world.ask("Other?"), 1)

    world.do(BreakTie(decision_id=tied.id, reply=Reply(choice=2)), ADMIN)
    [reversal] = world.audit_rows(world.reverse(old, 2))

    assert who_did_what(world, tied)[2:] == [("answer", "human"), ("tie-break", "human")]
    assert (reversal["type"], reversal["supersedes"]) == ("answer", old.id)
    assert world.audit_rows(old)[0]["superseded_by"] == reversal["decision_id"]


def test_a_pending_question_and_a_cancellation_that_released_work_have_rows(world):
    asked = world.ask(blockers=["w1"])
    assert who_did_what(world, asked) == [("pending", AGENT.name)]

    world.do(Assign(decision_id=asked.id, assignees=("ben",)), ANA)
    world.do(Cancel(decision_id=asked.id, reason="Moot", release=True), BEN)

    assert [(e["type"], e["by"], e["detail"], e["rationale"]) for e in world.audit_rows(asked)] == [
        ("hand-over", "ana", "to ben", ""),
        ("cancellation", "ben", "", "Moot"),
        ("release", "ben", "w1", ""),
    ]


def test_whoever_releases_refused_work_is_in_the_csv_and_in_the_markdown(world):
    asked = world.ask("Deploy?", ["Yes", "No"], blockers=["w1"])
    world.resolve(asked, "No", ANA)

    world.do(Release(decision_id=asked.id), BEN)

    [text] = markdown(world, asked)
    assert who_did_what(world, asked) == [("answer", "ana"), ("release", "ben")]
    assert "answer by ana (No)" in text and "release by ben (w1)" in text


def test_each_of_a_quorum_that_releases_work_has_a_row_and_so_has_an_override(world):
    voted = world.ask("Deploy?", ["Yes", "No"], blockers=["w"], assignees=["ana", "ben"], quorum=2)
    for voter in (ANA, BEN):
        world.vote(voted, "No", voter)
    overridden = world.resolve(world.ask(blockers=["v"]), answer="Neither", release=True)

    for releaser in (ANA, BEN):
        world.do(Release(decision_id=voted.id), releaser)
    world.do(Redact(decision_id=overridden.id, text="Neither"), ADMIN)

    assert who_did_what(world, voted)[3:] == [("release request", "ana"), ("release", "ben")]
    kinds = [kind for kind, _ in who_did_what(world, overridden)]
    assert kinds == ["answer", "release", "redaction"]


@pytest.mark.parametrize(
    ("mark", "rows"),
    [
        (None, [("answer", "user")]),
        ({"state": "current", "content": "Use Go"}, [("answer", "ana"), ("correction", "ana")]),
        ({"state": "not-a-decision"}, [("cancellation", "ana"), ("correction", "ana")]),
    ],
)
def test_a_tracked_decision_is_credited_to_whoever_corrected_or_dismissed_it(world, mark, rows):
    row = {"id": "1", "content": "Use Rust", "speaker": "user"}
    world.do(Save(batch=TrackedBatch(decisions=[row], source="chat.txt", project="p")), AGENT)
    [tracked] = [each for (kind, _), each in world.records.items() if kind is Decision]

    if mark:
        world.do(Mark(decision_id=tracked.id, **mark), ANA)

    assert who_did_what(world, tracked) == rows


def test_a_cell_that_excel_would_split_is_cut_and_says_so(world):
    [row] = world.audit_rows(world.resolve(world.action({"text": "word " * 9000}), "Approve"))

    assert len(row["args_asked"]) < 16_100 and row["args_asked"].endswith("has the rest]")


def test_a_record_for_the_repository_credits_every_voter_and_leaves_out_what_is_pending(world):
    asked, pending = world.ask(assignees=["ana", "ben"], quorum=2), world.ask("Other?")
    world.vote(asked, 1, ANA)
    world.vote(asked, 1, BEN)

    [text] = markdown(world, asked, pending)

    assert "ana, ben (person)" in text
