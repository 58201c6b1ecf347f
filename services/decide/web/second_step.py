"""Decides whether a form needs a confirmation step: for destructive answers and edited calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from decide.domain.handlers import answers, rule_making, values
from decide.domain.model.decision import Decision
from decide.domain.model.previews import Preview
from decide.domain.views import effects
from decide.domain.views.record_parts import OfferJson
from decide.settings import home
from decide.web.forms import Draft


@dataclass(frozen=True)
class Step:
    verb: str
    """The form to confirm: `answer`, `reverse` or `release`."""
    destructive: bool
    tie: bool = False
    """Whether the answer breaks a tied vote."""
    preview: Preview | None = None
    """What the answer will do. A release has none."""
    given: Any = None
    """The edited arguments, or the input's value. The step sends back exactly what it shows."""
    mentions: str | None = None
    """The danger pattern that the edited arguments match, if that made the call destructive."""
    offers: Sequence[tuple[OfferJson, bool]] = ()
    """After "always allow", the rules for the call as it is now, and whether each is ticked."""
    drops_an_edit: bool = False
    """Whether it would approve other arguments than the edited ones that it reverses."""


def required_step(
    decision: Decision, form_name: str, draft: Draft, tie: bool, danger_patterns: Sequence[str]
) -> Step | None:
    """Returns the step that the person must still confirm, if any. Raises for an invalid reply."""
    destructive = decision.kind == "destructive"
    if form_name == "release":
        return Step(form_name, destructive=True) if destructive and not draft.confirmed else None
    if not (form_name == "reverse" or (form_name == "answer" and decision.status == "pending")):
        return None
    answers.must_have_read_it(decision, draft.revision)
    reply = draft.reply(decision)
    value = values.read_value(decision, reply)
    args = values.read_edit(decision, reply, draft.chosen(decision), danger_patterns)
    edited = values.with_kind_of_edit(decision, args, danger_patterns)
    was_edited = decision.answer is not None and decision.answer.args is not None
    drops_an_edit = was_edited and decision.approves(draft.chosen(decision))
    is_an_edit = args is not None or draft.edit is not None or drops_an_edit
    unreviewed = draft.reviewed is None and is_an_edit
    unconfirmed = edited.kind == "destructive" and not draft.confirmed
    if not (unreviewed or unconfirmed):
        return None
    offers = rule_making.offers_for(edited, args, str(home.folder())) if draft.offers else []
    # Someone who has unticked an offer gets no new one ticked for them.
    ticked = [e for number, e in enumerate(decision.offers, 1) if str(number) in draft.offers]
    return Step(
        form_name,
        destructive=edited.kind == "destructive",
        tie=tie,
        preview=draft.preview(decision),
        given=value if decision.action is None else reply.args,
        mentions=None if destructive else edited.never_auto,
        offers=[(effects.offer_json(e), e in ticked or ticked == decision.offers) for e in offers],
        drops_an_edit=drops_an_edit,
    )
