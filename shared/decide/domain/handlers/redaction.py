"""Redaction: an admin erases a secret, or all text, from a decision and from its copies.

Text is copied into reversals, into decisions that reused an answer (their precedent), and into
standing rules. A follower, asked with `--after`, keeps a summary of the decision called a premise.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from decide.domain import fields, json_values, limits
from decide.domain.errors import NotFound
from decide.domain.handlers import predecessors, rule_making
from decide.domain.handlers.ledger import Ledger, R
from decide.domain.handlers.permissions import ADMINS, handles
from decide.domain.handlers.repeats import Rejections
from decide.domain.handlers.session_activity import session_of
from decide.domain.model import events
from decide.domain.model.actions import question_for
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Premise
from decide.domain.stored import Record
from decide.domain.text import REDACTED, one_line
from decide.domain.tool_calls.judgements import judgement_of
from decide.domain.tool_calls.rules import Rule


class Redact(Change, frozen=True):
    verb = "redact"
    text: str | None
    """The secret to erase. None erases all of the decision's text."""
    attachments: tuple[str, ...] = ()
    """The IDs of the attachments whose content has been deleted."""


@handles(Redact, by=ADMINS, to="redact")
def redact(ledger: Ledger, command: Redact) -> Decision:
    target = ledger.decision(command.decision_id)
    secret = command.text
    target_texts = passages(target)
    for rule_id in target.made_rules:  # Their words were taken from its call.
        if made := ledger.get(Rule, rule_id):
            target_texts |= {*made.scope.prefix, made.scope.path or "", made.scope.domain or ""}

    def erased(text: str) -> str:
        if secret:
            # Text may quote JSON, in which the secret is escaped.
            escaped = json_values.written(secret)[1:-1]
            return _erase_truncated_secret(
                text.replace(secret, REDACTED).replace(escaped, REDACTED), secret
            )
        return REDACTED if text in target_texts else text

    def clean(record: R) -> R:
        in_json = partial(_erased_from_json, secret=secret)
        return fields.with_text_edited(record, erased, in_json, locations=bool(secret))

    affected = list(_find_copies(ledger, target, secret))
    for decision in affected:
        kept = tuple(each for each in decision.attachments if each.id not in command.attachments)
        cleaned = clean(decision.but(attachments=kept))
        if decision.diff and (cleaned != decision or _is_in_the_diff(secret, decision)):
            # All of it goes, since the marks at the start of its lines can split a secret.
            cleaned = cleaned.but(diff="")
        copies: list[Record | None] = [
            session_of(ledger, decision),
            ledger.get(Rejections, decision.repeat_key) if decision.repeat_key else None,
        ]
        for copy in filter(None, copies):
            ledger.put(clean(copy))
        if secret and decision.has_only_a_call and cleaned.action:
            # The question was generated from the arguments, and may quote part of the secret.
            cleaned = cleaned.but(question=question_for(cleaned.action.tool, cleaned.action.args))
        if _all_call_args(cleaned) != _all_call_args(decision):
            # `must_read` refuses an answer to any revision before the `Redacted` event below.
            cleaned = cleaned.but(args_redacted=True, must_read=decision.events + 1)
            # The call's analysis may hold the secret in another form, such as unquoted.
            cleaned = cleaned.but(judgement=judgement_of(cleaned.call) if cleaned.call else None)
        if cleaned != decision:
            ledger.record(cleaned, events.Redacted())
    for rule_id in (rule_id for decision in affected for rule_id in rules_of(decision)):
        rule = ledger.get(Rule, rule_id)
        if rule and secret and secret.lower() in (domain := rule.scope.domain or ""):
            # A host's name is kept in lower case.
            scope = rule.scope.but(domain=domain.replace(secret.lower(), secret))
            rule = rule.but(original_key=rule.key, scope=scope)
        if rule and clean(rule) != rule:
            # A redacted rule cannot be reviewed. So one that allows is revoked; one that denies
            # stays, and calls still find it under `original_key`, its key before the redaction.
            rule = rule.but(original_key=rule.key)
            ledger.put(clean(rule if rule.deny else rule_making.revoke(ledger, rule)))
    if secret and not ledger.events:
        # Allow a retry: an earlier run may have cleaned the records and failed before the mail.
        tried_before = any(REDACTED in text for decision in affected for text in passages(decision))
        if not tried_before:
            raise NotFound(
                f"That text is not in {target.id}. Without --text, all its text is erased."
            )
    followers = {dependent_id for decision in affected for dependent_id in decision.dependents}
    ledger.related += sorted(followers | {decision.id for decision in affected})
    for follower in ledger.decisions(sorted(followers)):
        refreshed = predecessors.with_fresh_premises(ledger, follower)
        if refreshed != follower:
            ledger.record(refreshed, events.Redacted())
    return ledger.decision(target.id)


def _is_in_the_diff(secret: str | None, decision: Decision) -> bool:
    lines = (secret or "").splitlines()
    return any(lines) and all(line in decision.diff for line in lines)


def _erase_truncated_secret(text: str, secret: str) -> str:
    """Erases a prefix of the secret that ends in an ellipsis, such as `hunt…` for `hunter2`."""
    *cut, rest = text.split("…")
    flat = one_line(secret)
    for position, part in enumerate(cut):
        lengths = range(min(len(flat), len(part)), limits.SHORTEST_SECRET - 1, -1)
        if length := next((size for size in lengths if part.endswith(flat[:size])), 0):
            cut[position] = part[:-length] + REDACTED
    return "…".join([*cut, rest])


def contains(decision: Decision, secret: str) -> bool:
    """Whether the secret is in a decision's call, or anywhere else in its text."""
    args = decision.action.args if decision.action else {}
    if _erased_from_json(args, secret) != args:
        return True
    return any(secret in text for text in passages(decision))


def rules_of(decision: Decision) -> list[str]:
    """The standing rules that may hold a copy of its call."""
    answered_by = decision.answer.rules if decision.answer else ()
    return [*answered_by, *decision.made_rules]


def _erased_from_json(value: Any, secret: str | None) -> Any:
    """The value without the secret, in its keys and numbers too. With no secret, all of it goes."""
    if not secret:
        return {REDACTED: REDACTED} if isinstance(value, dict) else REDACTED
    if isinstance(value, dict):
        return {k.replace(secret, REDACTED): _erased_from_json(v, secret) for k, v in value.items()}
    if isinstance(value, list):
        return [_erased_from_json(each, secret) for each in value]
    text = json_values.as_text(value)
    return text.replace(secret, REDACTED) if secret in text else value


def _all_call_args(decision: Decision) -> str:
    """The call's arguments as asked, answered and voted on, as one string for comparison."""
    holders = (decision.action, decision.edit, decision.answer, *decision.voting.votes)
    before_an_edit = decision.edit and decision.edit.asked_args
    return json_values.canonical([before_an_edit, *(each.args for each in holders if each)])


def passages(decision: Decision) -> set[str]:
    """All that people and agents wrote in a decision, without its summaries of others."""
    texts: set[str] = set()

    def note(text: str) -> str:
        texts.add(text)
        return text

    def note_json(value: Any) -> Any:
        texts.update(json_values.as_text(leaf) for _, leaf in json_values.leaves(value))
        return value

    written = decision.but(after=(), judgement=None)
    fields.with_text_edited(written, note, note_json, locations=False)
    return texts


def _find_copies(ledger: Ledger, decision: Decision, secret: str | None) -> Iterator[Decision]:
    """Yields the decision, and each that copied its text or whose text it copied."""
    seen = {decision.id}
    queue = [decision]
    while queue:
        copy = queue.pop()
        yield copy
        links = {
            copy.lineage.supersedes,
            copy.lineage.superseded_by,
            copy.lineage.reverses,
            copy.precedent,
        }
        if secret:
            links |= {premise.id for premise in copy.after if secret in _premise_text(premise)}
        linked = (*links, *copy.lineage.reversals, *copy.dependents)
        unseen_ids = set(filter(None, linked)) - seen
        for other in ledger.decisions(sorted(unseen_ids)):
            # A follower holds only a summary, which is made again afterwards.
            is_follower = other.id in copy.dependents and not other.precedent
            if not is_follower:
                queue.append(other)
        seen |= unseen_ids


def _premise_text(premise: Premise) -> str:
    return "\n".join(filter(None, (premise.question, premise.answer, premise.reversed_to)))
