"""Gives one choice to several questions that have the same options.

A batch is no transaction. Each question is answered by a command of its own, under the same rules
as if it were answered alone, and gets its own result.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from decide.domain import limits
from decide.domain.errors import BadInput, DecideError, NotAllowed, NotFound
from decide.domain.handlers import permissions
from decide.domain.model import options
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Name, Reply
from decide.domain.model.commands import Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.question import Choice
from decide.domain.model.team import Visibility
from decide.domain.text import folded
from decide.domain.validation import Input, parse
from decide.domain.views.schemas import ResultJson
from decide.store.decisions import short_ids
from decide.store.queues.gateway import Gateway, outcome_json
from decide.store.server.client import Redis
from decide.use_cases.answering import answer_for


class Batch(Input):
    ids: list[Name] = Field(min_length=1, max_length=limits.ANSWERED_AT_ONCE)
    choice: Choice | list[Choice]
    rationale: str = ""
    release: bool | None = None
    revisions: dict[str, int] = Field(default_factory=dict)
    """For any of the IDs, the record's `revision` when the sender read it."""


@dataclass
class Member:
    """One question of a batch, and what has become of it."""

    id: str
    decision: Decision | None = None
    refusal: DecideError | None = None
    outcome: Outcome | None = None

    def as_json(self) -> ResultJson:
        if self.outcome:
            record = outcome_json(self.outcome)
            return {"id": record.id, "error": None, "code": None, "decision": record}
        assert self.refusal
        name = self.decision.id if self.decision else self.id
        return {"id": name, "error": str(self.refusal), "code": self.refusal.code, "decision": None}


async def members(client: Redis, visibility: Visibility, ids: Sequence[str]) -> list[Member]:
    """Looks up each distinct question. Any that cannot be answered in a batch gets a refusal."""
    limits.at_most(limits.ANSWERED_AT_ONCE, len(ids), "The batch", "questions")
    by_id: dict[str, Member] = {}
    for name in ids:
        member = Member(name)
        try:
            member.decision = await short_ids.find(client, visibility, name)
        except (NotFound, BadInput) as error:
            member.refusal = error
        if member.decision and member.decision.kind == "destructive":
            member.refusal = NotAllowed("It is destructive, so it has to be answered by itself.")
        elif member.decision and member.decision.input is not None:
            member.refusal = BadInput("It asks for a value, so it has to be answered by itself.")
        by_id.setdefault(member.decision.id if member.decision else name, member)
    return list(by_id.values())


def refuse_unanswerable(members: Sequence[Member], person: Actor) -> None:
    """Marks the questions that this person could not answer, for a page that previews a batch."""
    for member in members:
        if member.decision and not member.refusal:
            try:
                permissions.must_be_open(member.decision)
                permissions.must_be_entitled(person, member.decision, "person")
            except DecideError as error:
                member.refusal = error


def _option_set(decision: Decision) -> frozenset[str]:
    return frozenset(map(folded, decision.option_labels))


def most_typical(decisions: Sequence[Decision]) -> Decision:
    """The first question of the largest group that has the same options."""
    sizes = Counter(map(_option_set, decisions))
    return max(decisions, key=lambda decision: sizes[_option_set(decision)])


def refuse_unlike(members: Sequence[Member], first: Decision) -> None:
    """Refuses each question whose options are not those of the first, in any order."""
    wanted = _option_set(first)
    for member in members:
        if not member.decision or member.refusal:
            continue
        if _option_set(member.decision) != wanted:
            member.refusal = BadInput(f"Its options differ from those of {first.id}.")


def remaining(members: Sequence[Member]) -> list[Decision]:
    return [member.decision for member in members if member.decision and not member.refusal]


def _labels_chosen(members: Sequence[Member], choices: Sequence[int | str]) -> list[str]:
    """The choices as labels, read against the first question that offers them."""
    errors = []
    for decision in remaining(members):
        labels = decision.option_labels
        try:
            chosen = [labels[options.position(choice, labels) - 1] for choice in choices]
        except BadInput as error:
            errors.append(error)
            continue
        refuse_unlike(members, decision)
        return chosen
    if errors:
        raise errors[0]
    return []


async def answer(
    client: Redis, gateway: Gateway, visibility: Visibility, batch: Batch, once: str | None
) -> list[Member]:
    person = visibility.actor
    person.must_be_person("answer several questions at once")
    reply_fields = {"rationale": batch.rationale, "release": batch.release}
    choices = parse(Reply, reply_fields | {"choice": batch.choice}).choices
    questions = await members(client, visibility, batch.ids)
    by_label = [f"label:{label}" for label in _labels_chosen(questions, choices)]

    async def send(member: Member, decision: Decision) -> None:
        try:
            revision = batch.revisions.get(member.id)
            reply = parse(Reply, reply_fields | {"choice": by_label, "revision": revision})
            member.outcome = await answer_for(gateway, person, decision, reply, once=once)
        except DecideError as error:
            member.refusal = error

    sends = [
        send(member, member.decision)
        for member in questions
        if member.decision and not member.refusal
    ]
    await asyncio.gather(*sends)
    return questions
