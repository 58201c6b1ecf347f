"""A decision's timeline: its events and deliveries, each with a line that says what happened."""

from collections.abc import Iterable, Sequence
from typing import assert_never

from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.events import Event
from decide.domain.text import auto_line
from decide.domain.times import iso
from decide.domain.views import as_json, calls, notices
from decide.domain.views.schemas import EventJson

_DELIVERY_EVENTS = {
    "sent": "notified",
    "owed": "notice_owed",
    "failed": "notice_failed",
    "skipped": "notice_skipped",
}


def timeline(
    decision: Decision, happened: Iterable[Event], deliveries: Iterable[Delivery]
) -> list[EventJson]:
    rows: list[EventJson] = [
        {
            **as_json.event_json(event),
            "detail": "; ".join(filter(None, _describe_event(decision, event))),
        }
        for event in happened
    ]
    rows += map(_delivery_row, deliveries)
    return sorted(rows, key=lambda row: row["at"])


def _describe_event(decision: Decision, event: Event) -> Sequence[str | None]:
    """Phrases that describe the event. Events store no text, so that comes from the decision."""
    what = event.what
    match what:
        case events.Requested():
            return _describe_request(decision, what)
        case events.Resolved():
            return _describe_answer(decision, what)
        case events.Commented() | events.Joined():
            said = [each.text for each in decision.comments if each.event == event.number]
            if isinstance(what, events.Joined) and what.deadline_lifted:
                said.append("this request did not accept the default, so the deadline is lifted")
            return said
        case events.Assigned():
            return [
                _captioned_list("to", what.to),
                what.cover_for and f"as cover for {what.cover_for}",
                *_describe_policys_reason(decision, event, what),
            ]
        case events.Used():
            return ["the approval was used"]
        case events.Finished():
            outcome = decision.run and decision.run.outcome
            return ["ran" if what.ok else "failed", outcome.summary if outcome else None]
        case events.Reminded():
            return [f"reminder {what.reminder}"]
        case events.Voted():
            votes = (*decision.voting.votes, *decision.voting.earlier_votes)
            for vote in (each for each in votes if (each.at, each.by) == (event.at, event.actor)):
                return [
                    decision.vote_text(vote),
                    vote.on_behalf_of and f"for {vote.on_behalf_of}",
                    *notices.edits(decision, vote.args),
                    vote.rationale,
                ]
            return [decision.option_labels[what.choice - 1]]
        case events.VoteLapsed():
            return [f"the vote of {what.of} no longer counts: their access was revoked"]
        case events.Deadlocked():
            return ["the quorum can no longer be reached"]
        case events.DeadlineLapsed():
            return [f"the deadline is lifted: {decision.why_deadline_was_lifted}"]
        case events.Cancelled():
            reason = decision.cancellation.reason if decision.cancellation else None
            return [
                reason,
                _captioned_list("unblocked", what.unblocked),
                _captioned_list("held", what.held),
            ]
        case events.ReleaseAsked():
            return ["it takes a quorum to release the work"]
        case events.Released():
            return [_captioned_list("unblocked", what.unblocked)]
        case events.ReversalProposed() | events.PremiseReversed():
            return [what.reversal]
        case events.Superseded():
            return [decision.lineage.superseded_by and f"by {decision.lineage.superseded_by}"]
        case events.Mirrored() | events.Restored():
            bead = what.bead and f"as {what.bead} in bd"
            return [
                bead,
                _captioned_list("confirmed", what.confirmed),
                _captioned_list("failed", what.failed),
            ]
        case events.WorkMoved():
            return [
                _captioned_list("gone from Beads", what.gone),
                _captioned_list("now", what.renamed_to),
            ]
        case events.Tracked():
            source = decision.source
            if what.taken_back or not source:
                return ["taken back by a rewind"]
            return [f"from {source.name}, message {source.message_index}"]
        case events.Marked():
            return [what.state, "reworded" if what.reworded else ""]
        case events.Instructed():
            return [decision.answer_text]
        case events.Delivered():
            return ["the agent was given it"]
        case events.Announced():
            return [decision.question]
        case events.Opened() | events.Redacted() | events.Unlinked():
            return []
        case _:
            assert_never(what)


def _captioned_list(caption: str, names: Sequence[str]) -> str | None:
    return f"{caption}: {', '.join(names)}" if names else None


def _describe_policys_reason(decision: Decision, event: Event, what: events.Assigned) -> list[str]:
    if what.policy is None:
        return []
    reason = [f"the policy “{what.policy}” needs them" + (" for an edit" if what.edited else "")]
    edit = decision.edit
    if edit is None or edit.at != event.at:
        return reason
    return [*reason, *calls.change_lines(edit.asked_args, edit.args), edit.rationale]


def _describe_request(decision: Decision, what: events.Requested) -> list[str]:
    parts = [decision.question]
    if decision.action:
        args = decision.edit.asked_args if decision.edit else None
        parts.append(calls.of_decision(decision, args).title(300))
    if what.claimed:
        parts.append("sent on the requests stream, where the sender's name is a claim")
    if decision.never_auto:
        parts.append(f"stored as destructive: it mentions {decision.never_auto}")
    return parts


def _describe_answer(decision: Decision, what: events.Resolved) -> list[str | None]:
    text = decision.answer_text or ""
    covered = decision.answer and decision.answer.on_behalf_of
    parts = [
        auto_line(decision.question, text) if what.authority == "auto" else text,
        *notices.edits(decision, decision.answer.args if decision.answer else None),
        decision.answer.rationale if decision.answer else None,
    ]
    rules = decision.answer.rules if decision.answer else ()
    notes = {
        f"for {covered}": covered and not what.quorum,
        "not approved": decision.approved is False,
        "the agent is to stop": decision.answer and decision.answer.stop,
        "it was rejected twice just before": decision.is_a_rejected_repeat,
        f"precedent: {decision.precedent}": decision.precedent,
        _captioned_list("by rule", rules): what.authority == "rule",
        f"policy: {decision.policy and decision.policy.name}": decision.policy,
        f"made {', '.join(decision.made_rules)}": decision.made_rules,
        f"reverses {decision.lineage.supersedes}": decision.lineage.supersedes,
        "reported by the agent; nobody's sign-in vouches for it": what.authority == "reported",
        "nobody was reached, except through the built-in mailbox": what.unreached,
        "the quorum was reached": what.quorum,
        "an admin broke the tie": what.tie_broken,
    }
    parts += [note for note, applies in notes.items() if applies]
    return [
        *parts,
        _captioned_list("unblocked", what.unblocked),
        _captioned_list("held", what.held),
    ]


def _delivery_row(delivery: Delivery) -> EventJson:
    detail = f"{delivery.contact} ({delivery.event})"
    if delivery.error:
        detail += f": {delivery.error}"
    elif delivery.held and delivery.state == "owed":
        detail += ": held for quiet hours"
    return {
        "type": _DELIVERY_EVENTS[delivery.state],
        "at": iso(delivery.at),
        "actor": "notifier",
        "decision_id": delivery.decision_id,
        "format": delivery.format,
        "data": dict(as_json.delivery_json(delivery)),
        "detail": detail,
    }
