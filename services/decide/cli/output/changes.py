"""Says what a change did. It claims a notice only once the notifier has recorded it."""

import contextlib

from decide.cli.common import client, note, say, say_json
from decide.cli.output import layouts
from decide.client import DecideError, Decision
from decide.client.steps import about

_WAIT_FOR_NOTIFIER = 2.0
_WAIT_FOR_BRIDGE = 5.0


def with_blocks_confirmed(record: Decision) -> Decision:
    """Where work is tracked in Beads, waits a little for the bridge to block it there too."""
    if any(block["in_beads"] == "owed" for block in record.blocks):
        with contextlib.suppress(DecideError):
            path = about(record.id, "blocks")
            fresh = client().call("GET", path, wait=_WAIT_FOR_BRIDGE)
            return Decision.from_json(fresh | {"replayed": record.replayed})
    return record


def warn_of_strangers(record: Decision) -> None:
    if record.status == "pending" and (unknown := ", ".join(record.unknown_assignees)):
        note(f"⚠ No person has a token or contact as {unknown}. If that is a slip: decide assign")
    if record.status == "pending" and (unknown := ", ".join(record.unknown_not_by)):
        note(f"⚠ --not-by bars nobody as {unknown}: no person has a token or contact by that name.")


def notices(record: Decision, revision: int, leave_out: str | None = None) -> list[str]:
    """Lines that say who was told of the event with this revision number."""
    path = about(record.id, "deliveries")
    try:
        report = client().call("GET", path, wait=_WAIT_FOR_NOTIFIER, revision=revision)
    except DecideError:
        return layouts.notices(None)  # The change itself is committed, and that is the result.
    report["deliveries"] = [each for each in report["deliveries"] if each["to"] != leave_out]
    return layouts.notices(report)


def changed(record: Decision, as_json: bool, headline: list[str] | None = None) -> None:
    """Prints a changed decision, what became of its work, and who was told."""
    if as_json:
        say_json(record)
        return
    say(*(headline or layouts.settled(record)))
    if effects := layouts.consequences(record) + notices(record, record.revision):
        say("", *effects)
