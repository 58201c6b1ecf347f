"""The one edit after the fact: an admin erases text from a decision and from its copies."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from decide.domain.errors import NotFound
from decide.domain.masking import masked
from decide.domain.model.commands import Redact
from decide.domain.model.decision import Decision
from decide.domain.rules import predecessors
from decide.domain.rules.ledger import Ledger

MARK = "[redacted]"
_PROSE = ("question", "context", "label", "description", "text", "rationale", "reason", "quote")
_SUMMARIES = ("answer", "reversed_to")
_NAMES = ("labels", "topic", "branch", "key")


def _rewritten(
    value: Any, fields: tuple[str, ...], edit: Callable[[str], str], name: str = ""
) -> Any:
    match value:
        case BaseModel():
            return value.model_copy(update={k: _rewritten(v, fields, edit, k) for k, v in value})
        case tuple():
            return tuple(_rewritten(each, fields, edit, name) for each in value)
        case str() if value and name in fields:
            return edit(value)
    return value


def with_credentials_masked(decision: Decision) -> Decision:
    """A copy that may leave the service."""
    copy: Decision = _rewritten(decision, _PROSE + _SUMMARIES + _NAMES, masked)
    return copy


def passages(decision: Decision) -> set[str]:
    """All that people and agents wrote in it."""
    found: set[str] = set()

    def note(text: str) -> str:
        found.add(text)
        return text

    _rewritten(decision.but(after=()), _PROSE + _NAMES, note)
    return found


def _family(ledger: Ledger, decision: Decision) -> Iterator[Decision]:
    """It, and all that copied from it or that it copied from."""
    seen, queue = {decision.id}, [decision]
    while queue:
        yield (each := queue.pop())
        links = {each.supersedes, each.superseded_by, each.reverses, each.precedent}
        names = {name for name in (*links, *each.reversals, *each.dependents) if name} - seen
        ledger.need((Decision, name) for name in names)
        found = [ledger.decision(name) for name in sorted(names)]
        # A follower holds only a summary, which is made again afterwards.
        queue += [e for e in found if e.precedent or e.id not in each.dependents]
        seen |= names


def redact(ledger: Ledger, action: Redact) -> Decision:
    ledger.actor.must_be_admin("redact")
    target = ledger.decision(action.decision_id)
    secret, whole = action.text, passages(target)

    def edit(text: str) -> str:
        return text.replace(secret, MARK) if secret else MARK if text in whole else text

    family = list(_family(ledger, target))
    for each in family:
        cleaned = _rewritten(each, _PROSE + _NAMES + ("project",) * bool(secret), edit)
        if cleaned != each:
            ledger.record(cleaned, "redacted")
    # Marks may be from an earlier try, which was cut short before it reached the mail.
    if (
        secret
        and not ledger.events
        and not any(MARK in e for each in family for e in passages(each))
    ):
        raise NotFound(f"That text is not in {target.id}. Without --text, all its text is erased.")
    followers = {name for each in family for name in each.dependents}
    ledger.related += sorted(followers | {each.id for each in family})
    for follower in map(ledger.decision, sorted(followers)):
        if (refreshed := predecessors.with_fresh_premises(ledger, follower)) != follower:
            ledger.record(refreshed, "redacted")
    return ledger.decision(target.id)
