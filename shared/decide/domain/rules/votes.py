"""Who answers: assignees, and a quorum of them."""

from collections import Counter
from collections.abc import Iterable

from decide.domain import limits
from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.model import names
from decide.domain.model.commands import Assign, BreakTie, Cast
from decide.domain.model.decision import Answer, Decision, Vote
from decide.domain.model.kinds import Authority
from decide.domain.rules import answers, deadlines, safety
from decide.domain.rules.ledger import Ledger, Policy

_WEAKEST_FIRST: tuple[Authority, ...] = ("agent", "link", "person")


def people(policy: Policy, named: Iterable[str]) -> tuple[str, ...]:
    """With each group replaced by its members."""
    found = tuple(dict.fromkeys(e for name in named for e in policy.groups.get(name, (name,))))
    limits.at_most(limits.ASSIGNEES, len(found), "The list of assignees", "entries")
    return found


def assigned(policy: Policy, decision: Decision, named: tuple[str, ...]) -> Decision:
    known = policy.people | policy.contacts
    strangers = tuple(each for each in named if names.key(each) not in known)
    decision = decision.but(assignees=named, strangers=strangers) if named else decision
    if decision.assignees and (decision.quorum or 0) > len(decision.assignees):
        raise BadInput(
            f"A quorum of {decision.quorum} needs at least that many assignees; "
            f"this has {len(decision.assignees)}."
        )
    return decision


def assign(ledger: Ledger, action: Assign) -> Decision:
    decision, actor = ledger.decision(action.decision_id), ledger.actor
    actor.must_be_person("assign a question")
    answers.must_be_pending(decision)
    if not decision.is_for(actor.name):
        actor.must_be_admin("hand over someone else's question")
    named = people(ledger.policy, action.assignees)
    if (decision.quorum or 1) > 1:
        # Whoever could choose the panel could drop those who disagree.
        if len(named) == 1 and actor.name in decision.assignees:
            others = (each for each in decision.assignees if each != actor.name)
            named = tuple(dict.fromkeys([*others, *named]))
        else:
            actor.must_be_admin("change a panel, other than by handing over their own seat")
    if any(each.by not in named for each in decision.votes):
        decision = deadlines.lift_if_unsafe(ledger, decision)  # While their vote still counts.
    votes = tuple(each for each in decision.votes if each.by in named)
    decision = assigned(ledger.policy, decision.with_votes(votes).but(stand_ins=()), named)
    return _counted(ledger, ledger.record(decision, "assigned", to=list(named)))


def vote(ledger: Ledger, action: Cast) -> Decision:
    decision, actor, ballot = ledger.decision(action.decision_id), ledger.actor, action.reply
    answers.must_be_entitled(actor, decision, action.authority)
    answers.must_be_open(decision)
    if not decision.quorum:
        raise BadInput(f"{decision.id} takes no votes. Answer it: decide resolve {decision.id}")
    if len(ballot.choices) != 1 or ballot.answer is not None:
        raise BadInput("A vote is for one of the options. Put other thoughts in a comment.")
    cast = Vote(
        by=actor.name,
        at=ledger.now,
        choice=answers.read_reply(ledger, decision, ballot, action.authority).chosen[0],
        rationale=ballot.rationale,
        authority=action.authority,
        release=ballot.release,
    )
    others = [each for each in decision.votes if names.key(each.by) != names.key(actor.name)]
    if cast.rationale and len(decision.earlier_votes) >= limits.CHANGED_VOTES:
        raise BadInput(
            f"{decision.id} keeps the rationales of {limits.CHANGED_VOTES} changed votes, which is "
            "the limit. Vote without a rationale."
        )
    decision = ledger.record(decision.with_votes((*others, cast)), "voted", choice=cast.choice)
    backers = [each for each in decision.votes if each.choice == cast.choice]
    if len(backers) < (decision.quorum or 0):
        return _counted(ledger, decision)
    answer = Answer(
        chosen=(cast.choice,),
        rationale="\n".join(f"{each.by}: {each.rationale}" for each in backers if each.rationale),
        by=actor.name,
        at=ledger.now,
        authority=min((each.authority for each in backers), key=_WEAKEST_FIRST.index),
        release=_joint_wish({each.release for each in backers}),
    )
    return answers.settle(ledger, decision.but(deadlocked=False), answer, quorum=True)


def _joint_wish(wishes: set[bool | None]) -> bool | None:
    """One voter can hold the work. Releasing it against the option takes all of them."""
    if False in wishes:
        return False
    return True if wishes == {True} else None


def _counted(ledger: Ledger, decision: Decision) -> Decision:
    tally = Counter(each.choice for each in decision.votes)
    voters = len(
        {*decision.assignees, *decision.stand_ins} if decision.assignees else ledger.policy.people
    )
    best_case = max(tally.values(), default=0) + max(voters - len(decision.votes), 0)
    deadlocked = len(tally) > 1 and best_case < (decision.quorum or 0)
    if deadlocked and not decision.deadlocked:
        return ledger.record(decision.but(deadlocked=True), "deadlocked")
    ledger.put(decision := decision.but(deadlocked=deadlocked))
    return decision


def break_tie(ledger: Ledger, action: BreakTie) -> Decision:
    decision = ledger.decision(action.decision_id)
    ledger.actor.must_be_admin("break a tie")
    answers.must_be_open(decision)
    if not decision.deadlocked:
        raise Conflict(f"{decision.id} has no tie to break: its quorum can still be reached.")
    answer = answers.read_reply(ledger, decision, action.reply, "person")
    if decision.kind == "destructive":
        refuses = answer.chosen and decision.meanings[answer.chosen[0] - 1] == "refuses"
        if not refuses or safety.effect(decision, safety.ending_of(answer)).releases:
            raise NotAllowed(
                "A tie is never broken into approval of something destructive. Choose an option "
                f"that refuses it, or: decide cancel {decision.id}"
            )
    return answers.settle(ledger, decision, answer, tie_broken=True)
