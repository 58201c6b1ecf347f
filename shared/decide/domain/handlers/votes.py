"""A question with a quorum is settled by the first answer to get that many votes.

A vote's seat is the assignee for whom it counts: the voter, or an absent person whom the voter
covers for. Votes with the same stance (option, arguments and value) are tallied together.

A question with an `input` asks for a value and has no options, so its votes have the choice 0.
"""

from collections import Counter

from decide.domain import limits
from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers import answers, permissions, policy_checks, safety, values
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import ADMINS, AGENTS_AND_PEOPLE, handles
from decide.domain.model import events, names
from decide.domain.model.bodies import Reply
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Authority
from decide.domain.model.names import AUTO
from decide.domain.model.parts import Answer, Vote

_WEAKEST_FIRST: tuple[Authority, ...] = ("agent", "link", "person")
"""How a vote can be cast. An answer has only the authority of its weakest winning vote."""


class CastVote(Change, frozen=True):
    verb = "vote"
    reply: Reply
    authority: Authority


@handles(CastVote, by=AGENTS_AND_PEOPLE, to="vote")
def vote(ledger: Ledger, command: CastVote) -> Decision:
    decision = ledger.decision(command.decision_id)
    actor = ledger.actor
    reply = command.reply
    if decision.status == "pending":
        decision = without_lapsed(ledger, decision, by=AUTO)
    permissions.must_be_entitled(actor, decision, command.authority)
    permissions.must_be_open(decision)
    if not decision.quorum:
        raise BadInput(f"{decision.id} takes no votes. Answer it: decide resolve {decision.id}")
    if decision.input is None and (len(reply.choices) != 1 or reply.answer is not None):
        raise BadInput("A vote is for one of the options. Put other thoughts in a comment.")
    proposed = answers.read_reply(ledger, decision, reply, command.authority)
    terms_as_asked = decision.policy
    decision, given = policy_checks.matched_again(ledger, decision, proposed)
    if given is None:  # A policy has sent the call on to other people, so this is no vote.
        return decision
    cast = Vote(
        by=actor.name,
        at=ledger.now,
        choice=given.chosen[0] if given.chosen else 0,
        args=given.args,
        value=given.value,
        rationale=reply.rationale,
        authority=command.authority,
        release=reply.release,
        on_behalf_of=given.on_behalf_of,
        channel=given.channel,
        generation=actor.generation,
        owner=actor.owner,
    )
    # A replaced vote with a rationale, an edit or a value is always kept, so those are limited.
    if (
        cast.says_more_than_its_option
        and len(decision.voting.earlier_votes) >= limits.CHANGED_VOTES
    ):
        raise BadInput(
            f"{decision.id} keeps the rationales of {limits.CHANGED_VOTES} changed votes, which is "
            "the limit. Vote without a rationale or an edit."
        )
    # A person's own vote takes the place of one that their cover has cast for them.
    own = {names.key(actor.name), names.key(cast.seat)}
    others = [
        other
        for other in decision.voting.votes
        if not own & {names.key(other.by), names.key(other.seat)}
    ]
    backers = [other for other in (*others, cast) if other.stance == cast.stance]
    has_quorum = len(backers) >= (decision.quorum or 1)
    decision = ledger.record(decision.with_votes((*others, cast)), events.Voted(choice=cast.choice))
    if not has_quorum:
        if cast.args is not None:  # An edit's policy becomes the call's only if that edit wins.
            decision = decision.but(policy=terms_as_asked)
        return note_any_deadlock(ledger, decision)
    answer = _joint_answer(backers)
    how = events.Resolved(authority=answer.authority, quorum=True)
    return answers.settle(
        ledger, decision.but(voting=decision.voting.but(deadlocked=False)), answer, how
    )


def without_lapsed(ledger: Ledger, decision: Decision, by: str) -> Decision:
    """Drops each vote whose voter, or whose seat's holder, has had their access revoked."""
    team = ledger.env.team
    for vote in decision.voting.votes:
        if vote.authority == "agent":
            has_lapsed = vote.owner is not None and team.has_left(vote.owner)
        else:
            has_lapsed = team.has_left(vote.seat) or not team.is_current(vote.by, vote.generation)
        if has_lapsed:
            others = tuple(other for other in decision.voting.votes if other != vote)
            decision = ledger.record(decision.with_votes(others), events.VoteLapsed(of=vote.by), by)
    return decision


def _joint_answer(backers: list[Vote]) -> Answer:
    """The answer that the winning votes add up to. It is credited to the last of them."""
    wishes = {backer.release for backer in backers}
    release = None
    if False in wishes:
        release = False  # One voter can hold the work.
    elif wishes == {True}:
        release = True  # Work that the option holds is released only if all of them say so.
    return Answer(
        chosen=(backers[-1].choice,) if backers[-1].choice else (),
        args=backers[-1].args,
        value=backers[-1].value,
        rationale="\n".join(
            f"{backer.by}: {backer.rationale}" for backer in backers if backer.rationale
        ),
        by=backers[-1].by,
        at=backers[-1].at,
        authority=min((backer.authority for backer in backers), key=_WEAKEST_FIRST.index),
        release=release,
        on_behalf_of=backers[-1].on_behalf_of,
        channel=backers[-1].channel,
    )


def note_any_deadlock(ledger: Ledger, decision: Decision) -> Decision:
    """Sets or clears `deadlocked`: no option could reach the quorum even with the missing votes."""
    tally = Counter(vote.stance for vote in decision.voting.votes)
    panel = {*decision.assignment.assignees, *decision.assignment.stand_ins}
    if not decision.assignment.assignees:  # Then anyone who sees its project may vote.
        team = ledger.env.team
        able = (person.name for person in team.people.values() if person.may_answer)
        panel = {name for name in able if team.belongs(name, decision)}
    still_to_vote = max(len(panel) - len(decision.voting.votes), 0)
    best_case = max(tally.values(), default=0) + still_to_vote
    deadlocked = len(tally) > 1 and best_case < (decision.quorum or 0)
    if deadlocked and not decision.voting.deadlocked:
        return ledger.record(
            decision.but(voting=decision.voting.but(deadlocked=True)), events.Deadlocked()
        )
    decision = decision.but(voting=decision.voting.but(deadlocked=deadlocked))
    ledger.put(decision)
    return decision


class BreakTie(Change, frozen=True):
    verb = "break-tie"
    reply: Reply


@handles(BreakTie, by=ADMINS, to="break a tie")
def break_tie(ledger: Ledger, command: BreakTie) -> Decision:
    decision = ledger.decision(command.decision_id)
    permissions.must_be_open(decision)
    if not decision.voting.deadlocked:
        raise Conflict(f"{decision.id} has no tie to break: its quorum can still be reached.")
    answer = answers.read_reply(ledger, decision, command.reply, "person")
    terms = policy_checks.demanded(ledger, decision, answer.args)
    if terms and decision.approves(answer.chosen):
        raise NotAllowed(
            f"The policy “{terms.name}” says who approves this call, so a tie is never broken into "
            "approval. Reject it, or give it more voters with `decide assign`."
        )
    decision = values.with_kind_of_edit(decision, answer.args, ledger.env.never_auto)
    if decision.kind == "destructive":
        refuses = answer.chosen and decision.meaning(answer.chosen[0]) == "refuses"
        if not refuses or safety.effect(decision, safety.ending_of(answer)).releases:
            raise NotAllowed(
                "A tie is never broken into approval of something destructive. Choose an option "
                f"that refuses it, or: decide cancel {decision.id}"
            )
    how = events.Resolved(authority="person", tie_broken=True)
    return answers.settle(ledger, decision, answer, how)
