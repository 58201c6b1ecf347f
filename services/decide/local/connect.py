"""`decide connect`: sets up a chat bot, links an account to it, and sends a test question."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from decide.cli.common import client, note, say
from decide.cli.terminal import at_terminal
from decide.client import BadInput, NoAnswer, NotAllowed
from decide.client.identity import agent_mark
from decide.domain.errors import BadSettings, Unreachable
from decide.domain.model.chat_accounts import PLATFORMS, Platform

if TYPE_CHECKING:
    from decide.domain.views.schemas import ChatCodeJson, ChatJson

_FOR_THE_SERVICE = 45
_FOR_THE_CODE = 15 * 60
_FOR_THE_PRESS = 120
"""How many seconds it waits."""
_FOR_THE_UPDATE = 2
"""A service that is about to stop gets this long to show the answer in the chat."""


@click.command()
@click.argument("platform", type=click.Choice(PLATFORMS, False))
@click.option("--for", "colleague", metavar="NAME", help="Only print a code for this colleague.")
@click.option("--replace", is_flag=True, help="Take new tokens, in place of the stored ones.")
@click.option("--api-url", metavar="URL", help="A proxy, or your own Bot API server.")
def connect(platform: Platform, colleague: str | None, replace: bool, api_url: str | None) -> None:
    """Answer in Slack or Telegram, with no public address.

    The first time, it asks for the bot's tokens. After that it links your own account.
    """
    from decide.local import up

    if mark := agent_mark():
        raise NotAllowed(f"Only a person connects, and {mark} marks this process as an agent's.")
    if colleague:
        _offer(platform, client().call("POST", f"/v1/chat/{platform}/codes", person=colleague))
        return
    with up.any_service() as started:
        _set_up_the_bot(platform, replace, api_url)
        if replace:  # A new bot has not met this account, and a new workspace has other IDs.
            client().call("PUT", "/v1/people/me", {platform: ""})
        if not _state(platform)["linked"]:
            _offer(platform, client().call("POST", f"/v1/chat/{platform}/codes"))
            expired = NoAnswer("The code has expired. Run this again.")
            _wait(lambda: _state(platform)["linked"], _FOR_THE_CODE, lambda: expired)
        say(f"✓ Your {platform.title()} account is linked.")
        _send_a_test(platform)
        time.sleep(_FOR_THE_UPDATE if started else 0)
    if started:
        say("To get your agents' questions there, run: decide up")


def _state(platform: Platform) -> ChatJson:
    state: ChatJson = client().call("GET", f"/v1/chat/{platform}")
    return state


def _wait(is_done: Callable[[], Any], seconds: float, error: Callable[[], Exception]) -> None:
    give_up = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > give_up:
            raise error()
        time.sleep(0.3)


def _set_up_the_bot(platform: Platform, replace: bool, api_url: str | None) -> None:
    from decide.local import bot_tokens
    from decide.settings import home

    name = None
    before = _state(platform)
    if replace or not before["is_set_up"]:
        if client().transport.target().url != home.read(home.SERVICE).get("url"):
            raise BadSettings(
                f"The bot's tokens go in the service's own settings, under `{platform}` "
                "(docs/guides/chat.md). Once they are there, run this again to link your account."
            )
        name = bot_tokens.ask_and_store(platform, api_url)
    elif api_url:
        raise BadInput("The bot is set up already. To change its address, add --replace.")

    def is_connected() -> bool:
        state = _state(platform)
        return state["is_set_up"] and state["bot"] is not None and name in (None, state["bot"])

    def why_not() -> Unreachable:
        return Unreachable(_state(platform)["problem"] or "No chat worker is running.")

    _wait(is_connected, _FOR_THE_SERVICE, why_not)


def _offer(platform: Platform, offer: ChatCodeJson) -> None:
    if url := offer["url"]:
        import segno

        segno.make(url, error="l").terminal(sys.stdout, compact=True, border=2)
        say("Scan this with the phone, or open this link, and press Start:", f"  {url}")
    else:
        where = f"In {platform.title()}, send this to the app {offer['bot']} as a direct message:"
        say(where, f"  {offer['code']}")
    say("It works once, within 15 minutes, for whoever has it.")


def _send_a_test(platform: Platform) -> None:
    me = client().call("GET", "/v1/whoami")["name"]
    # It is urgent, so that quiet hours do not keep it back.
    test = {
        "question": f"A test from decide, at {time.strftime('%X')}: can you answer from here?",
        "options": ["It works", "It looks odd"],
        "urgency": "high",
        "assignees": [me],
    }
    asked = client().call("POST", "/v1/decisions", test)["id"]

    def is_sent() -> bool:
        told = client().call("GET", f"/v1/decisions/{asked}/deliveries")["deliveries"]
        mine = next((e for e in told if (e["channel"], e["to"]) == (platform, me)), None)
        if told and mine is None:
            raise BadSettings(f"No route leads there. Add {platform}:human to notify_on_request.")
        if mine and mine["state"] == "failed":
            raise Unreachable(f"The test question was not sent: {mine['error']}.")
        return bool(mine and mine["state"] != "owed")

    slow = Unreachable("The test question is still queued. See `decide status`.")
    _wait(is_sent, _FOR_THE_SERVICE, lambda: slow)
    say(f"→ Sent a test question, {asked}. Press a button on it.")
    if at_terminal():
        with contextlib.suppress(NoAnswer):
            say(f"✓ You answered: {client().wait(asked, _FOR_THE_PRESS).answer}")
            return
        note("No press so far. The question stays open.")
