"""The pydantic models for decisions.json, the main settings file, and lookups on them.

An action, written CHANNEL:WHO like `email:ana`, says who is notified and how. A route is a list of
actions. The overseer is the first person, named `human`. Gas Town is an orchestrator of agents, and
Beads is its issue tracker.
"""

import math
import os
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, Self, TypeVar
from urllib.parse import parse_qs, quote
from zoneinfo import ZoneInfo

import regex
from pydantic import (
    AfterValidator,
    Field,
    SkipValidation,
    field_validator,
    model_validator,
)

from decide.domain.limits import DAY
from decide.domain.model import names, team
from decide.domain.model.chat_accounts import PLATFORMS, Platform, is_conversation
from decide.domain.model.deliveries import CALLBACK
from decide.domain.model.kinds import URGENCIES, Urgency
from decide.domain.model.people import Person, QuietHours, Roster
from decide.domain.model.policies import Policy, must_have_distinct_names
from decide.domain.model.question import checked_assignees
from decide.domain.model.team import Team
from decide.domain.stored import digest
from decide.domain.text import folded
from decide.domain.validation import ONE_OR_MORE, Input, Seconds
from decide.settings import home

T = TypeVar("T")

EVERY_CHANNEL = "*"
GAS_TOWN = "gt"
MAX_REMINDERS = 20
STALE_AFTER: dict[Urgency, float] = {"high": DAY, "medium": 2 * DAY, "low": 7 * DAY}
REACH_THE_OVERSEER = ["mail:human", f"{EVERY_CHANNEL}:human"]
# Gas Town's one-word actions. `bead` (file an issue) is accepted, and does nothing here.
_SHORT_ACTIONS = {"bead": "bead:-", "log": "log:service", "slack": "slack:town"}


def _parse_action(text: str) -> str:
    channel, _, who = _SHORT_ACTIONS.get(text.strip(), text.strip()).partition(":")
    if "://" in text:
        raise ValueError("an action is CHANNEL:WHO; a URL belongs under contacts")
    if not re.fullmatch(r"[\w*-]+", channel) or not re.fullmatch(r"\S+", who):
        raise ValueError(
            f"unknown action {text[:60]!r}; write CHANNEL:WHO (like mail:human or email:human), "
            "or bead, log or slack"
        )
    return f"{channel}:{names.address(who)}"


def _check_pattern(text: str) -> str:
    try:
        regex.compile(text)
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


def _check_web_address(url: str) -> str:
    # An http(s) URL, or text that starts with a ${VARIABLE}.
    if not re.match(r"https?://\S+$|\$\{", url.strip()):
        raise ValueError("it should read like https://HOST")
    return url.strip().rstrip("/")


def _check_contact_name(name: str) -> str:
    if re.search(r"[*?\[\s]", name):
        raise ValueError(
            "a contact is one name, and no pattern: it would never be told of anything"
        )
    return names.address(name)


WebAddress = Annotated[str, AfterValidator(_check_web_address)]
Actions = Annotated[list[Annotated[str, AfterValidator(_parse_action)]], ONE_OR_MORE]


class ByUrgency(Input, Generic[T]):
    """One value for every urgency, or a map by urgency."""

    high: T | None = None
    medium: T | None = None
    low: T | None = None
    default: T | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_single_value(cls, value: Any) -> Any:
        return value if isinstance(value, dict | ByUrgency) else {"default": value}

    def chosen(self, urgency: Urgency) -> T | None:
        """The value set for this urgency, or else the `default`, or else None."""
        own: T | None = getattr(self, urgency)
        return self.default if own is None else own

    def of(self, urgency: Urgency, otherwise: T) -> T:
        """The value set for this urgency, or else the `default`, or else `otherwise`."""
        return otherwise if (chosen := self.chosen(urgency)) is None else chosen


class Channel(Input):
    url: str = Field(repr=False)
    """An apprise URL, an e-mail address, or the ID of a conversation in Slack or Telegram."""
    private: bool | None = None
    """Whether only this person reads it. E-mail and SMS to one person are, unless set otherwise."""
    group_wait: Seconds | None = None
    _fingerprint: str = ""

    @property
    def fingerprint(self) -> str:
        """A short hash that changes with the address. Empty unless from a settings file."""
        return self._fingerprint

    def take_fingerprint(self, written: str) -> None:
        """`written` has no secrets filled in, so that every process gets the same fingerprint."""
        # Hash only the recipients where there are any, so that a new SMTP password changes nothing.
        recipients = parse_qs(written.partition("?")[2]).get("to")
        self._fingerprint = digest(recipients or written.strip())[:6]

    @model_validator(mode="before")
    @classmethod
    def _wrap_bare_url(cls, value: Any) -> Any:
        # The ID of a Telegram group is a number.
        return {"url": str(value)} if type(value) in (str, int) else value


class Contact(Input):
    channels: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Channel] = {}
    quiet_hours: QuietHours | None = None

    @model_validator(mode="before")
    @classmethod
    def _channels_by_name(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError('write channels by name, like {"email": "mailto://..."}')
        channels = {name: each for name, each in value.items() if name != "quiet_hours"}
        for name in channels:
            if name in ("mail", "log", "bead", GAS_TOWN):
                raise ValueError(f"{name!r} is built in; give this channel another name")
            if name.lower().startswith("quiet"):
                raise ValueError(f"unknown key {name!r} (did you mean 'quiet_hours'?)")
        return {"channels": channels, "quiet_hours": value.get("quiet_hours")}


People = Annotated[list[str], ONE_OR_MORE, Field(min_length=1), AfterValidator(checked_assignees)]


Names = Annotated[list[str], ONE_OR_MORE, AfterValidator(checked_assignees)]


KeepFor = Annotated[Seconds, Field(ge=1)] | Literal["forever"] | None
"""How long a settled decision is kept. None is for ever, or for a project the general setting."""


class Project(Input):
    keep_for: KeepFor = None
    assignees: Names = []
    members: Names | None = None
    agents: Names = []
    notify_on_request: ByUrgency[Actions] = ByUrgency[Actions]()

    @model_validator(mode="after")
    def _agents_need_members(self) -> Self:
        if self.agents and self.members is None:
            raise ValueError("`agents` keeps nobody out unless the project has `members` too")
        return self


class Callback(Input):
    url: str = Field(repr=False)
    secret: str = Field(repr=False)


class Slack(Input):
    bot_token: str = Field("", repr=False)
    app_token: str = Field("", repr=False)
    api_url: WebAddress = "https://slack.com/api"

    @property
    def has_tokens(self) -> bool:
        return bool(self.bot_token and self.app_token)


class Telegram(Input):
    token: str = Field("", repr=False)
    api_url: WebAddress = "https://api.telegram.org"

    @property
    def has_tokens(self) -> bool:
        return bool(self.token)


class Oidc(Input):
    issuer: str
    client_id: str = Field(min_length=1)
    client_secret: str = Field("", repr=False)
    groups_claim: str = "groups"
    roles: dict[str, Literal["viewer", "human", "admin"]] = Field(min_length=1)
    """The role that each of the provider's groups gives. Nobody else may sign in."""

    @field_validator("issuer")
    @classmethod
    def _check_issuer(cls, url: str) -> str:
        if not re.fullmatch(
            r"(https://[^\s/]+|http://(localhost|127\.0\.0\.1)(:\d+)?)(/\S*)?", url
        ):
            raise ValueError("it should read like https://HOST")
        return url


class Beads(Input):
    root: Annotated[list[str], ONE_OR_MORE] = []
    bd: str = "bd"
    timeout: Annotated[Seconds, Field(gt=0)] = 30.0
    survey_every: Annotated[Seconds, Field(gt=0)] = 3.0

    @model_validator(mode="before")
    @classmethod
    def _wrap_bare_roots(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"root": value}

    @cached_property
    def roots(self) -> list[Path]:
        """The folders that hold Beads databases. A relative path starts at the settings folder."""
        named = [home.settings_folder() / Path(each).expanduser() for each in self.root]
        return named or [Path(each).absolute() for each in [os.environ.get("GT_ROOT")] if each]

    @cached_property
    def town(self) -> Path | None:
        """The root directory of a Gas Town workspace, in which `gt mail` can be run, if any."""
        marks = ("mayor", ".beads/routes.jsonl")
        towns = [each for each in self.roots if any((each / mark).exists() for mark in marks)]
        root = os.environ.get("GT_ROOT") or next(iter(towns), None)
        return Path(root) if root and shutil.which("gt") else None


class Settings(Input):
    type: Literal["decision"] = "decision"
    version: Literal[1] = 1
    notify_on_request: ByUrgency[Actions] = ByUrgency[Actions]()
    notify_on_resolve: ByUrgency[Actions] = ByUrgency[Actions]()
    stale_threshold: ByUrgency[Annotated[Seconds, Field(gt=0)]] = ByUrgency[Seconds]()
    stale_action: ByUrgency[Actions] = ByUrgency[Actions]()
    reminder_ladder: ByUrgency[list[Actions]] = ByUrgency[list[Actions]]()
    max_reminders: int = Field(3, ge=0, le=MAX_REMINDERS)
    group_wait: Seconds = 10.0
    archive_after: Annotated[Seconds, Field(ge=1)] = 15 * 60
    keep_for: KeepFor = None
    max_pending_per_agent: int = Field(20_000, ge=1)
    max_backlog: int = Field(10_000, ge=1)
    contacts: dict[Annotated[str, AfterValidator(_check_contact_name)], Contact] = {}
    smtp: str | None = Field(None, repr=False)
    slack: Slack = Slack()
    telegram: Telegram = Telegram()
    oidc: Oidc | None = None
    groups: dict[str, People] = {}
    projects: dict[str, Project] = {}
    callbacks: dict[Annotated[str, Field(pattern=r"^[\w.-]+$")], Callback] = {}
    beads: Beads = Field(default_factory=Beads)
    never_auto: list[Annotated[str, Field(min_length=1), AfterValidator(_check_pattern)]] = []
    policies: list[Policy] | None = None
    """None if the file does not mention them, which leaves the stored ones in force."""

    @field_validator("policies")
    @classmethod
    def _check_policy_names(cls, policies: list[Policy]) -> list[Policy]:
        must_have_distinct_names(policies)
        return policies

    @field_validator("projects")
    @classmethod
    def _fold_project_names(cls, projects: dict[str, Project]) -> dict[str, Project]:
        by_folded_name = {folded(name): each for name, each in projects.items()}
        if len(by_folded_name) < len(projects) or "" in by_folded_name:
            raise ValueError("each needs a name of its own, and case makes no difference")
        return by_folded_name

    def with_people(self, roster: Roster) -> "Settings":
        """Returns a copy whose `team` also includes the people stored in Redis (the roster)."""
        fields = {name: getattr(self, name) for name in Settings.model_fields}
        return _WithPeople.model_construct(**fields, roster=roster)

    @cached_property
    def team(self) -> Team:
        return self._build_team(Roster())

    def _build_team(self, roster: Roster) -> Team:
        projects = {
            name: team.Project(each.assignees, each.members, each.agents)
            for name, each in self.projects.items()
        }
        # A group of the provider's exists before its first member has signed in.
        provided = map(names.of_group, self.oidc.roles if self.oidc else ())
        return Team(
            **vars(roster),
            contacts=list(self.contacts),
            groups={group: [] for group in provided} | self.groups,
            projects=projects,
            has_sso=self.oidc is not None,
        )

    def kept_for(self, project: str | None) -> float:
        """Seconds for which a project's settled decisions are kept. It may be infinite."""
        own = self.projects.get(folded(project or ""))
        setting = (own.keep_for if own else None) or self.keep_for
        return math.inf if setting is None or isinstance(setting, str) else setting

    def own_routes(self, urgency: Urgency, project: str | None) -> list[str] | None:
        """The actions that a project has for its new questions, if it has any."""
        own = self.projects.get(folded(project or "")) if self.projects else None
        return own.notify_on_request.chosen(urgency) if own else None

    def request_actions(self, urgency: Urgency, project: str | None) -> list[str]:
        if (own := self.own_routes(urgency, project)) is not None:
            return own
        if self.team.is_private(project):
            return REACH_THE_OVERSEER  # The usual routes may lead only to shared channels.
        return self.notify_on_request.of(urgency, REACH_THE_OVERSEER)

    def resolve_actions(self, urgency: Urgency) -> list[str]:
        return self.notify_on_resolve.of(urgency, ["mail:requestor"])

    def ladder_step(self, urgency: Urgency, reminder: int) -> list[str] | None:
        """The `reminder_ladder` actions for the nth reminder, from 1. The last step repeats."""
        ladder = self.reminder_ladder.of(urgency, [])
        return ladder[min(reminder, len(ladder)) - 1] if ladder else None

    def reminder_actions(self, urgency: Urgency, reminder: int, project: str | None) -> list[str]:
        step = self.ladder_step(urgency, reminder)
        initial_actions = self.request_actions(urgency, project)
        actions = self.stale_action.of(urgency, initial_actions) if step is None else step
        return [*initial_actions, *actions] if self.team.is_private(project) else actions

    @property
    def stale_after(self) -> dict[Urgency, float]:
        return {each: self.stale_threshold.of(each, STALE_AFTER[each]) for each in URGENCIES}

    def channel(self, contact: str) -> Channel | None:
        """The configured channel of a recipient like `email:ana`, if there is one."""
        name, _, who = contact.partition(":")
        if name == GAS_TOWN:
            return Channel(url="gt://", group_wait=0) if self.beads.town else None
        return self.channels_of(who).get(name)

    @cached_property
    def _contacts_by_key(self) -> dict[str, Contact]:
        return {names.key(name): each for name, each in self.contacts.items()}

    def _contact(self, name: str) -> Contact:
        return self._contacts_by_key.get(names.key(name), _NO_CONTACT)

    def channels_of(self, name: str) -> dict[str, Channel]:
        """Where someone is reached: their contact's channels, and the address in their record."""
        person = self.team.person(name)
        if person is None or person.removed:
            return {}
        own: dict[str, str] = {e: person.account(e) for e in self.platforms if person.account(e)}
        if person.email and self.smtp:
            own["email"] = mail_url(self.smtp, person.email)
        channels = {channel: Channel(url=url, private=True) for channel, url in own.items()}
        return self._contact(name).channels | channels

    def still_reaches(self, name: str, fingerprint: str) -> bool:
        """Whether someone still has the channel with this fingerprint. An empty one always fits."""
        channels = self.channels_of(name).values()
        return not fingerprint or any(each.fingerprint == fingerprint for each in channels)

    def bot(self, platform: Platform) -> Slack | Telegram:
        return self.slack if platform == "slack" else self.telegram

    @property
    def platforms(self) -> list[Platform]:
        """The chat platforms whose tokens are set."""
        return [each for each in PLATFORMS if self.bot(each).has_tokens]

    def conversation(self, contact: str) -> str | None:
        """The ID of the Slack or Telegram conversation that a recipient stands for, if any."""
        name = contact.partition(":")[0]
        channel = self.channel(contact) if name in PLATFORMS else None
        return channel.url if channel and is_conversation(name, channel.url) else None

    def group_wait_of(self, channel: Channel) -> float:
        return self.group_wait if channel.group_wait is None else channel.group_wait

    def zone_of(self, name: str) -> ZoneInfo | None:
        """The time zone in someone's record or quiet hours. With none, this host's is used."""
        person = self.team.person(name) or Person(name=name)
        hours = person.quiet_hours or self._contact(name).quiet_hours
        return person.timezone or (hours.timezone if hours else None)

    def email_of(self, name: str) -> str | None:
        """The address at which someone gets e-mail, where that is one plain address."""
        if (channel := self.channels_of(name).get("email")) is None:
            return None
        if "://" not in channel.url:
            return channel.url.strip()
        return next(iter(parse_qs(channel.url.partition("?")[2]).get("to", ())), None)

    def callback(self, contact: str) -> Callback | None:
        """The callback that a recipient like `callback:deploys` stands for, if there is one."""
        channel, _, name = contact.partition(":")
        return self.callbacks.get(name) if channel == CALLBACK else None

    def quiet_until(self, contact: str, now: float) -> float | None:
        """When the quiet hours of a recipient like `sms:ana` end, or None if it is not in them."""
        name, _, who = contact.partition(":")
        if name not in self.channels_of(who) or not (person := self.team.person(who)):
            return None
        hours = person.quiet_hours or self._contact(who).quiet_hours
        return hours.until(now) if hours else None


_NO_CONTACT = Contact.model_construct()


class _WithPeople(Settings):
    roster: SkipValidation[Roster]

    @cached_property
    def team(self) -> Team:
        return self._build_team(self.roster)


def mail_url(smtp: str, address: str) -> str:
    """The URL that sends to one address through the `smtp` account."""
    return f"{smtp}{'&' if '?' in smtp else '?'}to={quote(address)}"
