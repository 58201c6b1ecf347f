"""The stored records of people, of private projects' members, and of changes to access."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, field_validator

from decide.domain.errors import BadInput
from decide.domain.model import names
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.names import PERSON_ROLES, Role
from decide.domain.model.policies import NO_POLICIES, PolicySet
from decide.domain.stored import Versioned, digest
from decide.domain.text import shorten
from decide.domain.validation import Input

_EMAIL = re.compile(
    r"[\w'+-][\w.'+-]{0,63}@(?:[^\W_][\w-]{0,62}\.){0,10}[^\W_][\w-]{0,62}", re.ASCII
)


def is_email(text: str) -> bool:
    """Whether the text is one plain address, with nothing in it that a URL or header would obey."""
    return bool(_EMAIL.fullmatch(text))


def _checked_email(text: str) -> str:
    if (text := text.strip()) and not is_email(text):
        raise BadInput(f"{shorten(text, 60)!r} is not one plain address, like ana@example.com.")
    return text


Email = Annotated[str, AfterValidator(_checked_email)]
"""One plain e-mail address, or empty for none."""


class QuietHours(Input):
    start: time
    end: time
    timezone: ZoneInfo

    @field_validator("start", "end", mode="before")
    @classmethod
    def _clock_time(cls, value: Any) -> time:
        if not (match := re.fullmatch(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}", str(value))):
            raise ValueError("write a time on the 24-hour clock, like 22:00")
        hour, minute, *second = map(int, match[0].split(":"))
        return time(hour, minute, sum(second))

    @property
    def written(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M} {self.timezone}"

    def until(self, now: float) -> float | None:
        """When the quiet hours end, or None if they are not in force at this moment."""
        local = datetime.fromtimestamp(now, self.timezone)
        clock = local.time()
        overnight = self.start > self.end
        started = clock >= self.start
        unfinished = clock < self.end
        is_quiet = (started or unfinished) if overnight else (started and unfinished)
        if not is_quiet:
            return None
        day = local.date() + timedelta(days=0 if unfinished else 1)
        return max(datetime.combine(day, self.end, self.timezone).timestamp(), now + 1)


class Cover(BaseModel, frozen=True):
    """A colleague who gets a person's questions too, and may answer them, for a while."""

    by: str
    until: float


class Person(Versioned, frozen=True):
    name: str
    role: Role = "human"
    removed: bool = False
    """Whether their access is revoked. The record stays, since decisions carry their name."""
    generation: int = 0
    """How often their access has been revoked. Tokens and votes from a lower count are void."""
    email: str = ""
    groups: tuple[str, ...] = ()
    former_groups: tuple[str, ...] = ()
    """The groups that they were in when they were removed."""
    slack: str = ""
    """The ID of their Slack account. A button press from that account is attributed to them."""
    telegram: str = ""
    timezone: ZoneInfo | None = None
    quiet_hours: QuietHours | None = None
    cover: Cover | None = None
    link_generation: int = 0
    """Incremented to void their answer links, after a change of address or a lost device."""
    sso_subject: str = ""
    """Who they are to the identity provider: its issuer and their `sub`, hashed."""
    sso_until: float | None = None
    """When their access lapses, unless they use single sign-on. None if it has not applied yet."""
    chose_own_email: bool = False
    """Whether they set their address themselves, so that nobody has vouched for it."""
    former_email: str = ""
    """A hash of the address that they had when they were removed."""
    barred: tuple[str, ...] = ()
    """The `identity_hashes` of removed people whose name has since gone to someone else."""

    @property
    def email_hash(self) -> str:
        """A hash of their present or last address. Empty if they have had none."""
        return digest(self.email.lower()) if self.email else self.former_email

    @property
    def identity_hashes(self) -> tuple[str, ...]:
        """What single sign-on knows them by."""
        return tuple(filter(None, (self.sso_subject, self.email_hash)))

    @property
    def is_a_machine(self) -> bool:
        """Whether it is a viewer with no address, such as a monitoring system."""
        return self.role == "viewer" and not self.email

    @property
    def key(self) -> str:
        return names.key(self.name)

    def account(self, platform: Platform) -> str:
        return self.slack if platform == "slack" else self.telegram

    @property
    def may_answer(self) -> bool:
        return not self.removed and self.role in PERSON_ROLES


class PrivateProject(Versioned, frozen=True):
    """Who may see a private project, as the settings last said. It outlives the settings file."""

    members: tuple[str, ...]
    """People and groups. A group that the settings define is followed by its members."""
    agents: tuple[str, ...]


@dataclass(frozen=True)
class Roster:
    """What the store holds on people, and on who may see and approve what."""

    people: Mapping[str, Person] = field(default_factory=dict)
    """By `names.key` of their name. It includes people who were removed."""
    reserved: frozenset[str] = frozenset()
    """The keys of the names that have ever been a person's, and that no agent may take."""
    agent_tokens: frozenset[str] = frozenset()
    """The names of agents' tokens."""
    private_projects: Mapping[str, PrivateProject] = field(default_factory=dict)
    """By project name, normalised with `text.folded`."""
    policies: PolicySet = field(default_factory=lambda: NO_POLICIES)
    version: str = ""
    """Changes with the people. Each commit checks it, so nobody acts after their removal."""


ChangeType = Literal[
    "person_added", "person_changed", "person_removed", "cover_set", "cover_ended", "invited",
    "token_created", "token_revoked", "members_changed", "rule_added", "rule_changed",
    "rule_revoked", "policy_added", "policy_changed", "policy_removed",
]  # fmt: skip


class AccessChange(Versioned, frozen=True):
    """An entry in the log of who may do what. It holds no secret, and no text of a question."""

    type: ChangeType
    at: float
    actor: str
    subject: str
    detail: str = ""
