"""The built-in mailboxes: one Redis stream of notifications for each agent and person."""

import json

from pydantic_core import to_json

from decide.domain import limits
from decide.domain.model.decision import Decision
from decide.domain.model.team import Visibility
from decide.domain.stored import digest
from decide.domain.text import folded
from decide.domain.views.schemas import MailJson, Page
from decide.store import keys
from decide.store.decisions import reader
from decide.store.queues import pages
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


def _project_digest(project: str | None) -> str:
    """A hash of the project's name, so that redacting the name leaves no copy in the mail."""
    return digest(folded(project or ""))[:8]


def post(
    commit: Commit, address: str, mail: MailJson, now: float, about: Decision | None = None
) -> None:
    key = keys.mail(address)
    oldest = int((now - limits.MAIL_RETENTION) * 1000)
    fields: tuple[str, ...] = ("event", mail["event"], "decision_id", mail["decision_id"] or "")
    if about:
        fields += ("project", _project_digest(about.place.project))
    encoded = to_json(mail).decode()
    commit.write("XADD", key, "MINID", "~", str(oldest), "*", *fields, "json", encoded)
    commit.write("EXPIRE", key, str(limits.MAIL_RETENTION))


def keep_in_redis(commit: Commit, address: str) -> None:
    """Keeps this mailbox out of the archive, because its agent reads the stream itself."""
    commit.write("SET", keys.reads_mail_directly(address), "1", "EX", str(limits.MAIL_RETENTION))


async def page(
    client: Redis, visibility: Visibility, limit: int, cursor: str | None
) -> Page[MailJson]:
    """One page of the caller's mail, newest first, except about decisions now hidden from them."""
    hidden_projects = set(map(_project_digest, visibility.hidden))
    maybe_hidden = []

    def read(entry_id: str, fields: dict[str, str]) -> MailJson:
        # Only these decisions are checked below. Checking all would mean reading the archive.
        if "project" not in fields or fields["project"] in hidden_projects:
            maybe_hidden.append(fields["decision_id"])
        mail: MailJson = json.loads(fields["json"]) | {"id": entry_id}
        return mail

    unfiltered = await pages.page(client, keys.mail(visibility.actor.name), limit, cursor, read)
    if not visibility.hidden:
        return unfiltered
    hidden = await reader.hidden_among(client, visibility, maybe_hidden)
    items = [mail for mail in unfiltered["items"] if mail["decision_id"] not in hidden]
    return {"items": items, "next_cursor": unfiltered["next_cursor"], "total": None}
