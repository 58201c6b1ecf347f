"""A decision as a bead, and as a Markdown record."""

import yaml

from decide.domain.handlers.cancellations import Cancel
from decide.domain.masking import masked_json
from decide.domain.views import adr, bead
from decide.domain.views.record import decision_json
from support.world import agent

ASKED = {"options": ["Yes: Today", "No"], "context": "Checks passed.", "blockers": ["w"]}


def test_a_bead_is_open_for_as_long_as_it_holds_work(world):
    pending = world.ask("Ship?", **ASKED)
    refused, approved = (world.resolve(world.ask(f"Ship {n}?", **ASKED), n) for n in (2, 1))

    beads = [bead.as_bead(decision_json(each), "x-1") for each in (pending, refused, approved)]

    assert [each["status"] for each in beads] == ["open", "open", "closed"]
    assert ["_Blocking: w_" in each["description"] for each in beads] == [True, True, False]
    assert beads[2]["title"] == "Ship 1? [RESOLVED: Yes]"
    assert all(map(bead.is_state_label, {*beads[0]["labels"]} - {*beads[2]["labels"]}))
    assert bead.as_epic(beads[0], "x-2")["labels"] == []


def test_text_too_long_for_beads_is_cut_with_a_way_to_all_of_it(world):
    asked = world.ask("Is it " + "very " * 300 + "long?", context="é" * 32_000)

    row = bead.as_bead(decision_json(asked), bead.local_id(asked.id, "shop"))

    assert row["id"] == asked.id.replace("hq-", "shop-")
    assert len(row["description"].encode()) <= 60_000
    assert all(f"decide show {asked.id}" in row[each] for each in ("title", "description"))


def test_a_cancelled_bead_keeps_every_wording_and_its_reason(world):
    topic = {"topic": "colour", "low_risk": True, "recommend": 1}
    world.ask("Which colour?", **topic)
    joined = world.ask("What colour?", by=agent("crew/b"), **topic)
    record = decision_json(world.do(Cancel(decision_id=joined.id, reason="No logo")))

    shown = yaml.safe_load(bead.as_yaml(record))

    assert "## Also asked by crew/b\nWhat colour?" in shown["description"]
    assert "**Reason:** No logo" in shown["description"]
    assert shown["closed_at"] > shown["created_at"]


def test_a_markdown_record_links_to_the_one_that_it_replaced(world):
    old = world.resolve(world.ask("Ship it?", **ASKED), 1)
    new = decision_json(world.reverse(old, 2, rationale="# Not yet"))
    name = adr.file_name(decision_json(old))

    text = adr.markdown(new, [], {old.id: name})

    assert name == f"2027-01-15-ship-it-{old.id}.md"
    assert f"- Supersedes: [{old.id}]({name})" in text
    assert "## Decision\n\nNo\n\n\\# Not yet" in text
    assert f"reverses {old.id}" in bead.comment(new)


def test_a_masked_record_is_still_a_record(world):
    record = decision_json(world.ask(options=["A: API_KEY=0123456789abcdefghij", "B"]))

    masked = masked_json(record)

    assert "0123456789" not in str(masked)
    assert (masked.id, masked.revision) == (record.id, 1)
    assert not hasattr(masked, "no_such_field")
