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

# All in seconds.
_SERVICE_TIMEOUT = 45
_LINK_CODE_TIMEOUT = 15 * 60
_BUTTON_PRESS_TIMEOUT = 120
_SHUTDOWN_DELAY = 2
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
        _print_link_code(
            platform, client().call("POST", f"/v1/chat/{platform}/codes", person=colleague)
        )
        return
    with up.any_service() as started:  # True if a service was started just for this command.
        _set_up_the_bot(platform, replace, api_url)
        if replace:  # Unlink the account, since its link was to the old bot or workspace.
            client().call("PUT", "/v1/people/me", {platform: ""})
        if not _fetch_chat_state(platform)["linked"]:
            _print_link_code(platform, client().call("POST", f"/v1/chat/{platform}/codes"))
            expired = NoAnswer("The code has expired. Run this again.")
            _poll_until(
                lambda: _fetch_chat_state(platform)["linked"], _LINK_CODE_TIMEOUT, lambda: expired
            )
        say(f"✓ Your {platform.title()} account is linked.")
        _send_a_test(platform)
        time.sleep(_SHUTDOWN_DELAY if started else 0)
    if started:
        say("To get your agents' questions there, run: decide up")


def _fetch_chat_state(platform: Platform) -> ChatJson:
    state: ChatJson = client().call("GET", f"/v1/chat/{platform}")
    return state


def _poll_until(is_done: Callable[[], Any], seconds: float, error: Callable[[], Exception]) -> None:
    give_up = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > give_up:
            raise error()
        time.sleep(0.3)


def _set_up_the_bot(platform: Platform, replace: bool, api_url: str | None) -> None:
    from decide.local import bot_tokens
    from decide.settings import home

    name = None
    before = _fetch_chat_state(platform)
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
        state = _fetch_chat_state(platform)
        return state["is_set_up"] and state["bot"] is not None and name in (None, state["bot"])

    def why_not() -> Unreachable:
        return Unreachable(_fetch_chat_state(platform)["problem"] or "No chat worker is running.")

    _poll_until(is_connected, _SERVICE_TIMEOUT, why_not)


def _print_link_code(platform: Platform, offer: ChatCodeJson) -> None:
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
    decision_id = client().call("POST", "/v1/decisions", test)["id"]

    def is_sent() -> bool:
        deliveries = client().call("GET", f"/v1/decisions/{decision_id}/deliveries")["deliveries"]
        mine = next((e for e in deliveries if (e["channel"], e["to"]) == (platform, me)), None)
        if deliveries and mine is None:
            raise BadSettings(f"No route leads there. Add {platform}:human to notify_on_request.")
        if mine and mine["state"] == "failed":
            raise Unreachable(f"The test question was not sent: {mine['error']}.")
        return bool(mine and mine["state"] != "owed")  # "owed" means still queued.

    timeout_error = Unreachable("The test question is still queued. See `decide status`.")
    _poll_until(is_sent, _SERVICE_TIMEOUT, lambda: timeout_error)
    say(f"→ Sent a test question, {decision_id}. Press a button on it.")
    if at_terminal():
        with contextlib.suppress(NoAnswer):
            say(f"✓ You answered: {client().wait(decision_id, _BUTTON_PRESS_TIMEOUT).answer}")
            return
        note("No press so far. The question stays open.")
