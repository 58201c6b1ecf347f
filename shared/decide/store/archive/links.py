"""The links of the history's hash chain, and how they are signed.

Each save of a decision adds a link. Its signature (an HMAC) covers the decision and the previous
link's signature, so nobody who lacks the key can change, remove or reorder anything unnoticed.
"""

import hashlib
import hmac
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from decide.domain.errors import BadInput

Action = Literal["saved", "redacted", "erased", "found altered", "recovered"]
"""`found altered` says that the row which a save replaced did not match its own link."""


class Head(NamedTuple):
    """The latest link. It vouches for all that came before it."""

    number: int = 0
    signature: str = ""

    def __str__(self) -> str:
        return f"{self.number}:{self.signature}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{32})", text.strip().lower())):
            raise BadInput("A head is a number, a colon and 32 hex digits, as `status` shows it.")
        return cls(int(match[1]), match[2])


class Entry(NamedTuple):
    """What a new link is for."""

    action: Action
    decision_id: str = ""
    record: str = ""
    history: str = ""


class Link(NamedTuple):
    """A row of `tables.chain`."""

    number: int
    at: int
    """Seconds since the epoch."""
    action: Action
    decision_id: str
    key_id: str
    digest: str
    """A hash of the decision and its events. It is keyed, so redacted text cannot be guessed."""
    signature: str

    @property
    def head(self) -> Head:
        return Head(self.number, self.signature)


def _mac(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode(errors="replace"), "sha256").hex()[:32]


def _signed_text(previous: Head, link: Link) -> str:
    return " ".join(map(str, ("link", previous, *link[:-1])))


class Keyring:
    """The keys that links may have been signed with. The first signs new ones."""

    def __init__(self, keys: Sequence[str]) -> None:
        encoded = [key.encode(errors="replace") for key in keys]
        self._by_id = {hashlib.sha256(key).hexdigest()[:8]: key for key in encoded}

    def has_key_of(self, link: Link) -> bool:
        return link.key_id in self._by_id

    def _digest(self, key_id: str, record: str, history: str) -> str:
        return _mac(self._by_id[key_id], f"decision {len(record)} {record}{history}")

    def new_link(self, previous: Head, at: int, entry: Entry) -> Link:
        key_id = next(iter(self._by_id))
        digest = self._digest(key_id, entry.record, entry.history)
        link = Link(previous.number + 1, at, entry.action, entry.decision_id, key_id, digest, "")
        return link._replace(signature=_mac(self._by_id[key_id], _signed_text(previous, link)))

    def is_signed(self, previous: Head, link: Link) -> bool:
        return link.signature == _mac(self._by_id[link.key_id], _signed_text(previous, link))

    def contradicts(self, link: Link, record: str, history: str) -> bool:
        """Whether the link is for other content. Without its key, that cannot be told."""
        return self.has_key_of(link) and link.digest != self._digest(link.key_id, record, history)


class Signer(NamedTuple):
    """What a transaction needs in order to add links."""

    keyring: Keyring
    known_head: Head
    """The latest link that Redis knows of."""
