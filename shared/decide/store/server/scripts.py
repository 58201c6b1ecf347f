"""The Lua scripts in `store/lua/`. Each starts by listing its keys and arguments."""

from functools import cache
from importlib.resources import files
from typing import Literal

from decide.store.server.client import Redis, Script

Name = Literal[
    "commit",
    "claim_contacts",
    "claim_timers",
    "count_by_project",
    "evict",
    "load_records",
    "next_timer",
    "note_evicted",
    "read_decisions",
    "remove_if_unchanged",
]

_USE_THE_BLOOM_FILTER = ("load_records", "note_evicted")


@cache
def _source(name: Name) -> str:
    parts = ["bloom_filter", name] if name in _USE_THE_BLOOM_FILTER else [name]
    return "".join((files("decide.store") / "lua" / f"{part}.lua").read_text() for part in parts)


def script(client: Redis, name: Name) -> Script:
    """The script, ready to call. redis-py loads it again whenever Redis has forgotten it."""
    return client.register_script(_source(name))
