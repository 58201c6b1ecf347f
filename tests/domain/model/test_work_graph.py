from decide.domain.model import work_graph
from decide.domain.model.work_graph import Graph, Node

GRAPH = Graph(
    [
        Node(id="epic"),
        Node(id="child", parents=("epic",)),
        Node(id="later", blocked_by=("child",)),
        Node(id="done", status="closed", parents=("epic",)),
        Node(id="freed", blocked_by=("done", "unknown"), priority=0),
        Node(id="deferred", deferred_until=100),
    ]
)


def test_work_holds_up_its_open_children_and_all_that_follows_them():
    assert [GRAPH.held_up_by([each]) for each in ("epic", "child", "done")] == [3, 2, 0]


def test_a_blocked_parent_blocks_its_children():
    assert GRAPH.blocked(["epic", "elsewhere"]) == {
        "epic": [],
        "elsewhere": [],
        "child": ["epic"],
        "later": ["child"],
    }


def test_ready_work_is_open_unblocked_and_not_deferred():
    blocked = GRAPH.blocked(["epic"])

    assert [each.id for each in GRAPH.ready(blocked, now=99)] == ["freed"]
    assert [each.id for each in GRAPH.ready(blocked, now=100)] == ["freed", "deferred"]


def test_a_decisions_own_bead_is_known_by_its_metadata():
    beads = [{"metadata": {"decide": "hq-dec-1"}}, {"metadata": "text"}, {}]

    assert list(map(work_graph.decision_of, beads)) == ["hq-dec-1", None, None]


def test_a_bead_is_read_as_both_bd_export_and_bd_show_write_it():
    exported = [{"depends_on_id": "a", "type": "blocks"}, {"depends_on_id": "c", "type": "related"}]
    shown = [{"id": "b", "dependency_type": "parent-child"}]

    bead = {"id": "w", "status": "OPEN", "priority": 0, "dependencies": exported + shown}

    node = work_graph.node(bead)

    assert node == Node(id="w", priority=0, blocked_by=("a",), parents=("b",))


def test_a_bead_that_is_replaced_or_removed_takes_its_old_edges_with_it():
    graph = Graph([Node(id="a"), Node(id="b", blocked_by=("a",)), Node(id="c", parents=("a",))])
    assert (graph.blocked([]), graph.held_up_by(["a"])) == ({"b": ["a"]}, 3)

    graph.put("b", Node(id="b"))
    graph.put("c", None)

    assert (graph.blocked([]), graph.held_up_by(["a"]), list(graph.nodes)) == ({}, 1, ["a", "b"])
