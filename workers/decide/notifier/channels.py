"""Makes one attempt to send a message through apprise, and explains why it failed."""

import logging
import re
from typing import Any
from urllib.parse import quote

import apprise

from decide.delivery.pacing import Failure
from decide.domain.model.deliveries import Delivery
from decide.domain.views.letters import Block
from decide.notifier import attempts, styles, threads
from decide.notifier.attempts import Attempt
from decide.notifier.styles import Message

SEND_TIMEOUT = 25.0

# apprise gives a failure's cause only in its debug log, along with URLs, tokens and phone numbers.
logging.getLogger("apprise").setLevel(logging.DEBUG)
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").addHandler(logging.NullHandler())

_SMTP_REPLY = r"\(([45]\d\d), b?['\"]"
_CAUSES = (
    (r"\b53[045]\b|uthentication", "the server refused the user name or password"),
    (r"CERTIFICATE|SSL|STARTTLS", "TLS could not be set up"),
    (r"timed out", "the server did not answer in time"),
    (r"Connection refused", "the connection was refused"),
    (r"Name or service|NameResolution|nodename", "the host name does not resolve"),
    (_SMTP_REPLY, "the mail server answered {}"),
    (r"onnection error", "the connection failed"),
)


def _create_plugin(url: str) -> Any:
    # A fresh one each time: a reused plugin sleeps between sends.
    return apprise.Apprise.instantiate(url, suppress_exceptions=True)


class Outlet:
    """One channel of one contact, such as `email:ana`, with its apprise URL."""

    def __init__(self, contact: str, url: str) -> None:
        name = contact.partition(":")[0]
        plugin = _create_plugin(url)
        self._url = url
        self.style = styles.choose_style(name, plugin)
        is_personal = name == "email" or isinstance(self.style, styles.Email | styles.Sms)
        has_copies = getattr(plugin, "cc", ()) or getattr(plugin, "bcc", ())
        self.has_one_recipient = is_personal and len(plugin) == 1 and not has_copies
        """Whether it is an e-mail or SMS to a single recipient."""

    def say(self, title: str, *blocks: Block) -> Failure | None:
        """Sends a short message that is about no decision."""
        return self.send(self.style.render(title, blocks))

    def send(self, message: Message, delivery: Delivery | None = None) -> Failure | None:
        """Sends to the URL's recipients, except those that `delivery` has as reached or refused."""
        url = self._url
        if message.ntfy_actions:
            # apprise percent-decodes this twice.
            url += f"{'&' if '?' in url else '?'}actions={quote(quote(message.ntfy_actions))}"
        plugin = _create_plugin(url)
        if type(plugin).__name__ == "NotifyJSON" and "message" not in plugin.payload_extras:
            plugin.payload_extras = message.fields | plugin.payload_extras
        self.style.prepare(plugin, message)
        attempt = Attempt(delivery.reached, delivery.refused) if delivery else Attempt((), ())
        return send_with_timeout(plugin, message, self.style.body_format, attempt)


def send_with_timeout(
    plugin: Any, message: Message, body_format: str | None, attempt: Attempt
) -> Failure | None:
    """Makes one attempt, and gives up on it after `SEND_TIMEOUT`."""
    sending = threads.start(lambda: _notify(plugin, message, body_format, attempt))
    try:
        error_log = sending.result(SEND_TIMEOUT)
    except TimeoutError:
        attempt.abandoned = True
        return _failure(f"no answer within {SEND_TIMEOUT:.0f} s", attempt, is_final=False)
    if error_log is None:
        return None
    smtp_replies = re.findall(_SMTP_REPLY, error_log)
    refused_by_smtp = bool(smtp_replies) and all(each.startswith("5") for each in smtp_replies)
    is_final = attempt.failed_permanently or refused_by_smtp
    return _failure(_describe_cause(error_log, attempt), attempt, is_final=is_final)


def _notify(plugin: Any, message: Message, body_format: str | None, attempt: Attempt) -> str | None:
    """Sends in this thread. Returns None on success, and otherwise the errors that were logged."""
    # With any timeout, apprise would send in its own small thread pool, which hanging calls fill.
    plugin.asset = apprise.AppriseAsset(service_timeout=0)
    with (
        attempts.watching(plugin, attempt),
        apprise.Apprise(plugin).notify(
            message.body, message.title, body_format=body_format, log_level=logging.DEBUG
        ) as result,
    ):
        if result:
            return None
        return "\n".join(
            entry.message
            for entry in result.logs()
            if entry.level in ("WARNING", "ERROR") or "Exception:" in entry.message[:30]
        )


def _failure(cause: str, attempt: Attempt, *, is_final: bool) -> Failure:
    return Failure(
        cause,
        is_final=is_final,
        retry_after=attempt.retry_after,
        reached=tuple(sorted(attempt.reached)),
        refused=tuple(sorted(attempt.refused)),
    )


def _describe_cause(error_log: str, attempt: Attempt) -> str:
    """Why it failed, in our own words, since apprise's hold URLs, tokens and phone numbers."""
    if attempt.statuses:
        return f"the server answered HTTP {attempt.statuses[-1]}"
    for pattern, cause in _CAUSES:
        if match := re.search(pattern, error_log):
            return cause.format(*match.groups())
    return "the server did not accept the message"
