"""What a hook's handler works with: the event, a client, and the time that is left."""

import json
import time
from dataclasses import dataclass
from typing import Any

from decide.client import Cancelled, Client, Decision, NoAnswer, Unreachable
from decide.client.operations import record_in, stop_waiting, unanswered
from decide.client.transport import Call
from decide.domain.text import shorten, well_formed
from decide.domain.views.calls import edit_in

Json = dict[str, Any]

SESSION_LABEL = "session:"
PERMISSION_LABEL = "permission"
"""The label of a permission prompt. The agenda leaves these out, since each serves one call."""
_PATIENCE = 3.0


@dataclass(frozen=True)
class Session:
    client: Client
    event: Json
    give_up: float

    @property
    def label(self) -> str:
        return SESSION_LABEL + shorten(str(self.event.get("session_id", "unknown")), 100)

    @property
    def time_left(self) -> float:
        return max(self.give_up - time.monotonic(), 0)

    def look_up(self, path: str) -> Any:
        """Fetches a path with a short timeout, so that a hung service cannot stall the agent."""
        return self.client.transport.send(Call("GET", path, patience=_PATIENCE))

    def person_is_away(self) -> bool:
        return bool(self.look_up("/v1/away")["away"])

    def outcome(self, asked: Decision) -> Decision:
        """The record once it is settled, or as it stands at the hook's deadline."""
        try:
            return self.client.wait(asked.id, self.time_left, stop_waiting)
        except (NoAnswer, Cancelled) as error:
            return record_in(error)
        except Unreachable:
            return asked

    def output(self, **fields: Any) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.event["hook_event_name"], **fields}}


def sendable(value: Json) -> Json:
    """Part of a hook's event, with any half of an emoji replaced so that it can be sent."""
    mended: Json = json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    return mended


def summary(record: Decision) -> str:
    """One line about a decision, for a model."""
    line = f"{record.id}: {shorten(record.question, 200)}"
    if record.status == "pending":
        said = "".join(f" {e['by']} asks: {shorten(e['text'], 2000)}" for e in unanswered(record))
        how = f' Reply with: decide comment {record.id} "..."' if said else ""
        return f"{line} (no answer yet){said}{how}"
    if record.status == "cancelled":
        reason = shorten(record.cancel_reason or "", 300)
        return f"{line} was cancelled by {record.cancelled_by}. {reason}"
    why = f" because: {shorten(record.rationale, 600)}" if record.rationale else ""
    if record.source:
        return f"{line} (tracked in conversation, so nobody vouches for it){why}"
    by = f"{record.resolved_by}, {record.authority}"
    refused = " NOT APPROVED: do not go ahead." if record.approved is False else ""
    edit = f" EDITED: use the args in `decide show {record.id} --json`." if edit_in(record) else ""
    return f"{line} -> {shorten(record.answer or '', 600)} ({by}){why}{refused}{edit}"
