"""A scripted stand-in for the service, so that an agent can be unit-tested with none running.

    client = ScriptedClient(Approve({"amount": 50}), Reject("Too much"))

Each question takes the next reply. The service's own rules run in memory, so a reply or a question
that the service would refuse is refused here too.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from decide.client import installation
from decide.client.clients import AsyncClient, Client
from decide.client.results import Decision
from decide.client.steps import Step
from decide.client.transport import Call
from decide.domain import errors

with installation.missing_modules_explained("testing"):
    from decide.domain.handlers import dispatch
    from decide.domain.handlers.answers import Resolve
    from decide.domain.handlers.cancellations import Cancel as Cancellation
    from decide.domain.handlers.ledger import Environment
    from decide.domain.handlers.requests import Ask
    from decide.domain.handlers.runs import ReportOutcome, Use
    from decide.domain.model.actors import Actor
    from decide.domain.model.bodies import Reply
    from decide.domain.model.commands import Command
    from decide.domain.model.decision import Decision as Stored
    from decide.domain.validation import parse
    from decide.domain.views.record import decision_json
    from decide.settings import template_files

_AGENT = Actor(name="test/agent", role="agent", credential="agent")
_PERSON = Actor(name="human", role="admin", credential="person")
_IGNORED_FIELDS: dict[str, Any] = {"assignees": [], "quorum": None, "not_by": [], "callback": None}
"""Request fields that are reset, because they need the service's settings or several people."""


@dataclass(frozen=True)
class Approve:
    """The person approves, with these arguments in place of those that were asked for."""

    args: Mapping[str, Any] | None = None
    rationale: str = ""


@dataclass(frozen=True)
class Reject:
    reason: str = ""


@dataclass(frozen=True)
class Answer:
    """The person picks the option with this label or position, or gives an input this value."""

    given: Any
    rationale: str = ""


@dataclass(frozen=True)
class Cancel:
    reason: str = ""


@dataclass(frozen=True)
class Silence:
    """Nobody answers. A wait ends at once, as it would at its timeout."""


Scripted = Approve | Reject | Answer | Cancel | Silence


def _to_command(reply: Approve | Reject | Answer | Cancel, asked: Stored) -> Command:
    fields: dict[str, Any]
    match reply:
        case Cancel():
            return Cancellation(decision_id=asked.id, reason=reply.reason)
        case Answer():
            fields = {"choice" if asked.input is None else "value": reply.given}
        case Approve():
            fields = {"choice": _find_option("approves", asked), "args": reply.args}
        case Reject():
            fields = {"choice": _find_option("refuses", asked)}
    fields["rationale"] = reply.reason if isinstance(reply, Reject) else reply.rationale
    return Resolve(decision_id=asked.id, reply=parse(Reply, fields), authority="person")


def _find_option(meaning: str, asked: Stored) -> int:
    if meaning not in asked.meanings:
        raise AssertionError(f"{asked.question!r} has no option that {meaning}. Script an Answer.")
    return asked.meanings.index(meaning) + 1


class _Service:
    def __init__(self, replies: tuple[Scripted, ...]) -> None:
        self.replies = list(replies)
        self.ids: list[str] = []
        self._records: dict[Any, Any] = {}
        self._commands = 0

    def record(self, decision_id: str) -> Decision:
        if not (stored := self._records.get((Stored, decision_id))):
            raise errors.NotFound(f"There is no decision {decision_id!r}.")
        return decision_json(stored)

    def _apply(self, actor: Actor, command: Command) -> Stored:
        self._commands += 1
        envelope = dispatch.Envelope(id=str(self._commands), actor=actor, command=command)
        outcome, _ = dispatch.apply_in_memory(self._records, envelope, time.time(), Environment())
        if refusal := outcome.receipt.refusal:
            raise errors.named(refusal.code)(refusal.message)
        assert outcome.decision
        return outcome.decision

    def _ask(self, body: dict[str, Any]) -> Decision:
        question = template_files.question(body).model_copy(update=_IGNORED_FIELDS)
        asked = self._apply(_AGENT, Ask(question=question))
        if asked.id not in self.ids:
            self.ids.append(asked.id)
            if asked.status == "pending":
                self._reply_to(asked)
        return decision_json(asked)

    def _reply_to(self, asked: Stored) -> None:
        if not self.replies:
            raise AssertionError(f"The script has no reply left for {asked.question!r}.")
        if not isinstance(reply := self.replies.pop(0), Silence):
            try:
                self._apply(_PERSON, _to_command(reply, asked))
            except errors.DecideError as error:
                raise AssertionError(f"The service would refuse {reply}: {error}") from None

    def take(self, call: Call) -> Any:
        match call.method, call.path.split("/")[2:]:
            case "POST", ["decisions"]:
                return self._ask(call.body)
            case "POST", ["decisions", name, "cancel"]:
                cancellation = Cancellation(decision_id=name, reason=call.body["reason"])
                return decision_json(self._apply(_AGENT, cancellation))
            case "POST", ["decisions", name, "use"]:
                return decision_json(self._apply(_AGENT, Use(decision_id=name)))
            case "POST", ["decisions", name, "outcome"]:
                outcome = ReportOutcome(decision_id=name, **call.body)
                return decision_json(self._apply(_AGENT, outcome))
            case "GET", ["decisions", name]:
                if (record := self.record(name)).status == "pending" and call.wait:
                    raise errors.NoAnswer("No answer yet: the script says so.", record)
                return record
            case "GET", ["policy"]:
                return {"never_auto": []}
        raise errors.Unreachable(f"The stand-in does not serve {call.method} {call.path}.")


class _Scripted:
    _service: _Service

    @property
    def asked(self) -> list[Decision]:
        """The record of each question so far, in order."""
        return [self._service.record(each) for each in self._service.ids]


class ScriptedClient(_Scripted, Client):
    """A `Client` that approves, asks, waits and cancels with no service."""

    def __init__(self, *replies: Scripted) -> None:
        super().__init__()
        self._service = _Service(replies)

    def _take(self, step: Step) -> Any:
        return self._service.take(step) if isinstance(step, Call) else super()._take(step)


class AsyncScriptedClient(_Scripted, AsyncClient):
    """`ScriptedClient`, with every method a coroutine."""

    def __init__(self, *replies: Scripted) -> None:
        super().__init__()
        self._service = _Service(replies)

    async def _take(self, step: Step) -> Any:
        return self._service.take(step) if isinstance(step, Call) else await super()._take(step)
