"""Erases a redacted decision's text from mail, dead letters, receipts and the stores' logs."""

import asyncio
import contextlib
import json
from collections.abc import Collection, Mapping

import redis

from decide.domain.model.decision import Decision
from decide.domain.stored import Receipt
from decide.domain.text import REDACTED
from decide.domain.views import mail as mail_view
from decide.domain.views import notices
from decide.store import keys
from decide.store.archive import access
from decide.store.chat import drafts
from decide.store.decisions import records
from decide.store.notices import outbox
from decide.store.queues.rewriting import rewrite
from decide.store.server.client import Fields, Redis

_SHORTEST_PASSAGE = 8
"""A shorter passage, like "Yes", is in everyone's mail by chance, and is left there."""


async def scrub(client: Redis, decisions: Mapping[str, Decision], texts: Collection[str]) -> None:
    """Erases the texts from mail, dead letters and receipts. `decisions` are already redacted."""
    # Each text as it is spelt inside a JSON string, with and without ASCII escapes.
    spellings = {json.dumps(text)[1:-1] for text in texts}
    spellings |= {json.dumps(text, ensure_ascii=False)[1:-1] for text in texts}
    if len(texts) > 1:
        spellings = {spelling for spelling in spellings if len(spelling) >= _SHORTEST_PASSAGE}

    def erased(text: str) -> str:
        for spelling in sorted(spellings, key=len, reverse=True):
            text = text.replace(spelling, REDACTED)
        return text

    def mail(fields: Fields) -> Fields:
        entry = json.loads(fields["json"])
        # A subject holds a cut copy, which no search for the whole would find.
        if decision := decisions.get(fields["decision_id"]):
            entry["subject"] = notices.subject(decision, entry["event"])
            entry["body"] = f"An admin erased text from this. To read it: decide show {decision.id}"
            entry["answer"] = entry.get("answer") and decision.answer_text
            for name, value in mail_view.values_of(decision).items():
                entry[name] = None if entry.get(name) is None else value
            entry["key"] = entry.get("key") and erased(entry["key"])
        elif fields["event"] == "refused" and erased(fields["json"]) != fields["json"]:
            entry |= {"subject": "Refused", "body": erased(entry["body"])}
        else:
            return fields
        return fields | {"json": json.dumps(entry, ensure_ascii=False)}

    def dead_letter(fields: Fields) -> Fields:
        return fields | {name: erased(fields[name]) for name in ("json", "reason")}

    addresses = {asker.name for decision in decisions.values() for asker in decision.requestors}
    for name in decisions:
        await drafts.drop_all(client, name)
        addresses |= {notice.to for notice in (await outbox.of_decision(client, name))[1]}
    for address in addresses:
        await rewrite(client, keys.mail(address), mail)
    await rewrite(client, keys.DEAD_LETTERS, dead_letter)
    await _forget_refusals(client, decisions.keys())
    await access.catch_up(client)
    await access.write(lambda sql: sql.streams.edit_mail(decisions.keys(), mail))
    await access.run(lambda database: database.drop_deleted_text(), timeout=None)
    # The append-only file holds every old value until it is rewritten, by a rewrite begun now.
    await _until_rewritten(client)
    with contextlib.suppress(redis.ResponseError):  # Managed servers do not allow it.
        await client.bgrewriteaof()
    await _until_rewritten(client)


async def _until_rewritten(client: Redis) -> None:
    while True:
        state = await client.info("persistence")
        if not (state.get("aof_rewrite_in_progress") or state.get("aof_rewrite_scheduled")):
            return
        await asyncio.sleep(0.05)


async def _forget_refusals(client: Redis, ids: Collection[str]) -> None:
    """Deletes the receipts of refusals, since that of a late answer quotes the one that won."""
    async for receipt in records.every(client, Receipt):
        if receipt.refusal and receipt.decision_id in ids:
            await client.delete(keys.record((Receipt, receipt.id)))
