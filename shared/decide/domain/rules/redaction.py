"""The one edit after the fact: an admin erases text from a decision and from its copies."""

from collections.abc import Iterator

from decide.domain.errors import NotFound
from decide.domain.model import events, fields
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Premise
from decide.domain.rules import predecessors
from decide.domain.rules.ledger import Ledger
from decide.domain.rules.permissions import ADMINS, handles

MARK = "[redacted]"


class Redact(Change, frozen=True):
    verb = "redact"
    text: str | None
    """None erases all of its text."""


@handles(Redact, by=ADMINS, to="redact")
def redact(ledger: Ledger, command: Redact) -> Decision:
    target = ledger.decision(command.decision_id)
    secret, everything = command.text, passages(target)

    def erased(text: str) -> str:
        if secret:
            return text.replace(secret, MARK)
        return MARK if text in everything else text

    family = list(_family(ledger, target, secret))
    for each in family:
        cleaned = fields.with_text_edited(each, erased, locations=bool(secret))
        if cleaned != each:
            ledger.record(cleaned, events.Redacted())
    if secret and not ledger.events:
        # An earlier try may have been cut short after the records, and before the mail.
        tried_before = any(MARK in text for each in family for text in passages(each))
        if not tried_before:
            raise NotFound(
                f"That text is not in {target.id}. Without --text, all its text is erased."
            )
    followers = {name for each in family for name in each.dependents}
    ledger.related += sorted(followers | {each.id for each in family})
    for follower in ledger.decisions(sorted(followers)):
        refreshed = predecessors.with_fresh_premises(ledger, follower)
        if refreshed != follower:
            ledger.record(refreshed, events.Redacted())
    return ledger.decision(target.id)


def passages(decision: Decision) -> set[str]:
    """All that people and agents wrote in a decision, without its summaries of others."""
    found: set[str] = set()

    def note(text: str) -> str:
        found.add(text)
        return text

    fields.with_text_edited(decision.but(after=()), note, locations=False)
    return found


def _family(ledger: Ledger, decision: Decision, secret: str | None) -> Iterator[Decision]:
    """The decision, and all that copied its text or whose text it copied."""
    seen, queue = {decision.id}, [decision]
    while queue:
        each = queue.pop()
        yield each
        links = {each.supersedes, each.superseded_by, each.reverses, each.precedent}
        if secret:
            links |= {premise.id for premise in each.after if secret in _words_of(premise)}
        names = {name for name in (*links, *each.reversals, *each.dependents) if name} - seen
        for other in ledger.decisions(sorted(names)):
            # A follower holds only a summary, which is made again afterwards.
            is_follower = other.id in each.dependents and not other.precedent
            if not is_follower:
                queue.append(other)
        seen |= names


def _words_of(premise: Premise) -> str:
    return "\n".join(filter(None, (premise.question, premise.answer, premise.reversed_to)))
