"""Derives from a decision all that queries filter by: its columns, tags, offers and words."""

from typing import Literal, NamedTuple

from decide.domain import json_values
from decide.domain.model import names
from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.model.kinds import STATUSES, URGENCIES
from decide.domain.text import folded
from decide.store.archive.sql.bulk import indexable, storable

TagKind = Literal[
    "label",
    "assignee",
    "rule",
    "policy",
    "work",
    "blocks",
    "asker",
    "requestor",
    "session",
    "repeat",
    "attachment",
]
"""`work` is all work that the decision names, and `blocks` what it still blocks or holds."""

LABELS_IN_COLUMNS: dict[str, dict[str, str]] = {
    "gt:decision": {},
    **{f"decision:{status}": {"status": status} for status in STATUSES},
    **{f"urgency:{urgency}": {"urgency": urgency} for urgency in URGENCIES},
}
"""Labels that only repeat a column. They get no tag, and a query for one reads the column."""


class Columns(NamedTuple):
    """A row of `tables.decisions`."""

    sort_key: int
    id: str
    id_reversed: str
    digest: str
    """A hash of the record, which tells whether the other columns have to be derived again."""
    created_at: float
    changed_at: float
    status: str
    project: str
    urgency: str
    origin: str
    authority: str | None
    is_unlisted: bool
    is_open: bool
    is_routine: bool
    is_defaulted: bool
    needs_review: bool
    blocks_work: bool
    holds_work: bool
    tool: str | None
    """The tool that it asks to call."""
    interrupted: bool
    """Whether it was put to people, and not answered as it was asked."""
    first_offer: str | None
    """The ID of the first rule that was offered with it."""
    approved: bool | None
    ended_by: str | None
    seconds_to_answer: float | None
    """How long it took a person to answer it."""


def project_name(project: str | None) -> str:
    return indexable(folded(project or ""))


def of(decision: Decision, sort_key: int, digest: str) -> Columns:
    authority = decision.answer.authority if decision.answer else None
    is_resolved = decision.status == "resolved"
    by_deadline = authority == "auto" and decision.timing.deadline is not None
    reuses_an_answer = authority == "precedent" and not decision.is_a_rejected_repeat
    answer = decision.answer
    opened_at = decision.timing.opened_at or decision.created_at
    is_answered_at_once = bool(answer and answer.at == decision.created_at)
    # A reversal repeats a call that is already counted.
    action = None if decision.lineage.reverses else decision.action
    offers = decision.offers if action and not is_answered_at_once else []
    return Columns(
        sort_key=sort_key,
        id=decision.id,
        id_reversed=decision.id.removeprefix(ID_PREFIX)[::-1],
        digest=digest,
        created_at=decision.created_at,
        changed_at=decision.changed_at,
        status=decision.status,
        project=project_name(decision.place.project),
        urgency=decision.urgency,
        origin=decision.origin,
        authority=authority,
        is_unlisted=decision.is_unlisted,
        is_open=decision.is_open,
        is_routine=decision.is_routine,
        is_defaulted=is_resolved and bool(by_deadline or reuses_an_answer),
        needs_review=is_resolved and decision.origin == "tracked" and not decision.marked_by,
        blocks_work=bool(decision.work("blocking", "held")),
        holds_work=bool(decision.work("held")),
        tool=indexable(action.tool) if action else None,
        interrupted=not is_answered_at_once,
        first_offer=offers[0].id if offers else None,
        approved=decision.approved,
        ended_by=decision.ended_by and indexable(decision.ended_by),
        seconds_to_answer=answer.at - opened_at if answer and answer.by_person else None,
    )


def label_tag(label: str) -> str:
    """A label as its tag has it. Who answered is matched in any case."""
    return label.casefold() if label.startswith("resolved_by:") else label


def asker_tag(name: str, vouched_for_by: str | None) -> str:
    """Names an asker together with the owner of its token, or else with the token itself."""
    return f"{vouched_for_by} {name}"


def tags_of(decision: Decision) -> set[tuple[TagKind, str]]:
    askers = decision.requestors
    labels = decision.all_labels
    is_repeated = decision.rejections or decision.approved is False
    values: dict[TagKind, list[str]] = {
        "label": [label_tag(label) for label in labels if label not in LABELS_IN_COLUMNS],
        "requestor": [names.key(asker.name) for asker in askers],
        "assignee": [names.key(name) for name in decision.assignment.assignees],
        "rule": list(decision.answer.rules) if decision.answer else [],
        "policy": [decision.policy.name] if decision.policy else [],
        "session": [decision.session_key] if decision.session_key else [],
        "repeat": [decision.repeat_key] if decision.repeat_key and is_repeated else [],
        "attachment": [each.id for each in decision.attachments],
        "work": list(decision.blocks),
        "blocks": decision.work("blocking", "held"),
        "asker": [asker_tag(asker.name, asker.owner or asker.credential) for asker in askers],
    }
    return {(kind, indexable(value)) for kind, listed in values.items() for value in listed}


def offers_of(decision: Decision) -> dict[str, bool]:
    """What a person's answer to a call says for or against each rule that was offered with it."""
    answer = decision.answer
    if not (decision.status == "resolved" and answer and answer.by_person):
        return {}
    approved_as_asked = bool(decision.approved) and answer.args is None
    return {offer.id: approved_as_asked for offer in decision.offers if decision.place.project}


def words_of(decision: Decision) -> str:
    """Each word that a search can find in it, once, folded, and with a space between."""
    texts = [decision.id, decision.question, decision.context, *decision.labels, *decision.blocks]
    texts += [f"{option.label}\n{option.description}" for option in decision.options]
    texts += [decision.source.name, decision.source.quote] if decision.source else []
    texts += [decision.place.project or "", decision.place.branch or "", decision.topic or ""]
    texts += [*(asker.name for asker in decision.requestors), decision.session]
    texts += [decision.place.session or "", decision.task, decision.last_words]
    texts += [each.name for each in decision.attachments]
    texts += [*decision.assignment.assignees, decision.ended_by or ""]
    texts += [vote.by for vote in decision.voting.votes]
    texts += [comment.by for comment in decision.comments]
    texts += [comment.text for comment in decision.comments]
    texts += [f"{wording.question}\n{wording.context}" for wording in decision.wordings]
    texts += [decision.policy.name] if decision.policy else []
    texts += decision.action.passages() if decision.action else []
    if decision.answer:
        values = (decision.answer.args, decision.answer.value)
        texts += [json_values.as_text(value) for value in values if value]
        texts += [decision.answer.text or "", decision.answer.rationale]
    if decision.cancellation:
        texts.append(decision.cancellation.reason)
    return storable(" ".join(dict.fromkeys(folded("\n".join(texts)).split())))
