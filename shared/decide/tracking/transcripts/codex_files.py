"""Finds the start of a Codex conversation, which a rewind or a fork leaves in an earlier file."""

import re
from pathlib import Path
from typing import Any, NamedTuple


class Start(NamedTuple):
    """The first records of another file, with which this one's conversation begins."""

    file_id: str
    records: int
    """Records are numbered across the files. Those below this number count."""
    thread: object


def named_by(record: dict[str, Any]) -> Start | None:
    match record:
        case {
            "type": "session_meta",
            "payload": {
                "history_base": {"thread_id": str(name), "end_ordinal_exclusive": int(end)}
            },
        } if re.fullmatch(r"[\w-]{1,80}", name):
            return Start(name, end, record["payload"].get("id"))
    return None


def find(start: Start, later: Path) -> Path | None:
    """The earlier file: beside the later one, or in the folder of another day."""
    name = f"rollout-*{start.file_id}.jsonl"
    paths = list(later.parent.glob(name))
    for folder in later.parents[:4]:
        if not paths and folder.name in ("sessions", "archived_sessions"):
            paths += folder.parent.glob(f"sessions/*/*/*/{name}")
            paths += folder.parent.glob(f"archived_sessions/{name}")
    return min(paths, default=None)
