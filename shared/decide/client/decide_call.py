"""The `decide()` call, which gets the answer to one question in the most direct way.

It prompts a person who is present. Failing that, it takes the default option if that is safe.
Otherwise it sends the question to the service and waits for a person.
"""

import os
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from decide.client import installation, place, prompts
from decide.client import operations as ops
from decide.client.identity import NoService
from decide.client.results import Decision
from decide.client.steps import Duration, OptionLike, Steps, as_list, seconds
from decide.client.transport import Call
from decide.domain.errors import BadInput, DecideError, NoAnswer, Queued, Unreachable
from decide.domain.model import options as choices
from decide.domain.model.kinds import Authority
from decide.domain.model.names import AUTO
from decide.domain.text import auto_line, folded
from decide.domain.views.record import decision_json

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision as Draft
    from decide.domain.model.question import Question

_TIMEOUT = 3.0
_TIMEOUT_NOT_BLOCKING = 0.5
"""Timeouts, in seconds, for the calls that can be done without: policy and reporting."""


def decide(
    question: str,
    options: Sequence[OptionLike],
    blocking: bool = True,
    default: str | None = None,
    kind: str | None = None,
    *,
    low_risk: bool = False,
    approve: Sequence[int | str] | int | str = (),
    context: str = "",
    urgency: str | None = None,
    timeout: Duration | None = None,
    key: str | None = None,
    chat: prompts.Chat | None = None,
    terminal: bool = True,
) -> Steps[Decision]:
    """Gets one answer, as `.answer`. docs/guides/agents.md has the order of the steps.

    What needs a person never returns the default: it raises `Unreachable` with no service,
    `NoAnswer` at the timeout, or `Cancelled`.
    """
    with installation.missing_modules_explained("testing"):
        from decide.domain.handlers import safety

    deadline = time.monotonic() + seconds(timeout)
    fields = {"question": question, "options": as_list(options), "context": context, "key": key}
    fields |= {"kind": kind or ("confirmation" if blocking else "informational")}
    more = {"low_risk": low_risk, "approve": as_list(approve), "urgency": urgency}
    asked = _parse_question(fields | more, default)
    service_timeout = _TIMEOUT if blocking else _TIMEOUT_NOT_BLOCKING
    draft, service_error = yield from _draft_decision(asked, service_timeout)
    if not (blocking or kind or low_risk) and draft.is_gate:
        # `blocking=False` implies a low-risk, informational question. A gate (a question that can
        # be refused) is low-risk only if the caller says so explicitly.
        draft = draft.but(low_risk=False)
    person_needed = safety.why_a_person(draft, "auto")
    default_choice = draft.recommended or (1 if draft.kind == "informational" else None)
    if not blocking and (person_needed or not default_choice):
        why = safety.advice(person_needed) if person_needed else "it has no default"
        raise BadInput(f"This call must block: {why}.")
    if draft.never_auto:  # The text matches a danger pattern.
        asked = asked.model_copy(update={"kind": "destructive"})

    heard = prompts.Heard()
    if blocking and draft.kind != "informational":
        heard = yield from prompts.ask(_build_prompt(draft, deadline), chat, terminal)
        if heard.choice:
            outcome = _build_local_record(draft, heard.choice, "reported")
            return (yield from _report_outcome(asked, outcome, service_error, service_timeout))
        if time.monotonic() >= deadline and (chat or prompts.person_at_terminal()):
            raise NoAnswer("Nobody answered the prompt in time.")
    if default_choice and not person_needed and not heard.someone_there:
        quiet = not blocking and not os.environ.get("DECIDE_DEBUG")
        outcome = _build_local_record(draft, default_choice, "auto")
        if not quiet:
            _log(auto_line(outcome.question, outcome.answer or ""))
        return (yield from _report_outcome(asked, outcome, service_error, service_timeout, quiet))
    return (yield from _ask_through_service(asked, deadline))


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _parse_question(fields: dict[str, Any], default: str | None) -> "Question":
    """The validated question, with the default as its recommended option."""
    from decide.domain.model.question import Question
    from decide.domain.validation import parse

    asked = parse(
        Question, fields | place.here() | {"project_inferred": True}
    ).must_offer_a_choice()
    if default is None:
        return asked
    labels = [option.label for option in asked.options]
    by_label = (n for n, label in enumerate(labels, 1) if folded(label) == folded(str(default)))
    number = next(by_label, 0) or choices.position(default, labels, "The default")
    return parse(Question, asked.model_dump() | {"recommend": number})


def _draft_decision(asked: "Question", timeout: float) -> Steps[tuple["Draft", DecideError | None]]:
    """Returns the decision as the service would store it, and any error in reaching the service."""
    from decide.domain.handlers import drafts
    from decide.domain.model.actors import Actor
    from decide.settings import loader

    patterns = loader.never_auto_here()
    service_error = None
    try:
        patterns += (yield Call("GET", "/v1/policy", timeout=timeout))["never_auto"]
    except DecideError as error:
        service_error = error
    asker = Actor(name="local", role="agent", credential="none")
    return drafts.drafted(asked, "", asker, time.time(), patterns), service_error


def _build_prompt(draft: "Draft", give_up: float) -> prompts.Prompt:
    careful = draft.kind == "destructive"
    shown = [
        dict(option) | {"recommended": option.recommended and not careful}
        for option in draft.options
    ]
    return prompts.Prompt(draft.question, draft.context, shown, careful, give_up)


def _build_local_record(draft: "Draft", choice: int, authority: Authority) -> Decision:
    """The record of an outcome that no service has stored, and that therefore has no ID."""
    from decide.domain.handlers import drafts
    from decide.domain.model.parts import Answer

    answer = Answer(chosen=(choice,), by=AUTO, at=time.time(), authority=authority)
    record = decision_json(drafts.answered(draft, answer))
    resolved_by = AUTO if authority == "auto" else None
    return Decision.from_json(record | {"id": None, "resolved_by": resolved_by})


def _report_outcome(
    asked: "Question",
    outcome: Decision,
    service_error: DecideError | None,
    timeout: float,
    quiet: bool = False,
) -> Steps[Decision]:
    """Records a local outcome with the service. If that fails, the outcome is still returned."""
    if service_error is None:
        # Omit the idempotency key, so that each local outcome gets a record of its own.
        body = {"question": asked.model_dump(exclude_defaults=True, exclude={"key"})}
        if outcome.authority == "reported":
            body["reply"] = {"choice": outcome.chosen_index}
        try:
            stored = yield Call("POST", "/v1/reports", body=body, timeout=timeout)
            return Decision.from_json(stored)
        except DecideError as error:
            service_error = error
    if not quiet and not isinstance(service_error, NoService | Queued):
        _log(f"decide: this outcome is not on record. {service_error}")
    return outcome


def _ask_through_service(asked: "Question", give_up: float) -> Steps[Decision]:
    """Puts the question to the service, and waits for its answer."""
    call = Call("POST", "/v1/decisions", body=asked.model_dump(exclude_defaults=True))
    try:
        record = yield from ops.send_change(call, give_up - time.monotonic())
    except Unreachable as error:
        raise Unreachable(f"This question needs a person, and none is here. {error}") from None
    if record.status == "pending":
        _log(f"Waiting for a person to answer {record.id}")
    return (yield from ops.wait(record.id, give_up - time.monotonic()))
