"""Makes the bot for a platform's settings."""

from decide.chat.bot import Bot
from decide.settings.model import Slack, Telegram


def bot_for(settings: Slack | Telegram) -> Bot:
    # Each SDK is slow to import, and most services use one at most.
    if isinstance(settings, Slack):
        from decide.chat.slack import SlackBot

        return SlackBot(settings)
    from decide.chat.telegram import TelegramBot

    return TelegramBot(settings)
