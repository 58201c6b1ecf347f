"""Makes the IDs of decisions."""

import hashlib
from collections.abc import Iterator
from itertools import count

from decide.domain.model.decision import ID_LENGTH, ID_PREFIX, Decision
from decide.domain.rules.ledger import Ledger

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


def candidate_ids(seed: str) -> Iterator[str]:
    """The IDs to try for a seed. They are the same each time, since a rule may run again."""
    for attempt in count():
        noise = hashlib.sha256(f"{seed}:{attempt}".encode()).digest()[:ID_LENGTH]
        yield ID_PREFIX + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in noise)


def new_id(ledger: Ledger, seed: str) -> str:
    return next(free for free in candidate_ids(seed) if not ledger.get(Decision, free))
