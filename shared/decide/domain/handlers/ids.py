"""Makes the IDs of decisions and of standing rules."""

import hashlib
from collections.abc import Iterator
from itertools import count

from decide.domain.handlers.ledger import Ledger
from decide.domain.model.decision import ID_LENGTH, ID_PREFIX, Decision
from decide.domain.stored import UsedId
from decide.domain.tool_calls.rules import RULE_PREFIX, Rule

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
"""Crockford's base 32, which leaves out letters that are easily misread."""


def candidate_ids(seed: str, prefix: str = ID_PREFIX) -> Iterator[str]:
    """Yields IDs derived from the seed, so that a handler that is rerun picks the same one."""
    for attempt in count():
        hashed = hashlib.sha256(f"{seed}:{attempt}".encode()).digest()[:ID_LENGTH]
        yield prefix + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in hashed)


def new_id(ledger: Ledger, seed: str) -> str:
    """The first free decision ID. `UsedId` also rules out those of archived decisions."""
    unused = (candidate for candidate in candidate_ids(seed) if not ledger.get(UsedId, candidate))
    return next(free for free in unused if not ledger.get(Decision, free))


def new_rule_id(ledger: Ledger) -> str:
    candidates = candidate_ids(ledger.seed, RULE_PREFIX)
    return next(free for free in candidates if not ledger.get(Rule, free))
