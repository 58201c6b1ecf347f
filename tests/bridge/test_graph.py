import json

import pytest

from decide.bridge.bd import unwrapped
from decide.domain.model import work_graph
from support.beads import bead


def jsonl(*rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


def test_a_decision_counts_all_the_open_work_behind_it_and_follows_imports(stack):
    rows = [
        bead("a"),
        bead("b", ("a", "blocks")),
        bead("c", ("b", "parent-child"), ("c", "blocks")),
    ]
    early = stack.up().ask(blockers=["bd-a"])

    stack.run(
        "import", "-", input="\ufeff" + jsonl(*rows, bead("x", ("a", "blocks"), status="closed"))
    )

    assert (stack.agent.get(early.id).holds_up, stack.ask(blockers=["bd-b"]).holds_up) == (3, 2)
    assert stack.json("ready") == []
    stack.person.resolve(early.id, 1)
    assert [(each["id"], each["title"]) for each in stack.json("ready")] == [("bd-a", "a")]
    assert stack.json("blocked", "bd-b")[0]["blocked_by"][1] == "bd-a"


@pytest.mark.parametrize(
    "bad",
    [
        "{torn",
        "[1]",
        '{"title": "x"}',
        '{"id": "x", "title": "x", "priority": "high"}',
        '{"id": "x", "action": "create", "bead": {}}',
    ],
)
def test_a_bad_line_is_named_by_its_number_and_nothing_is_imported(service, bad):
    refused = service.run("import", "-", input=f"{jsonl(bead('a'))}\n{bad}\n", code=2)
    assert "line 3" in refused.stderr
    assert not service.redis.exists("decide:graph")


def test_the_shapes_of_newer_versions_are_read():
    shown = {"id": "a", "title": "A", "dependencies": [{"id": "b", "dependency_type": "blocks"}]}
    [found] = unwrapped({"schema_version": 1, "data": [shown]})
    assert work_graph.node(found).blocked_by == ("b",)
