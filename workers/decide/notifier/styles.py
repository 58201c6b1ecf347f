"""One small class for each style of channel: how its text is written, and how much of it fits."""

import html
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from decide.domain.text import one_line
from decide.domain.views import letters
from decide.domain.views.letters import Block, Passage, Remark

SMS_LENGTH = 160

_CHAT_BYTES = 2900
"""Slack allows 3,000 in a section."""
_FULL_BYTES = 400_000
_NTFY_MESSAGE_BYTES = 4000
_NTFY_JSON_BYTES = 7800
"""Past 4,096 bytes of message or 8,000 of JSON, a notice to ntfy becomes an attachment."""
# Matches the first character of a mention: `@everyone`, `<!here>`, `<@U123>`, `<users/1>`, `<at>`.
_MENTION = re.compile(r"<(?=[!@#]|users/|at>)|(?<!\w)@(?=(?:everyone|here|channel|all|room)\b)")


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    urgent: bool = False
    link: str = ""
    """What a tap on a push notification opens."""
    ntfy_actions: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """Extra members of a JSON webhook's payload."""


def _without_mentions(text: str) -> str:
    """Breaks each mention with a zero-width space, so that it notifies nobody."""
    return _MENTION.sub("\\g<0>\u200b", text)


class Style:
    """Plain text, for a chat or push service that reads no markup."""

    body_format: str | None = "text"
    """What apprise is told that the body is. With None it sends the body as it is."""

    def __init__(self, plugin: Any) -> None:
        self.capacity: int = min(plugin.body_maxlen, _CHAT_BYTES)
        drops_title = getattr(plugin, "payload_extras", {}).get("title") == ""
        self._has_title = plugin.title_maxlen > 0 and not drops_title

    def render(self, title: str, blocks: Sequence[Block]) -> Message:
        if self._has_title:
            return Message(self.title(title), self.body(blocks))
        return Message("", self.body([Remark(title), *blocks]))

    def title(self, text: str) -> str:
        return _without_mentions(text)

    def body(self, blocks: Sequence[Block]) -> str:
        return "\n\n".join(
            self.remark(each) if isinstance(each, Remark) else self.passage(each) for each in blocks
        )

    def remark(self, remark: Remark) -> str:
        return letters.block_text(remark)

    def passage(self, passage: Passage) -> str:
        return _without_mentions(letters.block_text(passage))

    def fits(self, message: Message) -> bool:
        return len(f"{message.title}\r\n{message.body}".encode()) <= self.capacity

    def prepare(self, plugin: Any, message: Message) -> None:
        """Sets up apprise's plugin for this one message."""


class Sms(Style):
    """One line, which `texts.py` writes."""

    def __init__(self, plugin: Any) -> None:
        self.capacity = min(plugin.body_maxlen, SMS_LENGTH)
        self._has_title = False


class Full(Style):
    """A channel with room for everything, and a subject that names the question."""

    def __init__(self, plugin: Any) -> None:
        super().__init__(plugin)
        self.capacity = _FULL_BYTES

    def render(self, title: str, blocks: Sequence[Block]) -> Message:
        if self._has_title:
            return super().render(title, blocks)
        return Message("", self.body([Passage(title), *blocks]))


class Email(Full):
    """HTML, from which apprise makes the plain part. Only inside `pre` does it keep the layout."""

    body_format = "html"

    def title(self, text: str) -> str:
        # A mail reader would decode `=?utf-8?...?=` in a subject into text that nobody checked.
        return text.replace("=?", "=\u200b?")

    def body(self, blocks: Sequence[Block]) -> str:
        look = "white-space:pre-wrap;overflow-wrap:anywhere;font:15px/1.45 system-ui,sans-serif"
        return f'<pre style="{look}">{super().body(blocks)}</pre>'

    def remark(self, remark: Remark) -> str:
        text = html.escape(remark.text)
        url = html.escape(remark.url)
        return f'{text} <a href="{url}">{url}</a>'.strip() if url else text

    def passage(self, passage: Passage) -> str:
        text = html.escape(passage.text)
        if passage.style == "question":
            return f'<b style="font-size:18px">{text}</b>'
        if passage.style == "code":
            return f"<code>{text}</code>"
        return f"<b>{html.escape(passage.caption)}:</b>\n{text}" if passage.caption else text


class Ntfy(Style):
    """Plain text with a priority, a link and buttons. Nothing in it can mention anyone."""

    def passage(self, passage: Passage) -> str:
        return letters.block_text(passage)

    def fits(self, message: Message) -> bool:
        sent = json.dumps([message.title, message.body])  # An emoji takes 12 bytes there.
        return len(message.body.encode()) <= _NTFY_MESSAGE_BYTES and len(sent) <= _NTFY_JSON_BYTES

    def prepare(self, plugin: Any, message: Message) -> None:
        plugin.notify_format = "text"
        plugin.click = plugin.click or message.link or None
        if message.urgent and plugin.priority != "max":
            plugin.priority = "high"


class Slack(Style):
    """apprise puts the text in an attachment, which notifications omit, so this adds a preview."""

    def fits(self, message: Message) -> bool:
        return super().fits(Message(message.title, html.escape(message.body, quote=False)))

    def prepare(self, plugin: Any, message: Message) -> None:
        question = one_line(message.body.partition("\n")[0])[:150]
        preview = html.escape(f"{message.title}: {question}", quote=False)
        send = plugin._send
        quiet = {"text": preview, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        plugin._send = lambda url, payload, **more: send(url, quiet | payload, **more)


class Fenced(Style):
    """A chat that reads Markdown. Inside a code fence it does not, and text can be copied."""

    body_format = None

    def passage(self, passage: Passage) -> str:
        text = _without_mentions(passage.text).replace("```", "`\u200b`\u200b`\u200b")
        caption = f"{passage.caption}:\n" if passage.caption else ""
        return f"{caption}```\n{text}\n```"


class SlackWebhook(Fenced):
    """Slack reached as a plain webhook, where apprise escapes nothing."""

    def passage(self, passage: Passage) -> str:
        return html.escape(super().passage(passage), quote=False)


class Teams(Style):
    """Teams reads Markdown, but has no code fence, and joins lines with no blank one between."""

    body_format = None

    def remark(self, remark: Remark) -> str:
        text = self._escape_markdown(remark.text)
        return f"[{text.rstrip(':') or 'Open'}]({remark.url})" if remark.url else text

    def passage(self, passage: Passage) -> str:
        return "\n\n".join(map(self._escape_markdown, super().passage(passage).split("\n")))

    def _escape_markdown(self, line: str) -> str:
        # Leading spaces would start a block of code, and a leading mark a list or a heading.
        words = re.sub(r"[\\*_`~\[\]<]|^[-+#>]", r"\\\g<0>", line.lstrip(" "))
        return "\u00a0" * (len(line) - len(line.lstrip(" "))) + words


class TelegramHtml(Style):
    """Telegram makes a link of each @name, /command and address, unless it is in `pre`."""

    body_format = "html"

    def remark(self, remark: Remark) -> str:
        return html.escape(letters.block_text(remark), quote=False) + "<br>"

    def passage(self, passage: Passage) -> str:
        return f"<pre>{html.escape(letters.block_text(passage), quote=False)}</pre>"


_BY_PLUGIN: dict[str, type[Style]] = {
    "NotifyEmail": Email,
    "NotifyNtfy": Ntfy,
    "NotifySlack": Slack,
    "NotifyWorkflows": Teams,
    "NotifyTelegram": TelegramHtml,
    **dict.fromkeys(("NotifyDiscord", "NotifyGuilded", "NotifyMattermost", "NotifyZulip"), Fenced),
}


def choose_style(name: str, plugin: Any) -> Style:
    """The style for a channel with this name in the settings, and this plugin of apprise's."""
    if name == "sms" or plugin.body_maxlen <= SMS_LENGTH:
        return Sms(plugin)
    if known := _BY_PLUGIN.get(type(plugin).__name__):
        return known(plugin)
    if name in ("email", "webhook"):
        return Full(plugin)
    if getattr(plugin, "payload_extras", {}).get("message") == "text":
        return SlackWebhook(plugin)
    return Fenced(plugin) if plugin.resolve_format("text") == "markdown" else Style(plugin)
