"""What each ending does to the work, and to `approved`."""

import pytest

from decide.domain.errors import BadInput, NotAllowed
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.model import gates
from support.world import AGENT, HUMAN, agent, person

ANA, BEN, CAI = person("ana"), person("ben"), person("cai")
PLAIN = {"question": "Which colour?", "options": ["Red", "Blue"]}
GATE = {"question": "Refund all customers?", "options": ["Yes", "No"]}
MILD_GATE = {"question": "Use a dark theme?", "options": ["Yes", "No"]}
DECLARED = PLAIN | {"approve": [1]}
UNCLEAR = PLAIN | {"question": "Which backup should I delete?"}
WORDS = {"answer": "No! Do not do this."}


def outcome(world, decision):
    return "held" if world.blockers("w") else "released", world.fresh(decision).approved


@pytest.mark.parametrize(
    ("asked", "reply", "expected"),
    [
        (PLAIN, {"choice": 2}, ("released", None)),
        (PLAIN, {"choice": 2, "release": False}, ("held", False)),
        (PLAIN, WORDS, ("held", False)),
        (PLAIN, WORDS | {"release": True}, ("released", None)),
        *(
            (gate, *each)
            for gate in (GATE, MILD_GATE, DECLARED)
            for each in [
                ({"choice": 1}, ("released", True)),
                ({"choice": 1, "release": False}, ("held", False)),
                ({"choice": 2}, ("held", False)),
                (WORDS, ("held", False)),
                (WORDS | {"release": True}, ("released", True)),
            ]
        ),
        (GATE, {"choice": 2, "release": True}, ("released", True)),
        (GATE | {"multiple": True}, {"choice": [1, 2]}, ("held", False)),
        (UNCLEAR, {"choice": 1}, ("held", False)),
        (UNCLEAR, {"choice": 1, "release": True}, ("released", True)),
    ],
)
def test_an_answer_releases_or_holds_the_work(world, asked, reply, expected):
    assert outcome(world, world.resolve(world.ask(**asked, blockers=["w"]), **reply)) == expected


def test_nobody_turns_round_a_declared_refusal(world):
    with pytest.raises(BadInput, match="does not approve"):
        world.resolve(world.ask(**DECLARED, blockers=["w"]), 2, release=True)


@pytest.mark.parametrize(("asked", "approved"), [(PLAIN, None), (GATE, False)])
def test_own_words_with_no_work_refuse_only_a_gate(world, asked, approved):
    assert world.resolve(world.ask(**asked), **WORDS).approved is approved


@pytest.mark.parametrize(
    ("asked", "by", "release", "expected"),
    [
        (PLAIN, HUMAN, None, ("held", False)),
        (PLAIN, HUMAN, True, ("released", None)),
        (GATE, HUMAN, None, ("held", False)),
        (GATE, HUMAN, True, ("released", True)),
        (PLAIN, AGENT, None, ("released", None)),
        (PLAIN, AGENT, False, ("held", False)),
        (MILD_GATE, AGENT, None, ("held", False)),
        (PLAIN | {"assignees": ["ana"]}, AGENT, None, ("held", False)),
        (PLAIN | {"quorum": 2}, AGENT, None, ("held", False)),
        (PLAIN | {"assignees": ["ana", "ben"], "quorum": 2}, AGENT, None, ("held", False)),
    ],
)
def test_a_cancellation_releases_or_holds_the_work(world, asked, by, release, expected):
    decision = world.ask(**asked, blockers=["w"])
    world.do(Cancel(decision_id=decision.id, release=release), by)
    assert outcome(world, decision) == expected


def test_an_agent_cannot_cancel_its_way_past_a_persons_comment(world):
    decision = world.ask(**PLAIN, blockers=["w"])
    world.do(AddComment(decision_id=decision.id, text="Wait"))

    with pytest.raises(NotAllowed):
        world.do(Cancel(decision_id=decision.id, release=True), AGENT)
    world.do(Cancel(decision_id=decision.id), AGENT)

    assert outcome(world, decision) == ("held", False)


def test_an_agent_that_answers_cannot_release_what_its_answer_refuses(world):
    decision = world.ask(**MILD_GATE, blockers=["w"], assignees=["mayor"])
    with pytest.raises(NotAllowed, match="Only a person"):
        world.resolve(decision, 2, agent("mayor", "own"), release=True)


def test_only_an_assignee_or_an_admin_cancels_and_neither_releases_for_a_quorum(world):
    decision = world.ask(**GATE, blockers=["w"], assignees=["ana", "ben"], quorum=2)
    world.vote(decision, 2, ANA)
    admin = person("root", "admin")

    for by, release in ((CAI, None), (admin, True), (BEN, True)):
        with pytest.raises(NotAllowed):
            world.do(Cancel(decision_id=decision.id, release=release), by)
    world.do(Cancel(decision_id=decision.id), admin)

    assert outcome(world, decision) == ("held", False)


@pytest.mark.parametrize("asked", [GATE, MILD_GATE])
def test_a_reversal_to_no_holds_the_work_again(world, asked):
    yes = world.resolve(world.ask(**asked, blockers=["w"]), "Yes")
    assert outcome(world, world.reverse(yes, "No")) == ("held", False)


@pytest.mark.parametrize(
    ("question", "options", "kind", "expected"),
    [
        *(
            ("Which way?", ["Left", no], "configuration", "+-")
            for no in ("No", "Don’t", "Abort", "reject", "Wait a day", "Hold off", "❌ No, thanks")
        ),
        ("Cancel all subscriptions?", ["Yes", "Cancel"], "destructive", "+-"),
        ("Delete the bucket?", ["Delete everything", "Delete nothing"], "destructive", "+?"),
        ("Drop it?", ["Yes", "No", "Continue without dropping"], "destructive", "+-?"),
        ("Wipe it?", ["No", "Ask me tomorrow"], "destructive", "-?"),
        ("Tests failed or hung. Merge?", ["Merge", "Skip it"], "configuration", "+-"),
        ("Ship 42, which failed?", ["Ship", "No ship"], "configuration", "+-"),
        ("Ship 42 or later?", ["Yes", "No", "Later"], "configuration", "+--"),
        ("How do I go on?", ["Run it", "Cancel the migration"], "configuration", "+-"),
        ("Deploy now?", ["Deploy now", "Deploy tomorrow", "No"], "configuration", "+?-"),
        ("Cancel the plan?", ["OK", "Cancel"], "configuration", "+-"),
        ("Ship it?", ["Yes", "Yes, but not yet", "Go back"], "configuration", "+??"),
        ("Ship it?", ["Ship", "I'd rather not", "B) No", "👎"], "configuration", "+---"),
        ("Merge?", ["Y", "N"], "configuration", "+-"),
        ("Ship it?", ["No", "Yes"], "configuration", "-+"),
        ("Ship it?", ["Ship", "Ask me tomorrow", "No"], "configuration", "+?-"),
        ("Which colour?", ["Red", "Blue", "Wait"], "configuration", "++-"),
        ("Cancel the job?", ["Cancel", "Keep"], "configuration", "+-"),
        ("Should I skip bad rows?", ["Skip", "Stop"], "configuration", "+-"),
        ("Drop the table?", ["Drop", "Keep"], "destructive", "+-"),
        ("Удалить?", ["Да", "Нет"], "destructive", "+-"),
        ("Go?", ["Kyllä", "Ei"], "destructive", "??"),
        ("Go?", ["Kyllä", "Ei"], "confirmation", "??"),
        ("Where?", ["Worktree", "Main tree"], "confirmation", "++"),
        ("Which store?", ["NoSQL", "No-op", "Node", "None", "No cache"], "configuration", ""),
        ("Which logger?", ["Keep winston", "Waitress"], "configuration", ""),
    ],
)
def test_options_are_read_as_approving_refusing_or_unclear(question, options, kind, expected):
    signs = {"approves": "+", "refuses": "-", "unclear": "?"}
    assert "".join(map(signs.get, gates.meanings(question, options, kind, ()))) == expected
