"""Makes the bot for a platform's settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from decide.chat.bot import Bot
from decide.settings.model import Slack, Telegram


@asynccontextmanager
async def bot_for(settings: Slack | Telegram) -> AsyncIterator[Bot]:
    """The bot, which is closed afterwards. Raises `ChatError` if the proxy cannot be used."""
    bot = _new_bot(settings)
    try:
        yield bot
    finally:
        await bot.close()


def _new_bot(settings: Slack | Telegram) -> Bot:
    # Each SDK is slow to import, and most services use one at most.
    if isinstance(settings, Slack):
        from decide.chat.slack import SlackBot

        return SlackBot(settings)
    from decide.chat.telegram import TelegramBot

    return TelegramBot(settings)
