"""Entries that could not be applied, each with its reason."""

from decide.domain import limits
from decide.store import keys
from decide.store.commit import Commit, Entry


def _as_text(raw: str) -> str:
    return raw.encode(errors="surrogateescape").decode(errors="backslashreplace")


def bury(commit: Commit, entry: Entry, reason: str, now: float) -> None:
    payload = entry.fields["json"] if "json" in entry.fields else repr(entry.fields)
    if len(payload) > limits.BODY_BYTES:
        reason += f" Only its first {limits.BODY_BYTES:,} characters are kept here."
    fields = {
        "stream": entry.stream,
        "entry": entry.id,
        "reason": _as_text(reason),
        "json": _as_text(payload[: limits.BODY_BYTES]),
    }
    pairs = (part for pair in fields.items() for part in pair)
    commit.write("XADD", keys.DEAD_LETTERS, "MAXLEN", str(limits.DEAD_LETTERS_KEPT), "*", *pairs)
    oldest = int((now - limits.DEAD_LETTER_RETENTION) * 1000)
    commit.write("XTRIM", keys.DEAD_LETTERS, "MINID", str(oldest))
