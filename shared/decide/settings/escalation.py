"""Reads the contacts and `routes.decision` from escalation.json.

The file belongs to Gas Town, an orchestrator of agents. So an unknown key is refused only when it
looks like a typo of a known key. Contacts become URLs for apprise, the notification library.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from decide.domain.errors import BadInput
from decide.domain.validation import unknown

_KEYS = ("type", "version", "routes", "contacts", "stale_threshold", "max_reescalations")
_ROUTES = ("low", "medium", "high", "critical", "decision")
_CONTACTS = (
    "human_email", "human_sms", "slack_webhook", "sms_webhook",
    "smtp_host", "smtp_port", "smtp_from", "smtp_user", "smtp_pass",
)  # fmt: skip

NEEDS = {
    "email:human": "contacts.human_email and contacts.smtp_host",
    "sms:human": "contacts.human_sms and contacts.sms_webhook",
    "slack:town": "contacts.slack_webhook",
}
"""The keys that escalation.json needs for each notification action (CHANNEL:WHO)."""


def _check_section(value: Any, key_path: str, known: Iterable[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadInput(f"{key_path or 'the file'} must be a JSON object")
    for name in value.keys() - known:
        if get_close_matches(name, known, 1, 0.85):
            message = unknown("key", name, known)
            raise BadInput(f"{key_path}: {message}" if key_path else message)
    return {name: each for name, each in value.items() if each not in (None, "")}


def sections(content: Any) -> tuple[Any, dict[str, str]]:
    """The two parts of the file that matter here: `routes.decision`, if any, and `contacts`."""
    top = _check_section(content, "", _KEYS)
    fields = _check_section(top.get("contacts", {}), "contacts", _CONTACTS)
    route = _check_section(top.get("routes", {}), "routes", _ROUTES).get("decision")
    return route, {name: str(each) for name, each in fields.items() if name in _CONTACTS}


def contacts(fields: dict[str, str]) -> dict[str, dict[str, str]]:
    """Turns the file's contact fields into apprise URLs, by person and channel."""
    human = {}
    town = {}  # The contact that stands for Gas Town's shared Slack channel.
    if "human_email" in fields and "smtp_host" in fields:
        human["email"] = _email_url(fields)
    if "human_sms" in fields and "sms_webhook" in fields:
        body = {":message": "body", ":to": fields["human_sms"]}
        human["sms"] = _webhook_url(fields, "sms_webhook", body)
    if "slack_webhook" in fields:
        town["slack"] = _webhook_url(fields, "slack_webhook", {":message": "text"})
    return {who: channels for who, channels in (("human", human), ("town", town)) if channels}


def _email_url(fields: dict[str, str]) -> str:
    host = fields["smtp_host"]
    port = fields.get("smtp_port", "587")
    if not port.isdecimal():
        raise BadInput("contacts.smtp_port: write a port number, like 587")
    if port == "465":
        mode = "ssl"
    elif host in ("localhost", "127.0.0.1") or (port == "25" and "smtp_user" not in fields):
        mode = "insecure"
    else:
        mode = "starttls"
    query = {
        "smtp": host,
        "from": fields.get("smtp_from", "gastown@localhost"),
        "to": fields["human_email"],
        "mode": mode,
    }
    if "smtp_user" in fields:
        query |= {"user": fields["smtp_user"], "pass": fields.get("smtp_pass", "")}
    return f"mailto://{host}:{port}?{urlencode(query, quote_via=quote)}"


def _webhook_url(fields: dict[str, str], name: str, body: dict[str, str]) -> str:
    """Builds an apprise URL that POSTs JSON with Gas Town's field names and none of apprise's."""
    if not fields[name].startswith(("http://", "https://")):
        raise BadInput(f"contacts.{name}: it must start with https:// or http://")
    url = urlsplit(fields[name])
    dropped = dict.fromkeys((":version", ":title", ":attachments", ":type"), "")
    # apprise passes on a query parameter whose name starts with a minus.
    query = [f"-{pair}" for pair in url.query.split("&") if pair]
    query.append(urlencode(body | dropped, safe=":", quote_via=quote))
    return f"{url.scheme.replace('http', 'json')}://{url.netloc}{url.path}?{'&'.join(query)}"
