"""Each address has a stream of mail."""

import json

from pydantic_core import to_json

from decide.domain import limits
from decide.domain.model.team import Visibility
from decide.domain.views.schemas import MailJson, Page
from decide.store import keys
from decide.store.decisions import reader
from decide.store.queues import pages
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


def post(commit: Commit, address: str, mail: MailJson, now: float) -> None:
    key = keys.mail(address)
    oldest = int((now - limits.MAIL_RETENTION) * 1000)
    fields = ("event", mail["event"], "decision_id", mail["decision_id"] or "")
    encoded = to_json(mail).decode()
    commit.write("XADD", key, "MINID", "~", str(oldest), "*", *fields, "json", encoded)
    commit.write("EXPIRE", key, str(limits.MAIL_RETENTION))


def keep_in_redis(commit: Commit, address: str) -> None:
    """Keeps this mailbox out of the archive, because its agent reads the stream itself."""
    commit.write("SET", keys.reads_mail_directly(address), "1", "EX", str(limits.MAIL_RETENTION))


async def page(
    client: Redis, visibility: Visibility, limit: int, cursor: str | None
) -> Page[MailJson]:
    """One page of the caller's mail, newest first, without any on what they may no longer see."""
    mail = await pages.page(client, keys.mail(visibility.actor.name), limit, cursor, _mail)
    if not visibility.hidden:
        return mail
    hidden = await reader.hidden_among(
        client, visibility, (e["decision_id"] for e in mail["items"])
    )
    items = [each for each in mail["items"] if each["decision_id"] not in hidden]
    return {"items": items, "next_cursor": mail["next_cursor"], "total": None}


def _mail(entry_id: str, fields: dict[str, str]) -> MailJson:
    mail: MailJson = json.loads(fields["json"]) | {"id": entry_id}
    return mail
