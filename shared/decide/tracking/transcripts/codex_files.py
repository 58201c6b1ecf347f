"""Finds the start of a Codex conversation, which a rewind or a fork leaves in an earlier file."""

import re
from pathlib import Path
from typing import Any, NamedTuple


class Start(NamedTuple):
    """A reference to the earlier file whose first records begin this conversation."""

    file_id: str
    records: int
    """The exclusive end of the inherited records, which are numbered across files."""
    thread: object
    """The ID of the later file's thread. It differs from the earlier file's after a fork."""


def parse_start(record: dict[str, Any]) -> Start | None:
    """Returns the reference to an earlier file, if this is a session header that has one."""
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
