"""Verifies the archive against its hash chain, in constant memory, while the service may run."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from decide.domain.errors import BadSettings
from decide.domain.stored import FORMAT
from decide.domain.times import iso
from decide.store import keys
from decide.store.access import credentials
from decide.store.archive import access, attachments, chain, consistency, registry
from decide.store.archive.links import Head, Keyring, Link
from decide.store.archive.sql.database import Session
from decide.store.archive.sql.inspection import Fault
from decide.store.archive.streams import END, position
from decide.store.progress import Progress
from decide.store.server.client import Redis
from decide.store.upgrades import formats

_NAMED = 20
_DECISIONS_AT_ONCE = 500
_LINKS_AT_ONCE = 5000
_BEFORE_ALL = -(2**63)
_AFTER_ALL = 2**63


@dataclass
class Report:
    decisions: int = 0
    head: Head = field(default_factory=Head)
    redactions: int = 0
    erased_by_day: Counter[str] = field(default_factory=Counter)
    last_erased: deque[Link] = field(default_factory=lambda: deque(maxlen=_NAMED))
    recovered_at: list[int] = field(default_factory=list)
    """When an operator recovered from a store that was lost or older."""
    faults: list[Fault] = field(default_factory=list)
    """The first few, in the chain's order."""
    fault_count: int = 0

    def add(self, faults: Iterable[Fault]) -> None:
        new = list(faults)
        self.fault_count += len(new)
        self.faults = sorted([*self.faults, *new], key=lambda fault: fault.link)[:_NAMED]


async def verify(client: Redis, kept_head: Head | None, progress: Progress) -> Report:
    """`kept_head` is one that the operator noted earlier. It must still be on the chain."""
    if await formats.stored_format(client) < FORMAT:
        raise formats.needs_an_upgrade()
    report = Report()
    state, mismatch = await consistency.compare(client)
    if mismatch:
        report.add([Fault(0, "", consistency.REASONS[mismatch])])
    if state is None:
        if not mismatch:
            raise BadSettings("There is no archive here, so there is nothing to verify.")
        return report
    keyring = await chain.keyring(client)
    heads = {"that Redis has": await chain.head(client), "that you gave": kept_head}
    await _verify_decisions(report, keyring, progress)
    await _verify_links(report, keyring, progress)
    for whose, head in heads.items():
        if head and not await access.read_unchecked(partial(_is_on_the_chain, head)):
            what = f"The head {whose}, {head}, is not on the chain: it was cut short or replaced."
            report.add([Fault(head.number, "", what)])
    await _verify_attachments(report, progress)
    if not mismatch:
        report.add(await _differences_from_redis(client))
    return report


def _is_on_the_chain(head: Head, sql: Session) -> bool:
    return [link.head for link in sql.chain.after(head.number - 1, 1)] == [head]


async def _verify_decisions(report: Report, keyring: Keyring, progress: Progress) -> None:
    after = _BEFORE_ALL
    while page := await access.read_unchecked(
        lambda sql: sql.inspection.page(keyring, after, _DECISIONS_AT_ONCE)  # noqa: B023
    ):
        after = page.last_sort_key
        report.decisions += page.size
        report.add(page.faults)
        progress("Checking decisions", report.decisions)


def _read_links(keyring: Keyring, after: int, sql: Session) -> tuple[list[Link], list[Fault]]:
    links = sql.chain.after(after, _LINKS_AT_ONCE)
    return links, sql.inspection.removed(links) + sql.inspection.replaced_unseen(keyring, links)


async def _verify_links(report: Report, keyring: Keyring, progress: Progress) -> None:
    after = _BEFORE_ALL
    had_key = True
    while True:
        links, faults = await access.read_unchecked(partial(_read_links, keyring, after))
        for link in links:
            has_key = keyring.has_key(link.key_id)
            if (has_key or had_key) and (what := _why_broken(keyring, report.head, link)):
                faults.append(Fault(link.number, link.decision_id, what))
            had_key = has_key
            report.head = link.head
            report.redactions += link.action == "redacted"
            if link.action == "erased":
                report.erased_by_day[iso(link.at)[:10]] += 1
                report.last_erased.append(link)
            if link.action == "recovered":
                report.recovered_at.append(link.at)
        report.add(faults)
        progress("Checking links", report.head.number)
        if len(links) < _LINKS_AT_ONCE:
            return
        after = links[-1].number


def _why_broken(keyring: Keyring, previous: Head, link: Link) -> str:
    name = f"link {link.number:,}" + (f" ({link.decision_id})" if link.decision_id else "")
    if link.number != previous.number + 1:
        return f"What lay between link {previous.number:,} and {name} was removed."
    if not keyring.has_key(link.key_id):
        return (
            f"From {name} on, the chain is signed with a key that is not here. "
            f"Set DECIDE_HISTORY_KEY to it, or put back {chain.KEY_FILE}."
        )
    if not keyring.is_signed(previous, link):
        return f"The signature of {name} is wrong: it was altered, or put out of order."
    return ""


async def _verify_attachments(report: Report, progress: Progress) -> None:
    """A file's ID is a hash of its content, and is in its decision's record."""
    count = 0
    async for [upload] in access.pages(lambda sql, after: sql.attachments.after(after)):
        if upload.id != attachments.id_of(upload.uploader, upload.name, upload.content):
            report.add([Fault(report.head.number, "", f"The attachment {upload.id} was altered.")])
        count += 1
        progress("Checking attachments", count)


async def _differences_from_redis(client: Redis) -> list[Fault]:
    """People, tokens, rules and the log of access need no links, since Redis keeps them too."""
    names = await _registry_differences(client)
    if not await _has_the_same_access_log(client):
        names.add(keys.ACCESS_LOG)
    return [
        Fault(_AFTER_ALL, "", f"The archive's copy of {name} differs from Redis's.")
        for name in sorted(names)
    ]


async def _registry_differences(client: Redis) -> set[str]:
    """The keys that differ, leaving out those that Redis has changed since the archive's copy."""
    state, saved = await access.read_unchecked(lambda sql: (sql.state(), sql.registry.everything()))
    in_redis = await registry.read(client, sorted({*saved, *await registry.all_keys(client)}))
    differing = []
    for name, fields in in_redis.items():
        copy = saved.get(name, {})
        if name == keys.CREDENTIALS:  # Redis drops an expired one without logging a change.
            copy = credentials.unexpired(copy)
            fields = credentials.unexpired(fields)
        if copy != fields:
            differing.append(name)
    changed_at = await client.zmscore(keys.LAST_CHANGED, differing) if differing else []
    pairs = zip(differing, changed_at, strict=True)
    return {name for name, position in pairs if (position or 0) <= state.saved}


async def _has_the_same_access_log(client: Redis) -> bool:
    """Whether the archive's entries are Redis's first ones. It may lack the newest."""
    last_id = "0-0"
    while saved := await access.read_unchecked(
        lambda sql: sql.streams.between(keys.ACCESS_LOG, position(last_id), END, _LINKS_AT_ONCE)  # noqa: B023
    ):
        if saved != await client.xrange(keys.ACCESS_LOG, f"({last_id}", "+", len(saved)):
            return False
        last_id = saved[-1][0]
    return True
