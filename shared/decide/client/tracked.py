"""Saves the decisions that were found in a conversation's transcript to the service.

If the user has rewound the conversation, decisions saved from the removed messages are withdrawn.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from decide.client.clients import Client
from decide.domain import limits
from decide.domain.errors import BadSettings
from decide.tracking import Tracked, cache
from decide.tracking.transcripts.files import Transcript


class Saved(NamedTuple):
    decisions: list[Tracked]
    """As the service has them now: with its IDs, and with people's corrections."""
    new: int
    changed: int
    """How many decisions saved earlier are now certain, superseded, withdrawn or restored."""


def save(
    client: Client, decisions: Sequence[Tracked], transcript: Transcript, project: str | None
) -> Saved:
    def send(**part: Any) -> dict[str, dict[str, Any]]:
        body = {"decisions": [], "source": transcript.name, "project": project, **part}
        return dict(client.call("POST", "/v1/tracked", body))

    size = limits.TRACKED_AT_ONCE
    taken_back = _find_rewound_ids(decisions, transcript, project)
    stored: dict[str, dict[str, Any]] = {}
    for at in range(0, len(taken_back), size):
        stored |= send(taken_back=taken_back[at : at + size])
    for at in range(0, len(decisions), size):
        stored |= send(decisions=decisions[at : at + size])
    kept = [each for each in decisions if stored[each["id"]]["status"] != "cancelled"]
    new = sum(each["new"] for each in stored.values())
    changed = sum(each["changed"] for each in stored.values())
    return Saved([_merge_stored_fields(each, stored) for each in kept], new, changed)


def _find_rewound_ids(
    decisions: Sequence[Tracked], transcript: Transcript, project: str | None
) -> list[str]:
    """Returns the IDs of decisions saved earlier from messages that a rewind has since removed.

    It also caches which message each current decision came from, for later calls.
    """

    def key(message_id: str) -> str:
        return f"saved {project} {message_id}"

    if not (transcript.message_ids or transcript.taken_back):
        return []
    by_message = defaultdict[str, set[str]](set)
    for each in decisions:
        if message_id := transcript.message_ids.get(each["message_index"]):
            by_message[key(message_id)].add(each["id"])
    # The cache is optional, so that an agent with no writable data folder can still save.
    rewound: Iterable[list[str]] = []
    with contextlib.suppress(BadSettings), cache.opened() as id_cache:
        cached = id_cache.get(by_message)
        id_cache.put(
            {name: sorted({*ids, *cached.get(name, ())}) for name, ids in by_message.items()}
        )
        rewound = id_cache.get(map(key, transcript.taken_back)).values()
    return sorted({name for ids in rewound for name in ids} - {each["id"] for each in decisions})


def _merge_stored_fields(decision: Tracked, stored: dict[str, dict[str, Any]]) -> Tracked:
    def stored_id(name: str | None) -> str | None:
        return stored[name]["id"] if name in stored else None

    own = stored[decision["id"]]
    return {
        **decision,
        "id": own["id"],
        "content": own["content"],
        "rationale": own["rationale"] or None,
        "certain": own["certain"],
        "state": "CURRENT" if own["status"] == "resolved" else "SUPERSEDED",
        "supersedes": stored_id(decision["supersedes"]),
        "superseded_by": stored_id(decision["superseded_by"]),
    }
