"""The edge with apprise: what a channel can carry, and one attempt to send on it."""

import logging
import re
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

import apprise

SEND_TIMEOUT = 25.0
SMS_LENGTH = 160

_CHAT_BYTES = 2900
"""Slack allows 3,000 in a section, and at 4,096 ntfy turns a message into an attachment."""
_FULL_BYTES = 400_000
_CAUSES = (
    (r"\b53[045]\b|uthentication", "the server refused the user name or password"),
    (r"CERTIFICATE|SSL|STARTTLS", "TLS could not be set up"),
    (r"timed out", "the server did not answer in time"),
    (r"Connection refused", "the connection was refused"),
    (r"Name or service|NameResolution|nodename", "the host name does not resolve"),
    (r"\(([45]\d\d), b?['\"]", "the mail server answered {}"),
    (r"gt mail send", "`gt mail send` failed"),
    (r"onnection error", "the connection failed"),
)


@dataclass(frozen=True)
class Medium:
    """What kind of message a channel takes. `full` is for e-mail and webhooks."""

    style: Literal["full", "chat", "sms"]
    capacity: int
    """The longest message: in characters for an SMS, and in bytes for anything else."""
    has_title: bool = True
    has_buttons: bool = False
    one_reader: bool = False
    """Whether it is an e-mail or SMS to a single recipient."""
    is_email: bool = False
    raw_slack: bool = False
    """Whether it is Slack reached as a plain webhook, where apprise escapes nothing."""


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    ntfy_actions: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """Extra members of a JSON webhook's payload."""


def _plugin(url: str) -> Any:
    # A fresh one each time: a reused plugin sleeps between sends.
    return apprise.Apprise.instantiate(url, suppress_exceptions=True)


def medium(contact: str, url: str) -> Medium:
    name, plugin = contact.partition(":")[0], _plugin(url)
    kind = type(plugin).__name__
    extras = getattr(plugin, "payload_extras", {})
    has_title = plugin.title_maxlen > 0 and extras.get("title") != ""
    alone = len(plugin) == 1 and not (getattr(plugin, "cc", ()) or getattr(plugin, "bcc", ()))
    if name == "sms" or plugin.body_maxlen <= SMS_LENGTH:
        length = min(plugin.body_maxlen, SMS_LENGTH)
        return Medium("sms", length, has_title=False, one_reader=alone)
    if name == "email" or kind == "NotifyEmail":
        return Medium("full", _FULL_BYTES, has_title, one_reader=alone, is_email=True)
    if name == "webhook":
        return Medium("full", _FULL_BYTES, has_title)
    return Medium(
        "chat",
        min(plugin.body_maxlen, _CHAT_BYTES),
        has_title,
        has_buttons=kind == "NotifyNtfy",
        raw_slack=extras.get("message") == "text",
    )


def send(url: str, message: Message) -> str | None:
    if message.ntfy_actions:
        # apprise percent-decodes this twice.
        url += f"{'&' if '?' in url else '?'}actions={quote(quote(message.ntfy_actions))}"
    plugin = _plugin(url)
    if type(plugin).__name__ == "NotifyJSON" and "message" not in plugin.payload_extras:
        plugin.payload_extras = message.fields | plugin.payload_extras
    return send_through(plugin, message)


def send_through(plugin: Any, message: Message) -> str | None:
    """Sends a message, and returns why it failed, if it did.

    The cause is put in our own words, since apprise's hold URLs, tokens and phone numbers.
    """
    # Without the text format, an agent's words reach e-mail as HTML and Slack as markup.
    with apprise.Apprise(plugin).notify(
        message.body,
        message.title,
        body_format="text",
        timeout=SEND_TIMEOUT,
        log_level=logging.DEBUG,
    ) as result:
        if result:
            return None
        if result.timeout_count:
            return f"no answer within {SEND_TIMEOUT:.0f} s"
        said = "\n".join(
            entry.message
            for entry in result.logs()
            if entry.level in ("WARNING", "ERROR") or "Exception:" in entry.message[:30]
        )
    for pattern, cause in ((r"error=(\d{3})\b", "the server answered HTTP {}"), *_CAUSES):
        if found := re.search(pattern, said):
            return cause.format(*found.groups())
    return "the server did not accept the message"
