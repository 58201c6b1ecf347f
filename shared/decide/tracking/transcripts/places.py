"""Numbers a transcript's messages, and gives each a digest of all that came before it."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from decide.tracking.transcripts.messages import Message

_DIGEST_CHARS = 20_000
"""How many characters of a message go into the digest."""


class Place(NamedTuple):
    """A message, and where it stands in its conversation."""

    message: Message
    number: int
    """Counts text messages from 0. An answer at a prompt has the number of the one before it."""
    history: str
    """A digest of all earlier messages, which stays the same as the transcript grows."""


def by_conversation(messages: Iterable[Message]) -> Iterator[Iterator[Place]]:
    """The places of each conversation in turn. Most transcripts hold only one."""
    for _, numbered in groupby(_number_messages(messages), itemgetter(0)):
        yield map(itemgetter(1), numbered)


def _number_messages(messages: Iterable[Message]) -> Iterator[tuple[int, Place]]:
    conversation = 0
    number = -1
    before = hashlib.blake2b(digest_size=16)
    for message in messages:
        if message.opens is not None:
            conversation += 1
            before = hashlib.blake2b(message.opens.encode(errors="replace"), digest_size=16)
        if not message.answers:
            number += 1
        yield conversation, Place(message, max(number, 0), before.hexdigest())
        said = repr(message.answers) if message.answers else message.text[:_DIGEST_CHARS]
        before.update(said.encode(errors="replace"))
