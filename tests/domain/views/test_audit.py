import csv
import io

import pytest

from decide.domain.views import adr, audit
from decide.domain.views.record import decision_json
from support.world import World, person


def rows(decision, **dialect):
    text = audit.header() + "".join(audit.lines(decision_json(decision)))
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **dialect))


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " =", "\t=", "＝", "a;=", "a\n=", 'a;"='])
@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_is_a_formula_wherever_the_spreadsheet_divides_rows(world, start, delimiter):
    text = f"{start}1+1"
    answered = world.resolve(world.ask(text), answer=text, rationale=text)

    written = "".join(audit.lines(decision_json(answered)))

    cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
    assert "1+1" in written
    assert not [each for each in cells if each.lstrip().startswith(("=", "+", "-", "@", "＝"))]


def test_a_changed_vote_and_each_voters_edit_have_their_rows():
    world, ana, ben = World(people=("ana", "ben")), person("ana"), person("ben")
    asked = world.action({"n": 9}, assignees=["ana", "ben"], quorum=2)
    world.vote(asked, "Reject", ana)
    for _ in range(2):
        world.vote(asked, "Approve", ana, args={"n": 5})

    found = rows(world.vote(asked, "Approve", ben, args={"n": 5}))

    assert [(e["type"], e["by"], e["answer"], e["args_approved"]) for e in found] == [
        ("withdrawn vote", "ana", "Reject", ""),
        ("vote", "ana", "Approve", '{"n": 5}'),
        ("vote", "ben", "Approve", '{"n": 5}'),
    ]


def test_a_cell_that_excel_would_split_is_cut_and_says_so(world):
    [row] = rows(world.resolve(world.action({"text": "word " * 9000}), "Approve"))

    assert len(row["args_asked"]) < 16_100 and row["args_asked"].endswith("has the rest]")


def test_a_record_for_the_repository_credits_every_voter_and_leaves_out_what_is_pending():
    world = World(people=("ana", "ben"))
    asked, pending = world.ask(assignees=["ana", "ben"], quorum=2), world.ask("Other?")
    world.vote(asked, 1, person("ana"))

    files = adr.files(map(decision_json, (world.vote(asked, 1, person("ben")), pending)))

    [text] = files.values()
    assert "ana, ben (person)" in text
