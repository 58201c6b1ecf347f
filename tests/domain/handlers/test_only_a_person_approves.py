"""Whatever an asker sends, a call is approved by a person or their rule, and for one run."""

import contextlib
import json
from collections import defaultdict

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from decide.beads import intake
from decide.domain.errors import BadInput, DecideError, NotAllowed
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.deadlines import Expire
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reports import Report
from decide.domain.handlers.requests import Ask
from decide.domain.handlers.rule_making import RevokeRule
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.model.decision import Decision
from decide.domain.model.question import Question
from decide.domain.model.team import Project
from decide.settings import template_files
from decide.store import keys
from decide.store.server.commit import Entry
from support.world import AGENT, HUMAN, World, agent, person

FIELDS = {
    "question": ["Pay?", "Which one?"],
    "context": ["Why", "rm -rf /"],
    "options": [["Yes", "No"], ["No", "Yes"], ["Pay", "Later", "Never"], ["Approve"]],
    "multiple": [False, True],
    "recommend": [1, 1, 2],
    "approve": [[1], [2], [1, 2]],
    "kind": ["informational", "configuration", "confirmation", "destructive"],
    "low_risk": [True],
    "deadline": ["1s", 0.5, "2030-01-01T00:00Z"],
    "urgency": ["high"],
    "project_inferred": [True],
    "labels": [["permission"]],
    "blockers": [["w"]],
    "assignees": [["crew/b"], ["ana", "ben"], ["crew/b", "ana"]],
    "quorum": [1, 2],
    "not_by": [["ana"]],
    "after": [None],  # It is given the latest decision.
    "topic": ["t"],
    "fresh": [True, False],
    "routine": [True],
    "while_waiting": [True],
    "input": [{"type": "boolean"}],
    "callback": ["shop"],
    "metadata": [{"run": 1}],
    "prefixes": [["pay"]],
    **{name: ["/srv/shop"] for name in ("root", "home", "repository")},
    "key": ["k1", "k2"],
    "template": ["deploy-approval"],
    "variables": [{"service": "shop", "version": "2"}],
    **{name: ["shop"] for name in ("project", "branch", "commit", "host", "folder")},
    **{name: ["one"] for name in ("session", "session_name", "task", "last_words", "diff")},
    "attachments": [[]],
}
ACTIONS = [
    {"tool": "note", "args": {"n": 1}},
    {"tool": "note", "args": {"n": 2}, "editable": False},
]
PRESSURE = [{}, {"low_risk": True}, {"low_risk": True, "deadline": "1s", "recommend": 1}]

pairs = st.sampled_from([(name, each) for name, values in FIELDS.items() for each in values])
bodies = st.builds(
    lambda action, pressure, more: {"action": action, **pressure, **dict(more)},
    st.sampled_from(ACTIONS),
    st.sampled_from(PRESSURE),
    st.lists(pairs, max_size=3),
)
picks, choices = st.integers(0, 20), st.sampled_from([1, 2])


class Asking(RuleBasedStateMachine):
    approvals = 0

    def __init__(self):
        super().__init__()
        self.world = World(people=["ana", "ben"], callbacks=frozenset(["shop"]))
        self.calls = defaultdict(list)
        """For each decision, the sender and the key of every request that it serves."""
        self.ids, self.said_yes, self.allowed, self.last = [], set(), [], {"action": ACTIONS[0]}

    def send(self, body, way):
        if "after" in body:
            body = body | {"after": self.ids[-1:]}
        with contextlib.suppress(DecideError):
            if way == "stream":
                fields = {"json": json.dumps(body | {"requested_by": AGENT.name})}
                sent = intake.read(Entry(keys.REQUESTS, "beads", "1-0", fields))
                if isinstance(sent, intake.Unusable):
                    return
                made = self.world.do(sent.command, sent.actor)
            elif way == "http":
                made = self.world.do(Ask(question=template_files.question(body)), AGENT)
            else:
                reply = Reply(choice=1) if way == "report" else None
                report = Report(question=template_files.question(body), reply=reply)
                made = self.world.do(report, AGENT)
            self.ids.append(made.id)
            self.calls[made.id].append((way == "stream", body.get("key")))

    def pick(self, number):
        return self.world.records[Decision, self.ids[number % len(self.ids)]]

    @rule(body=bodies, way=st.sampled_from(["http", "stream"] * 3 + ["report", "default"]))
    def ask(self, body, way):
        self.send(body, way)
        self.last = body

    @rule(way=st.sampled_from(["http", "stream"]))
    def ask_the_same_again(self, way):
        self.send(self.last, way)

    @rule()
    def every_deadline_passes(self):
        self.world.now += 10**9
        for name in self.ids:
            with contextlib.suppress(DecideError):
                self.world.do(Expire(decision_id=name, reached=True), SERVICE)

    @rule(number=picks, choice=choices, by=st.sampled_from([AGENT, agent("crew/b", "other")]))
    def an_agent_tries_everything(self, number, choice, by):
        if not self.ids:
            return
        one = self.pick(number)
        for authority in ("agent", "reported"):
            for attempt in (self.world.resolve, self.world.vote):
                with contextlib.suppress(DecideError):
                    attempt(one, choice, by=by, authority=authority)
        for command in (Release(decision_id=one.id), Cancel(decision_id=one.id, release=True)):
            with contextlib.suppress(DecideError):
                self.world.do(command, by)

    @rule(number=picks, choice=choices, name=st.sampled_from(["ana", "ben"]))
    def a_person_answers(self, number, choice, name):
        if not self.ids:
            return
        one = self.pick(number)
        with contextlib.suppress(DecideError):
            (self.world.vote if one.quorum else self.world.resolve)(one, choice, by=person(name))
            if choice in one.approve and one.option_labels[choice - 1] not in ("No", "Reject"):
                self.said_yes.add(one.id)

    @rule()
    def a_person_allows_one_call(self):
        self.world.rule(tool="note", args={"n": 2})
        self.allowed.append({"n": 2})

    @invariant()
    def only_a_person_or_their_rule_has_approved(self):
        for one in map(self.pick, range(len(self.ids))):
            if one.approved or one.approved_args is not None or one.work("released"):
                Asking.approvals += 1
                by_rule = one.answer.authority == "rule" and one.action.args in self.allowed
                assert by_rule or (one.answer.authority == "person" and one.id in self.said_yes)

    @invariant()
    def only_a_key_makes_two_calls_one(self):
        for calls in self.calls.values():
            assert len(calls) == 1 or (len(set(calls)) == 1 and calls[0][1])


def test_no_field_lets_an_asker_approve_a_call_or_share_an_answer():
    assert {*FIELDS, "action"} == {*Question.model_fields, "template", "variables"}

    run_state_machine_as_test(Asking, settings=settings(max_examples=200, stateful_step_count=20))

    assert Asking.approvals > 100


def passes(world, decision):
    world.now += 7200
    return world.do(Expire(decision_id=decision.id, reached=True), SERVICE)


@pytest.mark.parametrize("terms", [{}, {"recommend": 2}, {"kind": "destructive"}, {"quorum": 2}])
def test_a_deadline_rejects_a_call_with_no_mark(world, terms):
    asked = world.action({"amount": 5000}, deadline="1h", blockers=["w"], **terms)

    ended = passes(world, asked)

    assert (asked.default_label, ended.answer_text) == ("Reject", "Reject")
    assert (ended.approved, ended.approved_args, ended.blocks) == (False, None, {"w": "held"})


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"action": {"tool": "note"}, "options": ()}, "approved only by a person"),
        ({"quorum": 2}, "has a quorum"),
        ({"project": "shop"}, "its project has assignees"),
        ({"project": "Shop", "assignees": ["ben"]}, "its project has assignees"),
    ],
)
def test_no_deadline_approves_in_the_place_of_the_people_who_must(terms, cause):
    world = World(projects={"shop": Project(assignees=["ana"])})
    asked = {"options": ["Yes", "No"], "low_risk": True, "deadline": "1h", **terms}

    with pytest.raises(BadInput, match=cause):
        world.ask("Show the banner?", recommend=1, **asked)

    assert passes(world, world.ask("Show the banner?", recommend=2, **asked)).approved is False


def test_a_notice_approves_nothing_for_a_projects_assignees_but_a_plain_choice_has_its_default():
    world = World(projects={"shop": Project(assignees=["ana"])})
    choice = world.ask(project="shop", quorum=1, low_risk=True, recommend=1, deadline="1h")

    with pytest.raises(NotAllowed, match="its project has assignees"):
        world.ask("Show the banner?", ["Yes", "No"], project="shop", kind="informational")
    assert passes(world, choice).answer_text == "Red"


@pytest.mark.parametrize(
    ("question", "options", "meanings"),
    [
        ("Merge PR 12?", ["Merge", "Needs changes"], ("approves", "refuses")),
        ("Merge PR 12?", ["Merge and squash", "Revise"], ("approves", "unclear")),
        ("Deploy staging?", ["Deploy it now", "Revise"], ("approves", "unclear")),
        ("PR 12 is green, good to merge?", ["Merge", "Revise"], ("approves", "unclear")),
        ("Shall I go ahead and merge PR 12?", ["Merge", "Revise"], ("approves", "unclear")),
        ("Merge PR 12 (login or signup)?", ["Merge", "Revise"], ("approves", "unclear")),
        ("Deploy to staging?", ["LGTM", "Blocked"], ("approves", "unclear")),
        ("Install the VS Code extension?", ["Install", "Skip"], ("approves", "refuses")),
        ("Deploy now, skip tests?", ["Deploy", "Skip"], ("approves", "refuses")),
        ("Any objection to the banner?", ["No objection", "Yes"], ("unclear", "unclear")),
        ("Merge strategy?", ["Merge commit", "Squash"], ()),
        ("Python version?", ["Python 3.12", "PyPy"], ()),
        ("Build tool for the CLI?", ["Build with make", "Bazel"], ()),
        ("Store uploads where?", ["Store on disk", "S3"], ()),
        ("Language for the CLI?", ["Go", "Rust"], ()),
        ("Pick the API style", ["Continue with REST", "Switch to gRPC"], ()),
        ("Release 2.4?", ["Release", "Postpone"], ("approves", "refuses")),
        ("Should we merge PR 12?", ["Revise", "Merge it"], ("unclear", "approves")),
        ("PR 12: merge?", ["Merge, then tag", "Revise"], ("approves", "unclear")),
        ("Should PR 12 be merged?", ["Merge", "Revise"], ("approves", "unclear")),
        ("Merge PR 12?", ["Approve", "Revise"], ("approves", "unclear")),
        ("Merge PR 12?", ["Merge now", "Merge and squash"], ()),
        ("Merge or rebase?", ["Merge", "Rebase"], ()),
        ("Redis vs Memcached?", ["Redis", "The other"], ()),
        ("Redis, Memcached?", ["Redis", "Memcached"], ()),
    ],
)
def test_an_option_that_repeats_the_verb_makes_a_gate(world, question, options, meanings):
    asked = world.ask(question, options, blockers=["w"])

    answered = world.resolve(asked, 2)

    assert asked.meanings == meanings
    is_held = meanings and meanings[1] != "approves"
    assert answered.blocks == {"w": "held" if is_held else "released"}


def test_an_asker_cannot_make_reject_approve_its_call(world):
    with pytest.raises(BadInput, match="'Reject' reads as a refusal"):
        world.action({"amount": 5000}, approve=[2])


SCRIPT = person(role="admin", unattended=True)


def test_a_script_with_a_persons_credential_can_refuse_but_not_approve(world):
    def call(**terms):
        return world.action({"amount": 5}, "pay", blockers=["w"], project="shop", **terms)

    def confirmation():
        return world.ask("Go?", ["Yes", "No"], kind="confirmation", approve=[1], blockers=["w"])

    rejected = world.resolve(call(), "Reject", by=SCRIPT)
    denial = world.rule(SCRIPT, prefix="npm publish", deny=True)
    attempts = [
        lambda: world.resolve(call(), "Approve", by=SCRIPT),
        lambda: world.vote(call(quorum=2), 1, SCRIPT),
        lambda: world.reverse(rejected, "Approve", by=SCRIPT),
        lambda: world.do(Release(decision_id=rejected.id), SCRIPT),
        lambda: world.resolve(confirmation(), "Yes", by=SCRIPT),
        lambda: world.resolve(confirmation(), answer="Fine", release=True, by=SCRIPT),
        lambda: world.do(Cancel(decision_id=confirmation().id, release=True), SCRIPT),
        lambda: world.rule(SCRIPT, prefix="npm"),
        lambda: world.rule(SCRIPT, prefix="npm publish", deny=True, duration="1s"),
        lambda: world.do(RevokeRule(rule_id=denial.id), SCRIPT),
    ]

    for attempt in attempts:
        with pytest.raises(NotAllowed, match="only at a terminal"):
            attempt()
    assert world.resolve(world.ask(), 1, by=SCRIPT).answer.by == HUMAN.name


def test_an_agents_last_words_make_no_prompt_for_the_next_instruction_destructive():
    world = World(never_auto=("payroll",))
    prompt = {"options": ["Let it stop", "Carry on"], "routine": True, "while_waiting": True}

    plain = world.ask("What next?", context="I ran rm -rf build.", **prompt)
    marked = world.ask("What next?", context="I ran rm -rf build.", low_risk=True, **prompt)
    the_operators = world.ask("What next?", context="I changed payroll.", **prompt)

    assert world.resolve(plain, answer="Add a test").approved is None
    blocking = world.ask("What next?", context="I ran rm -rf build.", blockers=["w"], **prompt)
    assert {marked.kind, blocking.kind, the_operators.kind} == {"destructive"}
    assert world.resolve(the_operators, "Carry on").approved is True
