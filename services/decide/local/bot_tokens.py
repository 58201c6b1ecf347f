"""Asks for a bot's tokens, checks them with the platform, and stores them for `decide up`."""

import asyncio
import json
import re
import sys

import click

from decide.chat.bot import ChatError
from decide.chat.platforms import bot_for
from decide.chat.slack_blocks import MANIFEST
from decide.cli.common import say
from decide.cli.terminal import at_terminal
from decide.domain.errors import BadInput, BadSettings, Unreachable
from decide.domain.model.chat_accounts import Platform
from decide.domain.validation import parse
from decide.settings import home, loader
from decide.settings.model import Settings, Slack, Telegram


def _read_token(name: str, pattern: str, example: str) -> str:
    typed = click.prompt(name, hide_input=True, err=True) if at_terminal() else sys.stdin.readline()
    if not re.fullmatch(pattern, token := str(typed).strip(), re.ASCII):
        raise BadInput(f"That is not the {name.lower()}, which reads like {example}")
    return token


def _ask_telegram_token() -> dict[str, str]:
    say("In Telegram, send /newbot to @BotFather (https://t.me/BotFather), and copy its token.")
    return {"token": _read_token("Bot token", r"\d+:[\w-]+", "123456:ABC-DEF…")}


def _ask_slack_tokens() -> dict[str, str]:
    say(
        "1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste this:",
        "",
        json.dumps(MANIFEST, indent=2),
        "",
        "2. Under Install App, install it, and copy the Bot User OAuth Token.",
        "3. Under Basic Information, make an App-Level Token with the scope connections:write.",
    )
    return {
        "bot_token": _read_token("Bot token", r"xoxb-[\w-]+", "xoxb-…"),
        "app_token": _read_token("App token", r"xapp-[\w-]+", "xapp-…"),
    }


async def _fetch_bot_name(tokens: Slack | Telegram) -> str:
    try:
        async with bot_for(tokens) as bot:
            return await bot.name()
    except ChatError as error:
        refusal = BadInput if error.failure.is_final else Unreachable
        raise refusal(f"Nothing was saved: {error}.") from None


def ask_and_store(platform: Platform, api_url: str | None) -> str:
    """Prompts for the bot's tokens, verifies and saves them, and returns the bot's name."""
    folder = home.settings_folder()
    texts = loader.read(folder)
    settings = loader.parse(folder, texts, with_secrets=False)
    main_file = Settings.model_validate(loader.decoded(texts.get(loader.DECISIONS, "{}")))
    if platform in main_file.platforms:
        raise BadSettings(f"Its tokens are set in {folder / loader.DECISIONS}. Change them there.")
    given = _ask_slack_tokens() if platform == "slack" else _ask_telegram_token()
    given["api_url"] = api_url or settings.bot(platform).api_url
    tokens: Slack | Telegram = (
        parse(Slack, given) if platform == "slack" else parse(Telegram, given)
    )
    name = asyncio.run(_fetch_bot_name(tokens))
    stored = loader.decoded(texts.get(loader.CHAT_TOKENS, "{}"))
    stored[platform] = tokens.model_dump(exclude_defaults=True)
    home.write_privately(folder / loader.CHAT_TOKENS, json.dumps(stored, indent=2) + "\n")
    say(f"✓ Saved the bot {name} in {folder / loader.CHAT_TOKENS}, which only you can read.")
    return name
