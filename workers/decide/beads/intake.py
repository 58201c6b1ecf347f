"""Parses a stream entry into a command, or into the reason why it is invalid."""

import contextlib
import secrets
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic_core import from_json

from decide.domain import json_values, limits
from decide.domain.errors import BadInput, DecideError, TooLarge
from decide.domain.handlers.dispatch import Envelope
from decide.domain.handlers.requests import Ask
from decide.domain.model import names
from decide.domain.model.actors import Actor
from decide.domain.stored import NewerFormat, Refusal
from decide.domain.validation import parse
from decide.runtime import tracing
from decide.settings import template_files
from decide.store import keys
from decide.store.server.commit import Entry


@dataclass(frozen=True)
class Unusable:
    """An entry that holds no valid command, with whatever could be read about its sender."""

    refusal: Refusal
    sender: str | None = None
    key: str | None = None
    command_id: str | None = None
    reply_to: str | None = None

    @classmethod
    def of(cls, entry: Entry, refusal: Refusal) -> Self:
        """Wraps a refusal, with the command's ID and reply channel if the entry has them."""
        with contextlib.suppress(DecideError):
            body = _json_object(_payload(entry)) if entry.stream == keys.COMMANDS else {}
            if isinstance(body.get("id"), str) and isinstance(body.get("reply_to"), str):
                return cls(refusal, command_id=body["id"], reply_to=body["reply_to"])
        return cls(refusal)


def read(entry: Entry) -> Envelope | Unusable:
    sender = None
    key = None
    try:
        payload = _payload(entry)
        if entry.stream == keys.COMMANDS:
            return parse(Envelope, payload)
        body = _json_object(payload)
        sender = _sender(body)
        if isinstance(body.get("key"), str):
            key = body["key"][: limits.NAME_CHARS]
        json_values.must_read_exactly(payload, "The `json` field")
        command = Ask(question=template_files.question(body))
        actor = Actor(name=sender, role="agent")
        with tracing.asking(entry.fields.get("traceparent")) as traceparent:
            command_id = secrets.token_hex(16)
            return Envelope(id=command_id, actor=actor, command=command, traceparent=traceparent)
    except NewerFormat:
        raise  # Left for a worker of that release.
    except DecideError as error:
        unusable = Unusable.of(entry, Refusal(code=error.code, message=str(error)))
        return replace(unusable, sender=sender, key=key)


def _payload(entry: Entry) -> bytes:
    if "json" not in entry.fields:
        raise BadInput("The entry has no `json` field. Send: XADD decide:requests * json '{...}'")
    payload = entry.fields["json"].encode(errors="surrogateescape")
    if entry.stream == keys.REQUESTS and len(payload) > limits.BODY_BYTES:
        raise TooLarge(f"The entry has {len(payload):,} bytes; the limit is 1 MiB.")
    return payload


def _json_object(payload: bytes) -> dict[str, Any]:
    try:
        body = from_json(payload.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise BadInput(f"The `json` field is not JSON in UTF-8: {error}.") from None
    if not isinstance(body, dict):
        raise BadInput("The `json` field must hold an object.")
    return body


def _sender(body: dict[str, Any]) -> str:
    if not isinstance(sender := body.pop("requested_by", None), str):
        raise BadInput("Add `requested_by`: the address of the agent that asks.")
    return names.checked(sender, "requested_by")
