"""Prints the result of a command that changed a decision, and who was notified of it."""

import contextlib

from decide.cli.common import client, note, say, say_json
from decide.cli.output import layouts
from decide.client import DecideError, Decision
from decide.client.steps import decision_path

_WAIT_FOR_NOTIFIER = 2.0
_WAIT_FOR_BRIDGE = 5.0


def wait_for_beads_blocks(record: Decision) -> Decision:
    """Waits briefly for queued ("owed") blocks to reach the Beads tracker. Returns the record."""
    if any(block["in_beads"] == "owed" for block in record.blocks):
        with contextlib.suppress(DecideError):
            path = decision_path(record.id, "blocks")
            fresh = client().call("GET", path, wait=_WAIT_FOR_BRIDGE)
            return Decision.from_json(fresh | {"replayed": record.replayed})
    return record


def warn_of_unknown_names(record: Decision) -> None:
    if record.status == "pending" and (unknown := ", ".join(record.unknown_assignees)):
        note(f"⚠ No person has a token or contact as {unknown}. If that is a slip: decide assign")
    if record.status == "pending" and (unknown := ", ".join(record.unknown_not_by)):
        note(f"⚠ --not-by bars nobody as {unknown}: no person has a token or contact by that name.")


def notices(record: Decision, revision: int, leave_out: str | None = None) -> list[str]:
    """Lists who was notified of event number `revision`, waiting briefly for the notifier."""
    path = decision_path(record.id, "deliveries")
    try:
        report = client().call("GET", path, wait=_WAIT_FOR_NOTIFIER, revision=revision)
    except DecideError:
        return layouts.notices(None)  # The change itself is committed, and that is the result.
    report["deliveries"] = [each for each in report["deliveries"] if each["to"] != leave_out]
    return layouts.notices(report)


def print_change(record: Decision, as_json: bool, headline: list[str] | None = None) -> None:
    """Prints a changed decision, what became of its work, and who was told."""
    if as_json:
        say_json(record)
        return
    say(*(headline or layouts.settled(record)))
    if effects := layouts.consequences(record) + notices(record, record.revision):
        say("", *effects)
