"""`decide doctor --recover`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from decide.cli.common import note, show
from decide.domain.text import counted
from decide.domain.times import iso, to_the_second
from decide.local.direct import as_operator
from decide.store.progress import once_a_second

if TYPE_CHECKING:
    from decide.store.recovery.merging import Findings


def run(as_json: bool) -> None:
    from decide.store.recovery import reconciling

    mismatch, archive_position, findings = as_operator(
        lambda redis: reconciling.recover(redis, once_a_second(note))
    )
    archived_until = iso(archive_position / 1e6) if archive_position else None
    report = {
        "found": mismatch,
        "archived_until": archived_until,
        "may_be_lost": _losses(mismatch, archived_until, findings),
        "overruled": findings.overruled,
        "cancelled": findings.cancelled,
        "dead_letters": findings.set_aside,
    }
    show(report, as_json, _lines)


def _losses(mismatch: str | None, archived_until: str | None, findings: Findings) -> list[str]:
    since = f" after {to_the_second(archived_until)}" if archived_until else ""
    losses = []
    if mismatch == "redis is behind":
        losses += [
            f"Any question, answer or revocation{since}. If one may matter, repeat it.",
            "Unread mail, and the work graph: run `decide import` again if you use it.",
        ]
    if mismatch == "archive is behind":
        losses.append(
            f"Decisions that changed{since} and had left Redis: their answers, reversals, keys "
            "and held work."
            if archived_until
            else "Every decision that had left Redis, with its key and any work that it held."
        )
    if mismatch:
        losses.append("Which approvals were used. Any that looks unused has to be asked for again.")
    if findings.overruled:
        losses.append(f"Second answers, where the first stands: {', '.join(findings.overruled)}")
    if findings.cancelled:
        losses.append(f"How these ended, so they are cancelled: {', '.join(findings.cancelled)}")
    if findings.set_aside:
        queued = counted(findings.set_aside, "queued command")
        losses.append(f"{queued}, which may have been applied already. See `decide dead-letters`.")
    return losses


def _lines(report: dict[str, Any]) -> list[str]:
    if not report["found"]:
        return ["✓ Redis and the archive agreed. The indexes are rebuilt, and nothing is lost."]
    losses = [f"  - {loss}" for loss in report["may_be_lost"]]
    if report["found"] == "redis is behind":
        losses.append(
            "People, tokens and rules came from the archive. If others can edit it, check them."
        )
    return ["✓ Recovered: Redis and the archive agree again.", "This may be lost:", *losses]
