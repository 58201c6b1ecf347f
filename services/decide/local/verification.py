"""`decide doctor --verify-history`."""

from __future__ import annotations

from typing import Any

from decide.cli.common import note, show
from decide.domain.text import counted
from decide.domain.times import iso, to_the_second
from decide.local.direct import as_operator
from decide.store.progress import once_a_second


def run(kept_head: str | None, as_json: bool) -> int:
    from decide.store.archive.links import Head
    from decide.store.operations import verifying

    head = None if kept_head is None else Head.parse(kept_head)
    found = as_operator(lambda redis: verifying.verify(redis, head, once_a_second(note)))
    report = {
        "ok": not found.faults,
        "decisions": found.decisions,
        "head": str(found.head) if found.head.number else None,
        "redactions": found.redactions,
        "erased_by_day": found.erased_by_day,
        "last_erased": [
            {"decision_id": link.decision_id, "at": iso(link.at)} for link in found.last_erased
        ],
        "recovered_at": [iso(moment) for moment in found.recovered_at],
        "fault_count": found.fault_count,
        "faults": [
            {"decision_id": fault.decision_id or None, "what": fault.what} for fault in found.faults
        ],
    }
    show(report, as_json, _lines)
    return 1 if found.faults else 0


def _lines(report: dict[str, Any]) -> list[str]:
    if report["ok"]:
        lines = [f"✓ The history is as decide wrote it: {counted(report['decisions'], 'decision')}"]
        lines += [f"  Head: {report['head']}"] if report["head"] else []
    else:
        lines = [f"✗ The history does not verify: {counted(report['fault_count'], 'fault')}"]
        lines += [f"  {fault['what']}" for fault in report["faults"]]
    if unnamed := report["fault_count"] - len(report["faults"]):
        lines.append(f"  … and {unnamed:,} more")
    if report["redactions"]:
        lines.append(f"  On record: {counted(report['redactions'], 'redaction')}")
    if erased := sum(report["erased_by_day"].values()):
        since = min(report["erased_by_day"])
        lines.append(f"  Erased under `keep_for` since {since}: {erased:,}. The latest:")
        lines += [
            f"    {each['decision_id']} at {to_the_second(each['at'])}"
            for each in report["last_erased"][-5:]
        ]
    return lines + [
        f"⚠ At {to_the_second(moment)}, `doctor --recover` accepted the loss of a store."
        for moment in report["recovered_at"]
    ]
