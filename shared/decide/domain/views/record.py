"""The record: a decision as the API sends it and the Python client returns it.

The CLI imports this file as it starts, so it imports pydantic and the model only for type checking.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Self, dataclass_transform, get_type_hints

from decide.domain.masking import masked
from decide.domain.model import previews
from decide.domain.model.gates import Meaning
from decide.domain.model.kinds import (
    PRIORITY,
    Authority,
    Channel,
    Kind,
    Origin,
    RunState,
    Status,
    Urgency,
)
from decide.domain.text import shorten
from decide.domain.times import iso
from decide.domain.views import effects

if TYPE_CHECKING:
    from decide.domain.model.actions import Action
    from decide.domain.model.decision import Decision
    from decide.domain.model.parts import Edit, RunOutcome, Source, Vote
    from decide.domain.stored import Receipt
    from decide.domain.views import record_parts

_TITLE_CHARS = 200


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class _KeysAsAttributes(dict[str, Any]):
    """A JSON object whose keys are also attributes. A type checker knows only the declared ones."""

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**fields)

    __pydantic_config__ = {"defer_build": True}
    """Only the OpenAPI document needs its schema. Each route would otherwise build a copy."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name]
            except KeyError:
                raise AttributeError(name) from None

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, handler: Any) -> Any:
        """Describes the declared keys to pydantic, and so in the API's OpenAPI document."""
        return handler.generate_schema(_as_typed_dict(cls))


@cache
def _as_typed_dict(kind: type) -> Any:
    from typing_extensions import TypedDict

    from decide.domain.views import record_parts

    make: Any = TypedDict
    return make(kind.__name__, get_type_hints(kind, localns={"record_parts": record_parts}))


class DecisionJson(_KeysAsAttributes):
    """A decision's record, as docs/reference/api.md describes it. Each key is also an attribute."""

    id: str
    """Typed as `str`, but None in what `decide()` returns when it runs without a service."""
    type: Literal["decision"]
    format: int
    origin: Origin
    status: Status
    title: str
    question: str
    context: str
    """It starts with `last_words`, if there are any."""
    task: str
    last_words: str
    diff: str
    attachments: list[record_parts.AttachmentJson]
    rejections: list[record_parts.RejectionJson]
    """Earlier rejections of the same call from the same asker."""
    options: list[record_parts.OptionJson]
    multiple: bool
    action: record_parts.ActionJson | None
    args: dict[str, Any] | None
    """The arguments with which its action was approved."""
    args_redacted: bool
    effects: list[record_parts.EffectJson]
    effects_in_words: record_parts.EffectsInWordsJson | None
    offers: list[record_parts.OfferJson]
    """For a pending tool call: proposed standing rules that together would allow it."""
    policy: str | None
    """The name of the operator's policy that its action is under."""
    policy_is_fallback: bool
    """Whether that policy applies because a condition could not be evaluated."""
    edit: record_parts.EditJson | None
    """An edit that a policy sent on to other people. While that is pending, `action` has it."""
    valid_until: str | None
    used_at: str | None
    outcome: record_parts.OutcomeJson | None
    run_state: RunState | None
    input: dict[str, Any] | None
    value: Any
    chosen_index: int
    """The first chosen option, counted from 1, or -1 if none was chosen."""
    chosen: list[int]
    answer: str | None
    free_text: str | None
    rationale: str | None
    stop: bool
    """Whether its agent is to end its turn."""
    urgency: Urgency
    priority: int
    kind: Kind
    never_auto: str | None
    """The danger pattern that made it destructive, if any."""
    low_risk: bool
    approve: list[int]
    meanings: list[Meaning]
    previews: record_parts.PreviewsJson
    """What a person's answer would do: each option, and their own words."""
    approved: bool | None
    wordings: list[record_parts.WordingJson]
    blockers: list[str]
    blocks: list[record_parts.BlockJson]
    holds_up: int
    """How many pieces of work wait for it, directly or through other work."""
    comments: list[record_parts.CommentJson]
    labels: list[str]
    requested_by: str
    requested_by_claimed: bool
    requestors: list[str]
    assignees: list[str]
    unknown_assignees: list[str]
    not_by: list[str]
    unknown_not_by: list[str]
    quorum: int | None
    votes: list[record_parts.VoteJson]
    earlier_votes: list[record_parts.VoteJson]
    deadlocked: bool
    after: list[str]
    predecessors: list[record_parts.PremiseJson]
    topic: str | None
    precedent: str | None
    """The ID of the earlier decision on its topic whose answer it reused."""
    rule: str | None
    """The standing rule that answered it."""
    made_rule: str | None
    """The first of `made_rules`."""
    made_rules: list[str]
    routine: bool
    while_waiting: bool
    reverses: str | None
    created_at: str
    resolved_by: str | None
    decided_by: list[str]
    """Who gave the answer: after a vote, everyone who voted for it."""
    on_behalf_of: str | None
    channel: Channel | None
    resolved_at: str | None
    authority: Authority | None
    cancelled_by: str | None
    cancelled_at: str | None
    cancel_reason: str | None
    project: str | None
    branch: str | None
    commit: str | None
    host: str | None
    folder: str | None
    root: str | None
    home: str | None
    repository: str | None
    session: str | None
    session_name: str | None
    deadline: str | None
    default: str | None
    source: record_parts.SourceJson | None
    supersedes: str | None
    superseded_by: str | None
    key: str | None
    callback: str | None
    metadata: dict[str, Any] | None
    reportable: bool
    """Whether its agent may settle it by reporting an answer that was given elsewhere."""
    revision: int
    replayed: bool
    """In the reply to a request: whether it had been asked before."""
    unblocked: list[str]
    """In the reply to a change: the work that it left with no blocker."""


def decision_json(decision: Decision, receipt: Receipt | None = None) -> DecisionJson:
    """Converts a stored decision. Pass `receipt` when the record is the reply to a command."""
    answer = decision.answer
    cancellation = decision.cancellation
    place = decision.place
    run = decision.run
    return DecisionJson(
        id=decision.id,
        type="decision",
        format=decision.format,
        origin=decision.origin,
        status=decision.status,
        title=_title(decision),
        question=decision.question,
        context="\n\n".join(filter(None, (decision.last_words, decision.context))),
        task=decision.task,
        last_words=decision.last_words,
        diff=decision.current_diff,
        attachments=_attachments_json(decision),
        rejections=[
            {"id": each.id, "by": each.by, "at": iso(each.at), "rationale": each.rationale}
            for each in decision.rejections
        ],
        options=[
            {"label": each.label, "description": each.description, "recommended": each.recommended}
            for each in decision.options
        ],
        multiple=decision.multiple,
        action=_action_json(decision.action) if decision.action else None,
        args=decision.approved_args,
        args_redacted=decision.args_redacted,
        effects=effects.effects_json(decision),
        effects_in_words=effects.words_json(decision),
        offers=effects.offers_json(decision),
        policy=decision.policy.name if decision.policy else None,
        policy_is_fallback=bool(decision.policy and decision.policy.is_fallback),
        edit=_edit_json(decision.edit) if decision.edit else None,
        valid_until=iso(decision.valid_until) if decision.valid_until else None,
        used_at=iso(run.used_at) if run else None,
        outcome=_outcome_json(run.outcome) if run and run.outcome else None,
        run_state=run.state if run else None,
        input=decision.input,
        value=answer.value if answer else None,
        chosen_index=decision.chosen_index,
        chosen=list(answer.chosen) if answer else [],
        answer=decision.answer_text,
        free_text=answer.text if answer else None,
        rationale=answer.rationale if answer else None,
        stop=bool(answer and answer.stop),
        urgency=decision.urgency,
        priority=PRIORITY[decision.urgency],
        kind=decision.kind,
        never_auto=decision.never_auto,
        low_risk=decision.low_risk,
        approve=list(decision.approve),
        meanings=list(decision.meanings),
        previews=_previews_json(decision),
        approved=decision.approved,
        wordings=[
            {"by": each.by, "question": each.question, "context": each.context}
            for each in decision.wordings
        ],
        blockers=list(decision.blocks),
        blocks=[_block_json(decision, work) for work in decision.blocks],
        holds_up=decision.holds_up,
        comments=[{"by": e.by, "at": iso(e.at), "text": e.text} for e in decision.comments],
        labels=decision.all_labels,
        requested_by=decision.requestors[0].name,
        requested_by_claimed=decision.requestors[0].claimed,
        requestors=list(dict.fromkeys(asker.name for asker in decision.requestors)),
        assignees=list(decision.assignment.assignees),
        unknown_assignees=list(decision.assignment.unknown_assignees),
        not_by=decision.not_by,
        unknown_not_by=list(decision.assignment.unknown_not_by),
        quorum=decision.quorum,
        votes=[_vote_json(each) for each in decision.voting.votes],
        earlier_votes=[_vote_json(each) for each in decision.voting.earlier_votes],
        deadlocked=decision.voting.deadlocked,
        after=[each.id for each in decision.after],
        predecessors=[
            {
                "id": each.id,
                "question": each.question,
                "status": each.status,
                "answer": each.answer,
                "reversed_to": each.reversed_to,
            }
            for each in decision.after
        ],
        topic=decision.topic,
        precedent=decision.precedent,
        rule=answer.rules[0] if answer and answer.rules else None,
        made_rule=next(iter(decision.made_rules), None),
        made_rules=list(decision.made_rules),
        routine=decision.is_routine,
        while_waiting=decision.while_waiting,
        reverses=decision.lineage.reverses,
        created_at=iso(decision.created_at),
        resolved_by=answer.by if answer else None,
        decided_by=decision.decided_by,
        on_behalf_of=answer.on_behalf_of if answer else None,
        channel=answer.channel if answer else None,
        resolved_at=iso(answer.at) if answer else None,
        authority=answer.authority if answer else None,
        cancelled_by=cancellation.by if cancellation else None,
        cancelled_at=iso(cancellation.at) if cancellation else None,
        cancel_reason=cancellation.reason if cancellation else None,
        project=place.project,
        branch=place.branch,
        commit=place.commit,
        host=place.host,
        folder=place.folder,
        root=place.root,
        home=place.home,
        repository=place.repository,
        session=place.session,
        session_name=place.session_name,
        deadline=iso(decision.timing.deadline) if decision.timing.deadline else None,
        default=decision.default_label,
        source=_source_json(decision.source, decision.marked_by) if decision.source else None,
        supersedes=decision.lineage.supersedes,
        superseded_by=decision.lineage.superseded_by,
        key=decision.requestors[0].key,
        callback=decision.callback,
        metadata=decision.metadata,
        reportable=decision.reportable,
        revision=decision.events,
        replayed=bool(receipt and receipt.replayed),
        unblocked=list(receipt.unblocked) if receipt else [],
    )


def _shorten_for_title(text: str) -> str:
    # Titles are exported, and a credential that is cut short is no longer recognised.
    return shorten(masked(text) if len(text) > _TITLE_CHARS else text, _TITLE_CHARS)


def _title(decision: Decision) -> str:
    question = _shorten_for_title(decision.question)
    if decision.origin == "tracked":
        return f"{question} [TRACKED]"
    if decision.answer_text is not None and decision.origin != "notice":
        return f"{question} [RESOLVED: {_shorten_for_title(decision.answer_text)}]"
    return f"{question} [CANCELLED]" if decision.cancellation else question


def _attachments_json(decision: Decision) -> list[record_parts.AttachmentJson]:
    folder = f"/v1/decisions/{decision.id}/attachments"
    return [
        {"name": each.name, "type": each.type, "size": each.size, "url": f"{folder}/{each.id}"}
        for each in decision.attachments
    ]


def _previews_json(decision: Decision) -> record_parts.PreviewsJson:
    numbers = range(1, len(decision.options) + 1)
    takes_words = decision.input is None
    return {
        "options": [_preview_json(previews.of_option(decision, number)) for number in numbers],
        "own_words": _preview_json(previews.of_own_words(decision)) if takes_words else None,
    }


def _preview_json(preview: previews.Preview) -> record_parts.PreviewJson:
    return {
        "verdict": preview.verdict,
        "can_release": preview.can_release,
        "affects": preview.affects,
    }


def preview_from_json(fields: record_parts.PreviewJson) -> previews.Preview:
    return previews.Preview(fields["verdict"], fields["can_release"], fields["affects"])


def _vote_json(vote: Vote) -> record_parts.VoteJson:
    return {
        "by": vote.by,
        "at": iso(vote.at),
        "choice": vote.choice,
        "args": vote.args,
        "value": vote.value,
        "rationale": vote.rationale,
        "release": vote.release,
        "authority": vote.authority,
        "on_behalf_of": vote.on_behalf_of,
        "channel": vote.channel,
    }


def _action_json(action: Action) -> record_parts.ActionJson:
    shown: record_parts.ActionJson = {"tool": action.tool, "args": action.args}
    if action.args_schema is not None:
        shown["schema"] = action.args_schema
    if not action.editable:
        shown["editable"] = False
    if action.description:
        shown["description"] = action.description
    if action.read_only is not None:
        shown["read_only"] = action.read_only
    return shown


def _edit_json(edit: Edit) -> record_parts.EditJson:
    return {
        "by": edit.by,
        "at": iso(edit.at),
        "args": edit.args,
        "asked_args": edit.asked_args,
        "rationale": edit.rationale,
    }


def _outcome_json(outcome: RunOutcome) -> record_parts.OutcomeJson:
    return {"ok": outcome.ok, "summary": outcome.summary, "at": iso(outcome.at)}


def _block_json(decision: Decision, work: str) -> record_parts.BlockJson:
    error = decision.in_beads.mirrors[work].error if work in decision.in_beads.mirrors else None
    state = decision.blocks[work]
    return {"id": work, "state": state, "in_beads": decision.bridged(work), "error": error}


def _source_json(source: Source, marked_by: str | None) -> record_parts.SourceJson:
    return {
        "name": source.name,
        "message_index": source.message_index,
        "quote": source.quote,
        "certain": source.certain,
        "found_as": source.found_as,
        "marked_by": marked_by,
    }
