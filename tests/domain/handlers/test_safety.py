"""Random histories, checked against the two safety promises by a model that shares no code."""

import contextlib
from dataclasses import dataclass

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from decide.domain.errors import DecideError
from decide.domain.handlers import safety
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.deadlines import Expire
from decide.domain.handlers.releases import Release
from decide.domain.handlers.votes import BreakTie
from decide.domain.model import previews
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.model.decision import Decision
from support.world import World, agent, person

APPROVING = {"Yes", "Ship", "Red"}
OPTIONS = [("Yes", "No"), ("No", "Yes"), ("Ship", "Hold off"), ("Red", "Blue"), ("Blue", "Red")]
ANA, BEN, ADMIN = person("ana"), person("ben"), person("root", "admin")

picks, choices = st.integers(0, 30), st.sampled_from([1, 2])
people, wishes = st.sampled_from([ANA, BEN]), st.sampled_from([None, None, True, False])
requests = {
    "wording": st.sampled_from(["Ship it?", "Ship it?", "Ship the other?", "Delete all users?"]),
    "options": st.sampled_from(OPTIONS),
    "kind": st.sampled_from([None, None, "configuration", "confirmation", "destructive"]),
    "low_risk": st.booleans(),
    "declare": st.booleans(),
    "topic": st.sampled_from([None, "t", "t"]),
    "deadline": st.booleans(),
    "quorum": st.sampled_from([None, None, None, 2]),
    "after": st.sampled_from([None, None, None, 0, 1, 2]),
}


@dataclass
class Request:
    decision_id: str
    asker: str
    wording: str
    work: str
    marked: bool
    gate: bool
    declared: bool


class Safety(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world, self.requests = World(people=frozenset(("ana", "ben"))), []
        self.said_go = {}
        """For each decision, the people who said that its work goes ahead."""
        self.said_hold, self.commented = set(), set()

    def decisions(self):
        return [
            each for (table, _), each in self.world.records.items() if table is Decision and each
        ]

    def pick(self, number):
        found = self.decisions()
        return found[number % len(found)]

    def note(self, decision, by, wish):
        if wish and by.is_person:
            self.said_go.setdefault(decision.id, set()).add(by.name)
        if wish is False:
            self.said_hold.add(decision.id)

    @initialize(options=requests["options"], low_risk=st.booleans())
    def first(self, options, low_risk):
        self.ask("Ship it?", options, None, low_risk, False, "t", low_risk, None, None)

    @rule(**requests)
    def ask(self, wording, options, kind, low_risk, declare, topic, deadline, quorum, after):
        number = len(self.requests)
        declare = declare or kind in ("confirmation", "destructive")
        dangerous = kind == "destructive" or wording.startswith("Delete")
        with contextlib.suppress(DecideError):
            made = self.world.ask(
                wording,
                options,
                by=agent(f"crew/{number}"),
                blockers=[f"w{number}"],
                kind=kind,
                low_risk=low_risk,
                approve=[each for each in options if each in APPROVING] if declare else [],
                topic=topic,
                recommend=1,
                deadline="1s" if deadline else None,
                quorum=quorum,
                after=[] if after is None else [self.pick(after).id],
            )
            marked = (low_risk or kind == "configuration") and not dangerous
            gate = declare or dangerous or "Red" not in options
            request = Request(
                made.id, f"crew/{number}", wording, f"w{number}", marked, gate, declare
            )
            self.requests.append(request)

    @rule(number=picks, choice=st.none() | choices, by=people, wish=wishes, link=st.booleans())
    def answer(self, number, choice, by, wish, link):
        one = self.pick(number)
        reply = {"answer": "My own words"} if choice is None else {}
        authority = "link" if link else "person"
        with contextlib.suppress(DecideError):
            self.world.resolve(one, choice, by, release=wish, authority=authority, **reply)
            self.note(one, by, wish)

    @rule(number=picks, choice=choices, wish=wishes, both=st.booleans())
    def vote(self, number, choice, wish, both):
        one = self.pick(number)
        with contextlib.suppress(DecideError):
            for by in (ANA, BEN) if both else (ANA,):
                self.world.vote(one, choice, by, release=wish)
                self.note(one, by, wish)

    @rule(number=picks, choice=choices)
    def break_tie(self, number, choice):
        one = self.pick(number)
        with contextlib.suppress(DecideError):
            self.world.vote(one, 1, ANA)
            self.world.vote(one, 2, BEN)
            self.world.do(BreakTie(decision_id=one.id, reply=Reply(choice=choice)), ADMIN)

    @rule(number=picks, by=st.none() | people, wish=wishes)
    def cancel(self, number, by, wish):
        one = self.pick(number)
        by = by or agent(one.requestors[0].name)
        with contextlib.suppress(DecideError):
            self.world.do(Cancel(decision_id=one.id, release=wish), by)
            self.note(one, by, wish)

    @rule(number=picks, by=st.none() | people)
    def release(self, number, by):
        one = self.pick(number)
        by = by or agent(one.requestors[0].name)
        with contextlib.suppress(DecideError):
            self.world.do(Release(decision_id=one.id), by)
            self.note(one, by, True)

    @rule(number=picks, choice=st.none() | choices, by=people, wish=wishes)
    def reverse(self, number, choice, by, wish):
        reply = {"answer": "Neither"} if choice is None else {}
        with contextlib.suppress(DecideError):
            new = self.world.reverse(self.pick(number), choice, by, release=wish, **reply)
            self.note(new, by, wish)

    @rule(number=picks)
    def comment(self, number):
        one = self.pick(number)
        self.world.do(AddComment(decision_id=one.id, text="Wait, don't"), ANA)
        if one.status == "pending":
            self.commented.add(one.id)

    @rule()
    def let_deadlines_pass(self):
        for one in self.decisions():
            with contextlib.suppress(DecideError):
                self.world.do(Expire(decision_id=one.id, reached=True), SERVICE)

    @invariant()
    def nothing_unmarked_answers_itself(self):
        for request in self.requests:
            one = self.world.records[Decision, request.decision_id]
            if one.answer and one.answer.authority not in ("person", "link"):
                assert request.marked, "an unmarked question was answered without a person"
                assert one.id not in self.commented, "a default overrode a person's comment"
            if one.precedent and request.gate:
                source = self.world.records[Decision, one.precedent]
                assert source.question == request.wording, "a gate took another question's answer"
            shown = {one.question, *(each.question for each in one.wordings)}
            assert request.wording in shown, "a wording is shown nowhere"

    @invariant()
    def a_gates_work_waits_for_an_approval_or_a_persons_release(self):
        for request in self.requests:
            one = self.world.records[Decision, request.decision_id]
            while one.lineage.superseded_by:
                one = self.world.records[Decision, one.lineage.superseded_by]
            if not request.gate or self.world.blockers(request.work):
                continue
            if one.precedent and one.lineage.supersedes:  # It repeats a reversal in its own order.
                one = self.world.records[Decision, one.precedent]
            approved = bool(one.answer) and one.answer_text in APPROVING
            let_through = len(self.said_go.get(one.id, ())) >= (one.quorum or 1)
            assert approved or let_through, "a gate's work was released without an approval"

    @invariant()
    def the_work_did_what_the_person_was_shown(self):
        for one in self.decisions():
            overruled = one.id in self.said_go or one.id in self.said_hold or one.precedent
            if one.status == "resolved" and one.answer.chosen and one.blocks and not overruled:
                shown = previews.of_option(one, one.chosen_index).in_words
                assert bool(one.work("held")) == (shown == "keeps the work held")
                assert (one.approved is False) == bool(one.work("held"))


def run(examples, **options):
    limits = settings(max_examples=examples, stateful_step_count=30, **options)
    run_state_machine_as_test(Safety, settings=limits)


def test_no_history_breaks_a_safety_promise():
    run(400)


def unmarked_counts_as_safe(decision, authority, real=safety.why_a_person):
    return real(decision.but(low_risk=True), authority)


def any_option_releases(decision, ending, real=safety.effect):
    return real(decision.but(meanings=("approves", "approves")), ending)


@pytest.mark.parametrize(
    ("function", "weakened", "complaint"),
    [
        ("why_a_person", unmarked_counts_as_safe, "unmarked question was answered"),
        ("effect", any_option_releases, "released without an approval"),
    ],
)
def test_the_machine_notices_a_weakened_rule(monkeypatch, function, weakened, complaint):
    monkeypatch.setattr(safety, function, weakened)
    with pytest.raises(AssertionError, match=complaint):
        run(400, phases=[Phase.generate], report_multiple_bugs=False)
