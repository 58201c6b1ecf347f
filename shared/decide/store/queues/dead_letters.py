"""Dead letters: stream entries that could not be applied, each with the reason."""

from decide.domain import limits
from decide.domain.errors import Conflict, NotFound
from decide.domain.times import iso
from decide.domain.views.schemas import DeadLetterJson, Page
from decide.store import keys
from decide.store.queues import pages
from decide.store.server.client import Redis
from decide.store.server.commit import Commit, Entry, entry_time


def _escape_invalid_utf8(raw: str) -> str:
    return raw.encode(errors="surrogateescape").decode(errors="backslashreplace")


def add(commit: Commit, entry: Entry, reason: str, now: float) -> None:
    """Makes the commit keep an entry that could not be applied, with the reason."""
    payload = entry.fields["json"] if "json" in entry.fields else repr(entry.fields)
    if len(payload) > limits.BODY_BYTES:
        reason += f" Only its first {limits.BODY_BYTES:,} characters are kept here."
    fields = {
        "stream": entry.stream,
        "entry": entry.id,
        "reason": _escape_invalid_utf8(reason),
        "json": _escape_invalid_utf8(payload[: limits.BODY_BYTES]),
    }
    pairs = (part for pair in fields.items() for part in pair)
    commit.write("XADD", keys.DEAD_LETTERS, "MAXLEN", str(limits.DEAD_LETTERS_KEPT), "*", *pairs)
    oldest = int((now - limits.DEAD_LETTER_RETENTION) * 1000)
    commit.write("XTRIM", keys.DEAD_LETTERS, "MINID", str(oldest))


def _letter(letter_id: str, fields: dict[str, str]) -> DeadLetterJson:
    return {
        "id": letter_id,
        "at": iso(entry_time(letter_id)),
        "stream": fields["stream"],
        "reason": fields["reason"],
        "json": fields["json"],
    }


async def page(client: Redis, limit: int, cursor: str | None) -> Page[DeadLetterJson]:
    return await pages.page(client, keys.DEAD_LETTERS, limit, cursor, _letter)


async def get(client: Redis, letter_id: str) -> DeadLetterJson:
    pages.checked_entry_id(letter_id, "A dead letter's ID")
    for entry in await client.xrange(keys.DEAD_LETTERS, letter_id, letter_id, 1):
        return _letter(*entry)
    raise NotFound(f"There is no dead letter {letter_id}. See `decide dead-letters`.")


async def remove(client: Redis, letter_id: str, *, retry: bool) -> DeadLetterJson:
    """Deletes a dead letter. With `retry` it goes back onto its stream first."""
    letter = await get(client, letter_id)
    if retry and letter["stream"] == keys.EVENTS:
        raise Conflict(
            "This is an unreadable entry of the events stream. It can only be discarded."
        )
    # Sent before it is deleted: a crash between the two repeats it, and does not lose it.
    if retry:
        await client.xadd(letter["stream"], {"json": letter["json"]})
    await client.xdel(keys.DEAD_LETTERS, letter["id"])
    return letter
