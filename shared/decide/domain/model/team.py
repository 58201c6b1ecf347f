"""The people, groups and projects as they stand now, and who may see which decisions.

The overseer is the first person, named `human`. A cover answers for a colleague who is away. A
generation counts how often a person's access has been revoked.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

from decide.domain.errors import NotFound, Unauthenticated
from decide.domain.model import names
from decide.domain.model.actors import SERVICE, Actor
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Assignment
from decide.domain.model.names import OWNER
from decide.domain.model.parts import AppliedPolicy
from decide.domain.model.people import Person, PrivateProject, Roster
from decide.domain.text import folded, shorten
from decide.domain.tool_calls.rules import Rule


@dataclass(frozen=True)
class Project:
    assignees: Sequence[str] = ()
    members: Sequence[str] | None = None
    """The people and groups who may see its decisions. None means that it is open to all."""
    agents: Sequence[str] = ()
    """Patterns for the addresses of the agents that may see them."""


@dataclass(frozen=True)
class Visibility:
    """What one caller may see. It filters every list, count, stream, notice and export."""

    actor: Actor
    hidden: frozenset[str] = frozenset()
    """The private projects that are closed to them, by their folded names."""

    def sees_project(self, project: str | None) -> bool:
        return not self.hidden or folded(project or "") not in self.hidden

    def sees(self, decision: Decision) -> bool:
        return self.sees_project(decision.place.project) or self.is_asker_of(decision)

    def is_asker_of(self, decision: Decision) -> bool:
        # An agent token from `decide login` can use any name, so its owner or ID must match too.
        me = self.actor
        return any(
            each.name == me.name
            and (me.owner in (None, each.owner) or me.credential == each.credential)
            for each in decision.requestors
        )

    def checked(self, decision: Decision | None, name: str) -> Decision:
        """Returns the decision, or raises the same `NotFound` whether it is hidden or missing."""
        if decision is None or not self.sees(decision):
            raise no_such_decision(name)
        return decision


EVERYTHING = Visibility(SERVICE)


def no_such_decision(name: str) -> NotFound:
    return NotFound(f"There is no decision {shorten(name, 60)!r}. See `decide list --all`.")


@dataclass(frozen=True)
class Team(Roster):
    """The roster together with what the settings say."""

    contacts: Sequence[str] = ()
    """The names under the settings' `contacts`: people with no record, and shared channels."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The groups in the settings. A person's record can put them in more."""
    projects: Mapping[str, Project] = field(default_factory=dict)
    """The projects in the settings, by their folded names."""
    has_sso: bool = False
    """Whether the settings turn single sign-on on."""

    @cached_property
    def _people_by_key(self) -> dict[str, Person]:
        implied = [Person(name=name) for name in self.contacts] + [Person(name=OWNER, role="admin")]
        return {each.key: each for each in implied} | dict(self.people)

    def person(self, name: str) -> Person | None:
        """Finds a person, ignoring case. The overseer and each contact have a default record."""
        return self._people_by_key.get(names.key(names.address(name.lower())))

    def holder_of(self, platform: Platform, account: str) -> Person | None:
        """The person who has linked this chat account, if they still have access."""
        linked = (each for each in self.people.values() if each.account(platform) == account)
        return next((each for each in linked if account and not each.removed), None)

    def everyone(self) -> list[Person]:
        return sorted(self._people_by_key.values(), key=lambda each: each.key)

    def canonical_name(self, name: str) -> str:
        """A person's name as their record has it. Any other name stays as it is."""
        person = self.person(name)
        return person.name if person else name

    def is_reserved(self, name: str) -> bool:
        return names.key(name) in names.RESERVED or names.key(name) in self.reserved

    def has_left(self, name: str) -> bool:
        person = self.person(name)
        return person is not None and person.removed

    def is_current(self, name: str, generation: int) -> bool:
        """Whether this person's access has not been revoked since `generation`. True for others."""
        person = self.person(name)
        return person is None or (not person.removed and person.generation == generation)

    def upholds(self, rule: Rule) -> bool:
        """Whether a standing rule survives: one that allows ends with its maker's access."""
        return rule.deny or self.is_current(rule.by, rule.generation)

    def similar_names(self, name: str) -> list[str]:
        known = {e.key: e.name for e in self._people_by_key.values() if e.may_answer}
        known |= {group: group for group in self._groups}
        return [known[each] for each in get_close_matches(names.key(name), known)]

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for group, members in self.groups.items():
            groups.setdefault(names.key(group), []).extend(map(self.canonical_name, members))
        for person in self.people.values():
            # A group that its last member has left is still a group, and no agent's name.
            for group in (*person.groups, *(person.former_groups if person.removed else ())):
                groups.setdefault(names.key(group), []).append(person.name)
        return groups

    @property
    def group_names(self) -> list[str]:
        return sorted(self._groups)

    def is_group(self, name: str) -> bool:
        return names.key(name) in self._groups

    def groups_of(self, name: str) -> list[str]:
        return [
            group for group, members in self._groups.items() if self.canonical_name(name) in members
        ]

    def members(self, named: Iterable[str]) -> tuple[str, ...]:
        """The names as people's records spell them, with each group replaced by its members."""
        expanded = (
            self._groups.get(names.key(name)) or [self.canonical_name(name)] for name in named
        )
        return tuple(dict.fromkeys(member for members in expanded for member in members))

    def able_among(self, named: Iterable[str]) -> tuple[str, ...]:
        """The members of these groups and people, without viewers and those who have left."""
        people = ((name, self.person(name)) for name in self.members(named))
        return tuple(name for name, person in people if person is None or person.may_answer)

    def approvers(self, terms: AppliedPolicy, project: str | None) -> tuple[str, ...]:
        """Those who may approve a call under a policy. Empty if the policy names nobody."""
        if not terms.assignees:
            return ()
        members = self.able_among(each for name in terms.assignees for each in self._or_lost(name))
        guests = [guest for guest, holder in terms.guests.items() if holder in (None, *members)]
        named = [*(name for name in members if name not in terms.guests.values()), *guests]
        able = (e for e in self.able_among(named) if self.visibility_of(e).sees_project(project))
        # With no assignees anyone could answer, so it then keeps the names that reach nobody.
        return tuple(able) or terms.assignees

    def _or_lost(self, name: str) -> tuple[str, ...]:
        """The name. For a group that the settings have lost, the members that it last had there."""
        last_members = self.policies.groups.get(names.key(name))
        if last_members is None or names.key(name) in map(names.key, self.groups):
            return (name,)
        return (*last_members, name) if self.is_group(name) else last_members

    def assignment_to(self, assignment: Assignment, named: tuple[str, ...]) -> Assignment:
        unknown = tuple(name for name in named if not self.person(name))
        return assignment.but(assignees=named, unknown_assignees=unknown)

    def cover_for(self, name: str, now: float) -> str | None:
        """Who covers for a person at this moment."""
        person = self.person(name)
        if not (person and person.may_answer and person.cover and now < person.cover.until):
            return None
        cover = self.person(person.cover.by)
        return cover.name if cover and cover.may_answer else None

    def must_not_have_lapsed(self, name: str, now: float) -> None:
        """Refuses a person who has not used single sign-on lately.

        Once a person has an `sso_until`, that holds even if the setting goes missing. The overseer
        never lapses, nor does a machine.
        """
        person = self.person(name)
        if person is None or person.name == OWNER:
            return
        if person.sso_until is None and (person.is_a_machine or not self.has_sso):
            return
        if (person.sso_until or 0) < now:
            raise Unauthenticated(
                f"The access of {person.name} has lapsed. To renew it, sign in to the inbox with "
                "single sign-on."
            )

    def has_access(self, actor: Actor) -> bool:
        return actor.role == "agent" or self.is_current(actor.name, actor.generation)

    def current(self, actor: Actor, now: float) -> Actor:
        """The actor with `covers` brought up to date. It raises if their access was revoked."""
        if not self.has_access(actor):
            raise Unauthenticated(f"The access of {actor.name} was revoked.")
        if not actor.is_person:
            return actor
        covers = tuple(
            e.name for e in self._people_with_cover if self.cover_for(e.name, now) == actor.name
        )
        return actor if covers == actor.covers else actor.but(covers=covers)

    @cached_property
    def _people_with_cover(self) -> list[Person]:
        return [each for each in self.people.values() if each.cover]

    @property
    def missing_projects(self) -> list[str]:
        """The private projects that the settings no longer name. They stay closed."""
        return sorted(self.private_projects.keys() - self.projects.keys())

    @cached_property
    def _all_projects(self) -> dict[str, Project]:
        stored = self.private_projects.items()
        closed = {name: Project(members=e.members, agents=e.agents) for name, e in stored}
        return closed | dict(self.projects)

    def project(self, name: str | None) -> Project:
        return (
            self._all_projects.get(folded(name or ""), _PUBLIC_PROJECT)
            if self._all_projects
            else _PUBLIC_PROJECT
        )

    def privacy_to_store(self) -> dict[str, PrivateProject | None]:
        """Where the settings differ from the stored private projects. None opens a project."""
        changes = {}
        for name, project in self.projects.items():
            wanted = None
            if project.members is not None:
                members = with_group_members(project.members, self.groups)
                wanted = PrivateProject(members=members, agents=tuple(project.agents))
            if wanted != self.private_projects.get(name):
                changes[name] = wanted
        return changes

    def is_private(self, project: str | None) -> bool:
        return self.project(project).members is not None

    @cached_property
    def _members_by_project(self) -> dict[str, frozenset[str]]:
        projects = self._all_projects.items()
        private = {name: each.members for name, each in projects if each.members is not None}
        return {name: frozenset(map(names.key, self.members(e))) for name, e in private.items()}

    def visibility(self, actor: Actor) -> Visibility:
        if actor.role == "admin" or actor == SERVICE or not self._members_by_project:
            return Visibility(actor)
        closed = (each for each in self._members_by_project if not self._admits(each, actor))
        return Visibility(actor, frozenset(closed))

    def _admits(self, project: str, actor: Actor) -> bool:
        if actor.role == "viewer":  # Such a token gains nothing if its person becomes an admin.
            return names.key(actor.name) in self._members_by_project[project]
        if actor.role != "agent":
            return self._admits_person(project, actor.name)
        named = any(fnmatchcase(actor.name, each) for each in self._all_projects[project].agents)
        return named and (actor.owner is None or self._admits_person(project, actor.owner))

    def _admits_person(self, project: str, name: str) -> bool:
        person = self.person(name)
        if person and person.removed:
            return False
        is_admin = person is not None and person.role == "admin"
        return is_admin or names.key(name) in self._members_by_project[project]

    def projects_closed_to(self, name: str, *, open_to: str) -> list[str]:
        """The private projects that the second of these people sees, and the first does not."""
        return sorted(self.visibility_of(name).hidden - self.visibility_of(open_to).hidden)

    def belongs(self, name: str, decision: Decision) -> bool:
        """Whether this person or agent may see the decision's whole project."""
        return self.visibility_of(name).sees_project(decision.place.project)

    def visibility_of(self, name: str) -> Visibility:
        """What the person or agent with this name may see."""
        if person := self.person(name):
            return self.visibility(Actor(name=person.name, role="human"))
        is_a_member = any(names.key(name) in each for each in self._members_by_project.values())
        return self.visibility(Actor(name=name, role="human" if is_a_member else "agent"))


_PUBLIC_PROJECT = Project()


def with_group_members(
    named: Iterable[str], groups: Mapping[str, Sequence[str]]
) -> tuple[str, ...]:
    """The names, with each group's members after it."""
    by_key = {names.key(group): members for group, members in groups.items()}
    expanded = (each for name in named for each in (name, *by_key.get(names.key(name), ())))
    return tuple(dict.fromkeys(expanded))
