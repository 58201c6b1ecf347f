"""DECIDE: a prompt if someone is here, else a default if that is safe, else the service."""

import os
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from decide.client import operations as ops
from decide.client import place, prompts
from decide.client.identity import NoService
from decide.client.steps import Decision, Duration, OptionLike, Steps, many, seconds
from decide.client.transport import Call
from decide.domain import kinds
from decide.domain import options as choices
from decide.domain.errors import BadInput, DecideError, NoAnswer, Queued, Unreachable
from decide.domain.names import AUTO
from decide.domain.text import auto_line, folded

if TYPE_CHECKING:
    from decide.domain.question import Question

_PATIENCE, _PATIENCE_NOT_BLOCKING = 3.0, 0.5
"""Seconds given to a service that only has to keep the record."""


def decide(
    question: str,
    options: Sequence[OptionLike],
    blocking: bool = True,
    default: str | None = None,
    kind: str | None = None,
    *,
    low_risk: bool = False,
    context: str = "",
    urgency: str | None = None,
    timeout: Duration | None = None,
    key: str | None = None,
    chat: prompts.Chat | None = None,
    terminal: bool = True,
) -> Steps[Decision]:
    """Gets one answer, as `.answer`. docs/agents.md has the whole chain.

    What needs a person never returns the default: it raises `Unreachable` with no service,
    `NoAnswer` at the timeout, or `Cancelled`.
    """
    give_up = time.monotonic() + seconds(timeout)
    kind = kind or ("confirmation" if blocking else "informational")
    fields = {"question": question, "options": many(options), "kind": kind, "key": key}
    asked = _checked(
        fields | {"low_risk": low_risk, "context": context, "urgency": urgency}, default
    )
    patience = _PATIENCE if blocking else _PATIENCE_NOT_BLOCKING
    asked, trouble = yield from _with_true_kind(asked, patience)
    safe = kinds.may_answer("auto", asked.kind, asked.low_risk)
    fallback = asked.recommended() or (1 if asked.kind == "informational" else None)
    if not blocking and not (safe and fallback):
        why = "it has no default" if safe else kinds.why_a_person(asked.kind)
        raise BadInput(f"This call must block: {why}.")

    heard = prompts.Heard()
    if blocking and asked.kind != "informational":
        heard = yield from prompts.ask(_prompt(asked, give_up), chat, terminal)
        if heard.choice:
            return (yield from _recorded(asked, heard.choice, False, trouble, patience))
        if time.monotonic() >= give_up and (chat or prompts.person_at_terminal()):
            raise NoAnswer("Nobody answered the prompt in time.")
    if safe and fallback and not heard.someone_there:
        quiet = not blocking and not os.environ.get("DECIDE_DEBUG")
        if not quiet:
            _log(auto_line(asked.question, asked.options[fallback - 1].label))
        return (yield from _recorded(asked, fallback, True, trouble, patience, quiet))
    return (yield from _from_a_person(asked, give_up))


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _checked(fields: dict[str, Any], default: str | None) -> "Question":
    from decide.domain.question import Question
    from decide.domain.validation import parse

    asked = parse(Question, fields | place.here()).must_offer_a_choice()
    if default is None:
        return asked
    labels = [option.label for option in asked.options]
    by_label = (n for n, label in enumerate(labels, 1) if folded(label) == folded(str(default)))
    number = next(by_label, 0) or choices.position(default, labels, "The default")
    return parse(Question, asked.model_dump() | {"recommend": number})


def _with_true_kind(
    asked: "Question", patience: float
) -> Steps[tuple["Question", DecideError | None]]:
    """The question as `never_auto` sees it, and why the service cannot be used, if it cannot."""
    from decide.settings import loading

    patterns, trouble = loading.never_auto_here(), None
    try:
        patterns += (yield Call("GET", "/v1/policy", patience=patience))["never_auto"]
    except DecideError as error:
        trouble = error
    dangerous = asked.danger(patterns)
    return asked.model_copy(update={"kind": "destructive"} if dangerous else {}), trouble


def _prompt(asked: "Question", give_up: float) -> prompts.Prompt:
    careful = asked.kind == "destructive"
    shown = [
        dict(option) | {"recommended": number == asked.recommended() and not careful}
        for number, option in enumerate(asked.options, 1)
    ]
    return prompts.Prompt(asked.question, asked.context, shown, careful, give_up)


def _recorded(
    asked: "Question",
    choice: int,
    automatic: bool,
    trouble: DecideError | None,
    patience: float,
    quiet: bool = False,
) -> Steps[Decision]:
    outcome = {
        "status": "resolved",
        "question": asked.question,
        "kind": asked.kind,
        "answer": asked.options[choice - 1].label,
        "chosen_index": choice,
        "chosen": [choice],
        "rationale": "",
        "authority": "auto" if automatic else "reported",
    }
    record = {"id": None, "resolved_by": AUTO if automatic else None}
    if trouble is None:
        # The key belongs to a question that waits in the service. Each local outcome is its own.
        body = {"question": asked.model_dump(exclude_defaults=True, exclude={"key"})}
        body |= {} if automatic else {"reply": {"choice": choice}}
        try:
            record = yield Call("POST", "/v1/reports", body=body, patience=patience)
        except DecideError as error:
            trouble = error
    if trouble and not quiet and not isinstance(trouble, NoService | Queued):
        _log(f"decide: this outcome is not on record. {trouble}")
    return Decision(record | outcome)


def _from_a_person(asked: "Question", give_up: float) -> Steps[Decision]:
    call = Call("POST", "/v1/decisions", body=asked.model_dump(exclude_defaults=True))
    try:
        record = yield from ops.change(call, give_up - time.monotonic())
    except Unreachable as error:
        raise Unreachable(f"This question needs a person, and none is here. {error}") from None
    if record.status == "pending":
        _log(f"Waiting for a person to answer {record.id}")
    return (yield from ops.wait(record.id, give_up - time.monotonic()))
