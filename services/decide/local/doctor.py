"""`decide doctor`: checks this host's settings, and shows where each event would go."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

from decide.cli import flags
from decide.cli.common import note, show
from decide.domain.errors import BadInput, BadSettings, Unreachable
from decide.domain.model.kinds import URGENCIES
from decide.local import recovery, verification
from decide.local.direct import as_operator, on_redis

if TYPE_CHECKING:
    from decide.settings.model import Settings
    from decide.store.server.client import Redis

T = TypeVar("T")

_TEST_SUBJECT = "decide: a test"


@click.command()
@click.option("--send", "--test", is_flag=True, help="Also send a test to each contact.")
@click.option(
    "--recover",
    is_flag=True,
    help="Make Redis and the archive agree, after one was lost or is older.",
)
@click.option(
    "--verify-history", is_flag=True, help="Exit 1 if a stored decision was altered or removed."
)
@click.option("--migrate", is_flag=True, help="Check the settings, and upgrade the stores.")
@click.option("--head", metavar="HEAD", help="Also require this head, from an earlier `status`.")
@flags.as_json
def doctor(
    send: bool, recover: bool, verify_history: bool, migrate: bool, head: str | None, as_json: bool
) -> int:
    """Check the settings, and show where each event would go."""
    from decide.delivery import recipients
    from decide.domain.model import events
    from decide.domain.model.people import Roster
    from decide.domain.stored import FORMAT
    from decide.local import settings_warnings
    from decide.runtime import logs
    from decide.settings import home, loader, policies
    from decide.settings.environment import environment
    from decide.store import startup
    from decide.store.access import roster
    from decide.store.notices import outbox

    if send + recover + verify_history + migrate > 1 or (head is not None and not verify_history):
        raise BadInput("Pass one flag at a time. Only --verify-history takes --head too.")
    folder = home.settings_folder()
    if migrate:
        loader.parse(folder, loader.read(folder), with_secrets=True)  # No upgrade to bad settings.
        as_operator(lambda redis: startup.prepare(redis, note))
        show({"format": FORMAT}, as_json, lambda _: [f"✓ The store is in format {FORMAT}"])
        return 0
    if verify_history:
        return verification.run(head, as_json)
    if recover:
        recovery.run(as_json)
        return 0
    logs.configure("doctor", "error")
    texts = loader.read(folder)
    people = _run_if_redis_reachable(roster.read)
    settings = loader.parse(folder, texts, with_secrets=True).with_people(people or Roster())
    if mistakes := policies.mistakes(settings):
        unread = "" if people else " No service is running, so people's own records were not read."
        raise BadSettings(f"{folder / loader.DECISIONS}: {'; '.join(mistakes)}.{unread}")
    public_url = environment().public_url or home.read(home.SERVICE).get("public_url")
    examples: dict[str, events.Happening] = {
        "requested": events.Requested(),
        "resolved": events.Resolved(authority="person"),
    }
    for number in range(1, settings.max_reminders + 1):
        examples[f"reminder {number}"] = events.Reminded(reminder=number)
    urls = {
        f"{name}:{person.name}": channel.url
        for person in settings.team.everyone()
        for name, channel in settings.channels_of(person.name).items()
    }
    report: dict[str, Any] = {
        "settings": str(folder),
        "files": list(texts),
        "public_url": public_url,
        "routes": {
            name: {each: recipients.preview(settings, what, each) for each in URGENCIES}
            for name, what in examples.items()
        },
        "contacts": list(urls),
        "warnings": settings_warnings.warnings(settings, public_url),
        "tests": _send_tests(settings, urls) if send else {},
    }
    for contact in (name for name, result in report["tests"].items() if result == "sent"):
        _run_if_redis_reachable(partial(outbox.note_test_passed, contact=contact))
    show(report, as_json, _format_report)
    return 0 if all(result == "sent" for result in report["tests"].values()) else 1


def _run_if_redis_reachable(action: Callable[[Redis], Awaitable[T]]) -> T | None:
    """Runs the action on Redis. Returns None if there is none, so that the other checks go on."""
    from decide.settings import home
    from decide.settings.environment import environment

    if url := environment().redis_url or home.read(home.SERVICE).get("redis_url"):
        with suppress(Unreachable):
            return on_redis(action, url)
    return None


def _send_tests(settings: Settings, urls: dict[str, str]) -> dict[str, str]:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from decide.chat.bot import Card, ChatError
    from decide.chat.platforms import bot_for
    from decide.domain.views.letters import Passage
    from decide.notifier.channels import Outlet

    async def in_a_chat(contact: str, text: Passage) -> str:
        tokens = settings.slack if contact.startswith("slack:") else settings.telegram
        try:
            async with bot_for(tokens) as bot:
                await bot.post(urls[contact], Card(_TEST_SUBJECT, [text], []), None)
        except ChatError as error:
            return str(error)
        return "sent"

    def attempt(contact: str) -> str:
        text = Passage(f"This reached you as {contact}.")
        if settings.conversation(contact):
            return asyncio.run(in_a_chat(contact, text))
        failure = Outlet(contact, urls[contact]).say(_TEST_SUBJECT, text)
        return failure.cause if failure else "sent"

    with ThreadPoolExecutor() as pool:
        return dict(zip(urls, pool.map(attempt, urls), strict=True))


def _format_report(report: dict[str, Any]) -> list[str]:
    files = ", ".join(report["files"]) or "no files, so the defaults apply"
    lines = [f"✓ Settings in {report['settings']}: {files}", ""]
    for event, by_urgency in report["routes"].items():
        routes = {urgency: ", ".join(to) or "nobody" for urgency, to in by_urgency.items()}
        if len(set(routes.values())) == 1:
            routes = {"any urgency": routes["high"]}
        lines += [f"  {event:12} {urgency:12} → {to}" for urgency, to in routes.items()]
    lines += ["", f"Contacts: {', '.join(report['contacts']) or 'none'}"]
    lines += [
        f"  {'✓' if result == 'sent' else '✗'} {contact}: {result}"
        for contact, result in report["tests"].items()
    ]
    if report["contacts"] and not report["tests"]:
        lines.append("  To send each a test: decide doctor --send")
    return lines + [f"⚠ {warning}" for warning in report["warnings"]]
