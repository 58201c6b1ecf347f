"""The audit of a decision: who did what to it, and when.

The History page, the CSV and the Markdown records all show these entries.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from decide.domain import json_values
from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.parts import Answer, Vote
from decide.domain.times import iso
from decide.domain.views.schemas import AuditEntryJson, AuditType

_MARKS = {"current": "it holds", "superseded": "it no longer holds", "not-a-decision": "dismissed"}


def entries(decision: Decision, happened: Sequence[Event]) -> list[AuditEntryJson]:
    """At least one entry for every decision, oldest first."""
    found = [*_before_the_ending(decision), *_ending(decision, happened)]
    found += [entry for event in happened for entry in _of_event(decision, event)]
    return sorted(found, key=lambda entry: entry["at"])


def _entry(kind: AuditType, by: str, at: float, **more: Any) -> AuditEntryJson:
    entry: AuditEntryJson = {"type": kind, "by": by, "at": iso(at)}
    entry.update({name: value for name, value in more.items() if value not in (None, "")})  # type: ignore[typeddict-item]
    return entry


def _before_the_ending(decision: Decision) -> Iterator[AuditEntryJson]:
    if decision.status == "pending":
        yield _entry("pending", decision.requestors[0].name, decision.created_at)
    counting = [vote.but(at=0) for vote in decision.voting.votes]
    for vote in decision.voting.earlier_votes:
        if vote.but(at=0) not in counting:  # Casting the same vote again withdraws nothing.
            yield _vote("withdrawn vote", decision, vote)
    for vote in decision.voting.votes:
        yield _vote("vote", decision, vote)
    if edit := decision.edit:
        yield _entry("edit", edit.by, edit.at, args_approved=edit.args, rationale=edit.rationale)


def _how(given: Answer | Vote) -> dict[str, Any]:
    names = ("on_behalf_of", "authority", "channel", "rationale")
    return {name: getattr(given, name) for name in names}


def _vote(kind: AuditType, decision: Decision, vote: Vote) -> AuditEntryJson:
    args = None
    if decision.approves([vote.choice]):
        args = args_at(decision, vote.at) if vote.args is None else vote.args
    label = decision.option_labels[vote.choice - 1] if vote.choice else None
    answer = label or json_values.as_text(vote.value)
    return _entry(kind, vote.by, vote.at, answer=answer, args_approved=args, **_how(vote))


def args_at(decision: Decision, moment: float) -> dict[str, Any] | None:
    """What a plain approval at that moment was for. A pending call may have been edited since."""
    if decision.edit and moment <= decision.edit.at:
        return decision.edit.asked_args
    return decision.action.args if decision.action else None


def _ending(decision: Decision, happened: Sequence[Event]) -> Iterator[AuditEntryJson]:
    if ending := decision.cancellation:
        yield _entry("cancellation", ending.by, ending.at, rationale=ending.reason)
    elif answer := decision.answer:
        how = _how(answer)
        moment = answer.at
        marks = [event for event in happened if isinstance(event.what, events.Marked)]
        if marks:  # Whoever last corrected a tracked decision vouches for it.
            moment = marks[-1].at
            how["authority"] = "person"
        yield _entry(
            "answer",
            ", ".join(decision.decided_by),
            moment,
            answer=decision.answer_text,
            args_approved=decision.approved_args,
            rule=", ".join(answer.rules),
            detail=f"made {', '.join(decision.made_rules)}" if decision.made_rules else None,
            **how,
        )


def _of_event(decision: Decision, event: Event) -> Iterator[AuditEntryJson]:
    def entry(kind: AuditType, **more: Any) -> AuditEntryJson:
        return _entry(kind, event.actor, event.at, **more)

    what = event.what
    work = ", ".join(decision.blocks)
    match what:
        case events.Assigned():
            detail = f"to {', '.join(what.to)}" + (", as cover" if what.cover_for else "")
            yield entry("hand-over", detail=detail, on_behalf_of=what.cover_for)
        case events.Resolved():
            if what.tie_broken:
                yield entry("tie-break", answer=decision.answer_text)
            if decision.answer and decision.answer.release and work:
                yield entry("release", detail=work)
        case events.Cancelled() if work and not what.held:
            yield entry("release", detail=work)
        case events.ReleaseAsked():
            yield entry("release request", detail=work)
        case events.Released():
            yield entry("release", detail=work)
        case events.Used():
            yield entry("use", args_approved=decision.approved_args)
        case events.Finished():
            outcome = decision.run and decision.run.outcome
            summary = outcome.summary if outcome else None
            state = "ran" if what.ok else "failed"
            args = decision.approved_args
            yield entry("outcome", detail=state, rationale=summary, args_approved=args)
        case events.Marked():
            detail = _MARKS[what.state] + (", reworded" if what.reworded else "")
            yield entry("correction", detail=detail)
        case events.Redacted():
            yield entry("redaction")
