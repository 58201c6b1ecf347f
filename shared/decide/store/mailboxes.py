"""Each address has a stream of mail."""

import json
import re

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.shapes import MailJson, Page
from decide.store import keys
from decide.store.commit import Commit
from decide.store.connection import Redis


def post(commit: Commit, address: str, mail: MailJson, now: float) -> None:
    key, oldest = keys.mail(address), int((now - limits.MAIL_RETENTION) * 1000)
    fields = ("event", mail["event"], "decision_id", mail["decision_id"] or "")
    encoded = json.dumps(mail, ensure_ascii=False)
    commit.write("XADD", key, "MINID", "~", str(oldest), "*", *fields, "json", encoded)
    commit.write("EXPIRE", key, str(limits.MAIL_RETENTION))


def checked_entry_id(text: str, what: str) -> str:
    if not re.fullmatch(r"[0-9]{1,18}(-[0-9]{1,18})?", text):
        raise BadInput(f"{what} must be an ID that the service gave, like 1767225600000-0.")
    return text


async def page(client: Redis, address: str, limit: int, cursor: str | None) -> Page[MailJson]:
    """The newest first."""
    key = keys.mail(address)
    start = f"({checked_entry_id(cursor, 'The cursor')}" if cursor else "+"
    rows = await client.xrevrange(key, start, "-", limit + 1)
    items: list[MailJson] = [json.loads(fields["json"]) | {"id": at} for at, fields in rows[:limit]]
    return {
        "items": items,
        "next_cursor": rows[limit - 1][0] if len(rows) > limit else None,
        "total": await client.xlen(key),
    }
