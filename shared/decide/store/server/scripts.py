"""The Lua scripts in `store/lua/`. Each starts by listing its keys and arguments."""

from functools import cache
from importlib.resources import files
from typing import Literal

from decide.store.server.client import Redis, Script

Name = Literal["commit", "claim_contacts", "claim_timers", "remove_if_unchanged"]


@cache
def _source(name: Name) -> str:
    return (files("decide.store") / "lua" / f"{name}.lua").read_text()


def script(client: Redis, name: Name) -> Script:
    """The script, ready to call. redis-py loads it again whenever Redis has forgotten it."""
    return client.register_script(_source(name))
