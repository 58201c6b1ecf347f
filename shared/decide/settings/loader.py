"""Reads and checks the settings files. An error names the file, the key and the cause."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import json5
from pydantic import ValidationError

from decide.domain.errors import BadInput, BadSettings, DecideError
from decide.domain.model import names
from decide.domain.model.chat_accounts import PLATFORMS, is_conversation
from decide.domain.model.people import Roster, is_email
from decide.domain.model.policies import PolicySet
from decide.domain.validation import Input, explain, unknown
from decide.settings import escalation, home, policies, text_files
from decide.settings.model import (
    EVERY_CHANNEL,
    Actions,
    ByUrgency,
    Callback,
    Channel,
    Contact,
    Settings,
    Slack,
    Telegram,
    mail_url,
)

DECISIONS = "decisions.json"
ESCALATION = "escalation.json"
CHAT_TOKENS = "chat-tokens.json"
"""Written by `decide connect`, readable by its owner alone. `decisions.json` overrides it."""
FILES = (DECISIONS, ESCALATION, CHAT_TOKENS)
ROLES = ("requestor", "assignee")
"""Words that an action like `mail:requestor` may use in place of a person's name."""

_SMTP_EXAMPLE = "mailtos://USER:PASSWORD@HOST?from=ADDRESS"
_LARGEST_FILE = 256 * 1024
_VARIABLE = re.compile(r"\$\{(\w+)\}")  # ${SMTP_PASSWORD}
# "whsec_" and at least 16 bytes in base64.
_WEBHOOK_SECRET = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){5,}(?:[A-Za-z0-9+/]{2,4}={0,2})")
_ROUTE_KEYS = ("notify_on_request", "notify_on_resolve", "stale_action", "reminder_ladder")

Texts = dict[str, str]
"""The text of each settings file that exists."""


class _ChatTokens(Input):
    slack: Slack = Slack()
    telegram: Telegram = Telegram()


class _Route(Input):
    decision: ByUrgency[Actions] = ByUrgency[Actions]()


@contextmanager
def blaming(path: Path, section: str = "") -> Iterator[None]:
    """Re-raises an error in the block as `BadSettings`, naming the file and the key."""
    try:
        yield
    except BadSettings:
        raise
    except ValidationError as error:
        # Drop the parts of an error's path that pydantic and the models add, and the file lacks.
        hidden = ("default", "channels", "[key]")
        errors = (
            {**each, "loc": [part for part in (section, *each["loc"]) if part not in ("", *hidden)]}
            for each in error.errors()
        )
        raise BadSettings(f"{path}: {explain(errors)}") from None
    except (DecideError, OSError) as error:
        raise BadSettings(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_file(path: Path) -> str:
    with blaming(path):
        if path.stat().st_size > _LARGEST_FILE:
            raise BadInput(f"it is larger than the limit of {_LARGEST_FILE // 1024} KiB")
        return text_files.as_text(path.read_bytes(), "it")


def read(folder: Path) -> Texts:
    present = (name for name in FILES if (folder / name).exists())
    return {name: read_file(folder / name) for name in present}


def variables_in(texts: Texts) -> set[str]:
    """The names of the environment variables that the files use."""
    return {name for text in texts.values() for name in _VARIABLE.findall(text)}


def decoded(text: str) -> Any:
    """Parses JSON, allowing the comments and trailing commas that people leave in it."""
    try:
        return json5.loads(text, allow_duplicate_keys=False)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid JSON: {str(error).replace('<string>:', 'line ')}") from None


def parse(folder: Path, texts: Texts, *, with_secrets: bool) -> Settings:
    """The settings that these files hold. `with_secrets` fills in `${VAR}` and checks each URL."""
    with blaming(folder / DECISIONS):
        settings = Settings.model_validate(decoded(texts.get(DECISIONS, "{}")))
    settings = _with_chat_tokens(folder, settings, texts, with_secrets=with_secrets)
    with blaming(folder / DECISIONS):
        policies.must_compile(settings.policies or [])
        _must_have_smtp(settings)
        _must_have_bots(settings)
        contacts = settings.contacts
        for contact in contacts.values():
            for channel in contact.channels.values():
                channel.take_fingerprint(channel.url)
        if with_secrets:
            smtp = settings.smtp and _resolve_smtp(settings.smtp)
            contacts = _resolve_contacts(contacts, smtp)
            callbacks = {name: _resolve_callback(name, e) for name, e in settings.callbacks.items()}
            settings = settings.model_copy(update={"callbacks": callbacks, "smtp": smtp})
    with blaming(folder / ESCALATION, "routes"):
        raw_route, fields = escalation.sections(decoded(texts.get(ESCALATION, "{}")))
        route = _Route.model_validate({"decision": raw_route}).decision
        as_written = repr(sorted(fields.items()))
        if with_secrets:
            fields = {
                name: expand_variables(text, f"contacts.{name}") for name, text in fields.items()
            }
        else:
            fields = {name: _stub_variable(name, text) for name, text in fields.items()}
        gas_town_contacts = {
            who: Contact.model_validate(each) for who, each in escalation.contacts(fields).items()
        }
        for contact in gas_town_contacts.values():
            for channel in contact.channels.values():
                channel.take_fingerprint(as_written)
        gas_town_contacts = (
            _resolve_contacts(gas_town_contacts, None) if with_secrets else gas_town_contacts
        )
    # Where both files define a channel, decisions.json wins. The same goes for routes, below.
    for who, contact in gas_town_contacts.items():
        own = contacts.get(who, contact)
        merged = own.model_copy(update={"channels": contact.channels | own.channels})
        contacts = contacts | {who: merged}

    with blaming(folder / DECISIONS):
        for key in _ROUTE_KEYS:
            _check_actions(key, getattr(settings, key), contacts, settings)
        for name, project in settings.projects.items():
            key = f"projects.{name}.notify_on_request"
            _check_actions(key, project.notify_on_request, contacts, settings)
    request_routes = settings.notify_on_request
    if request_routes.default is None:
        with blaming(folder / ESCALATION):
            _check_actions("routes.decision", route, contacts, settings)
        request_routes = route.model_copy(update=request_routes.model_dump(exclude_none=True))
    return settings.model_copy(update={"contacts": contacts, "notify_on_request": request_routes})


def on_trial(text: str, current: Settings) -> Settings:
    """The current settings with a new file's policies in force, and its groups and patterns."""
    with blaming(Path("The new settings")):
        if len(text) > _LARGEST_FILE:
            raise BadInput(f"it is larger than the limit of {_LARGEST_FILE // 1024} KiB")
        new = Settings.model_validate(decoded(text))
        if new.policies is None:
            raise BadInput('there are no `policies`. To try having none, write "policies": []')
        policies.must_compile(new.policies)
        given = new.model_fields_set & {"policies", "groups", "never_auto"}
        merged = current.model_copy(update={name: getattr(new, name) for name in given})
        roster = {each.name: getattr(current.team, each.name) for each in fields(Roster)}
        roster["policies"] = PolicySet.of(new.policies, merged.groups)
        merged = merged.with_people(Roster(**roster))
        if mistakes := policies.mistakes(merged):
            raise BadInput("; ".join(mistakes))
    return merged


def never_auto_here() -> list[str]:
    """This host's `never_auto` patterns, which mark a question as one that needs a person.

    They are read from the settings file, so they apply even with no service.
    """
    if not (path := home.settings_folder() / DECISIONS).exists():
        return []
    with blaming(path):
        return Settings.model_validate(decoded(read_file(path))).never_auto


def _stub_variable(name: str, text: str) -> str:
    """Replaces a value that starts with `${VAR}` with a dummy, for loading without secrets."""
    if not _VARIABLE.match(text):
        return text
    return "587" if name == "smtp_port" else "https://unfilled.invalid"


def expand_variables(text: str, key_path: str, *, in_url: bool = False) -> str:
    """Replaces each `${VAR}` with its value. `in_url` escapes values that do not start the URL."""

    def value(match: re.Match[str]) -> str:
        if not (secret := os.environ.get(match[1], "").strip()):
            raise BadInput(f"{key_path}: the environment variable {match[1]} is not set")
        # A password may hold @ or #. A slash stays, since Slack's token is a path.
        is_password = text[match.end() :].startswith("@")
        escape = in_url and match.start() > 0
        return quote(unquote(secret), safe="" if is_password else "/:+,") if escape else secret

    return _VARIABLE.sub(value, text)


def _must_have_smtp(settings: Settings) -> None:
    for who, contact in settings.contacts.items():
        for name, channel in contact.channels.items():
            if is_email(channel.url.strip()) and not settings.smtp:
                raise BadInput(
                    f"contacts.{who}.{name}: a plain address needs the setting `smtp`, like "
                    f"{_SMTP_EXAMPLE}"
                )


def _with_chat_tokens(
    folder: Path, settings: Settings, texts: Texts, *, with_secrets: bool
) -> Settings:
    with blaming(folder / CHAT_TOKENS):
        stored = _ChatTokens.model_validate(decoded(texts.get(CHAT_TOKENS, "{}")))
    with blaming(folder / DECISIONS):
        for platform in PLATFORMS:
            bot = getattr(stored, platform)
            written = settings.bot(platform).model_dump(exclude_defaults=True)
            for name, text in written.items():
                written[name] = (
                    expand_variables(text, f"{platform}.{name}") if with_secrets else text
                ).strip()
            settings = settings.model_copy(update={platform: bot.model_copy(update=written)})
    return settings


def _must_have_bots(settings: Settings) -> None:
    if bool(settings.slack.bot_token) != bool(settings.slack.app_token):
        raise BadInput("slack: it takes both a bot_token and an app_token")
    for who, contact in settings.contacts.items():
        for name, channel in contact.channels.items():
            if is_conversation(name, channel.url) and name not in settings.platforms:
                raise BadInput(
                    f"contacts.{who}.{name}: a conversation's ID needs a bot. Take it out, run "
                    f"`decide connect {name}`, and put it back"
                )


def _resolve_smtp(written: str) -> str:
    import apprise

    url = expand_variables(written.strip(), "smtp", in_url=True)
    plugin: Any = apprise.Apprise.instantiate(
        mail_url(url, "a@example.com"), suppress_exceptions=True
    )
    if type(plugin).__name__ != "NotifyEmail":
        raise BadInput(f"smtp: it should read like {_SMTP_EXAMPLE}")
    if len(plugin) > 1 or plugin.cc or plugin.bcc or re.search("[?&]to=", url):
        raise BadInput("smtp: leave out every recipient, since they would get everyone's links")
    return url


def _resolve_contacts(contacts: dict[str, Contact], smtp: str | None) -> dict[str, Contact]:
    def checked(name: str, channel: Channel, place: str) -> Channel:
        if is_conversation(name, channel.url):
            return channel
        import apprise  # Imported late, because it takes half a second.

        url = expand_variables(channel.url.strip(), place, in_url=True)
        if smtp and is_email(url):
            url = mail_url(smtp, url)
        plugin = apprise.Apprise.instantiate(url, suppress_exceptions=True)
        if plugin is None or getattr(plugin, "invalid_targets", None):
            # The URL itself is never shown: it holds secrets.
            scheme = re.match(r"[a-z0-9]{1,20}://", url)
            kind = f"this {scheme[0]} URL" if scheme else "it"
            raise BadInput(
                f"{place}: bad URL: apprise does not accept {kind}. It should read like "
                "mailtos://USER:PASSWORD@HOST?to=ADDRESS; docs/guides/notifications.md has others"
            )
        return channel.model_copy(update={"url": url})

    return {
        who: contact.model_copy(
            update={
                "channels": {
                    name: checked(name, channel, f"contacts.{who}.{name}")
                    for name, channel in contact.channels.items()
                }
            }
        )
        for who, contact in contacts.items()
    }


def _resolve_callback(name: str, callback: Callback) -> Callback:
    # Neither value is ever shown: a URL may hold a secret too.
    url = expand_variables(callback.url.strip(), f"callbacks.{name}.url", in_url=True)
    secret = expand_variables(callback.secret.strip(), f"callbacks.{name}.secret")
    # http(s)://[USER@]HOST[:PORT][/PATH], where HOST may be an IPv6 address in brackets.
    if not re.fullmatch(
        r"https?://(?:[^/\s@]*@)?(?:[\w.-]+|\[[\w:]+\])(?::\d{1,5})?(?:[/?]\S*)?", url
    ):
        raise BadInput(f"callbacks.{name}.url: it should read like https://HOST/PATH")
    if not _WEBHOOK_SECRET.fullmatch(secret):
        raise BadInput(
            f"callbacks.{name}.secret: it should be whsec_ and at least 16 bytes in base64. "
            "To make one: echo whsec_$(openssl rand -base64 32)"
        )
    return Callback(url=url, secret=secret)


def _actions_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _actions_in(each)


def _check_actions(
    key: str, route: ByUrgency[Any], contacts: dict[str, Contact], settings: Settings
) -> None:
    channels = {name for contact in contacts.values() for name in contact.channels}
    by_key = {names.key(name): contact for name, contact in contacts.items()}
    for action in _actions_in([value for _, value in route]):
        channel, _, who = action.partition(":")
        if channel in ("mail", "log", "bead", EVERY_CHANNEL):
            continue
        has_a_bot = channel in settings.platforms and action not in escalation.NEEDS
        if has_a_bot or (channel == "email" and settings.smtp):
            continue  # The address may be in a person's record, which the settings cannot see.
        stands_for_several = who in ROLES or names.key(who) in map(names.key, settings.groups)
        available = (
            channels if stands_for_several else by_key.get(names.key(who), Contact()).channels
        )
        if channel in available:
            continue
        if channel not in channels | {"email", "sms", "chat", "push", "webhook", *PLATFORMS}:
            known = sorted({"mail", "email", "sms", *channels})
            raise BadInput(
                f"{key}: unknown action {action!r}: {unknown('channel', channel, known)}"
            )
        other = (
            f", or {escalation.NEEDS[action]} to {ESCALATION}" if action in escalation.NEEDS else ""
        )
        raise BadInput(
            f"{key}: missing contact for {action!r}. "
            f"Add contacts.{'NAME' if who in ROLES else who}.{channel} to {DECISIONS}{other}."
        )
