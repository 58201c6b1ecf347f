"""The roster: people, private projects and policies, which share one version."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

from decide.domain.model import names
from decide.domain.model.names import PERSON_ROLES
from decide.domain.model.people import Person, PrivateProject, Roster
from decide.domain.model.policies import NO_POLICIES, PolicySet
from decide.settings import policies as policy_settings
from decide.settings.live import LiveSettings
from decide.settings.model import Settings
from decide.store import keys
from decide.store.access import access_log, credentials
from decide.store.decisions.records import new_version
from decide.store.server import commit as commits
from decide.store.server import pauses
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import OUTAGES, now

T = TypeVar("T")


async def read(client: Redis) -> Roster:
    async with client.pipeline() as pipe:
        pipe.get(keys.ROSTER_VERSION).hgetall(keys.ROSTER).smembers(keys.PEOPLE)
        pipe.hgetall(keys.PRIVATE_PROJECTS).get(keys.POLICIES)
        version, people, reserved, private, policies = await pipe.execute()
    tokens = (await credentials.everyone(client)).values()
    return Roster(
        people={key: Person.model_validate_json(stored) for key, stored in people.items()},
        reserved=frozenset(reserved),
        agent_tokens=frozenset(token.name for token in tokens if token.role == "agent"),
        private_projects={k: PrivateProject.model_validate_json(v) for k, v in private.items()},
        policies=PolicySet.model_validate_json(policies) if policies else NO_POLICIES,
        version=version or "",
    )


async def changing(
    client: Redis, change: Callable[[Roster, Commit], Awaitable[T]], *, dry_run: bool = False
) -> T:
    """Commits what `change` adds to the commit. It runs again if the roster changes meanwhile."""
    while True:
        roster = await read(client)
        commit = Commit(expected=[(keys.ROSTER_VERSION, roster.version)])
        result = await change(roster, commit)
        if dry_run or not commit.writes or await commits.apply(client, [commit]) == ["done"]:
            return result


def announce(commit: Commit) -> None:
    """Makes every process read the roster again, and identify its callers afresh."""
    commit.write("SET", keys.ROSTER_VERSION, new_version())
    commit.write("PUBLISH", keys.CREDENTIALS, "")


def put(commit: Commit, person: Person) -> None:
    commit.write("HSET", keys.ROSTER, person.key, person.stored())
    if person.role in PERSON_ROLES:
        # Never removed: the history keeps the name, so no agent may take it later.
        commit.write("SADD", keys.PEOPLE, person.key)
    announce(commit)


def put_project(commit: Commit, name: str, project: PrivateProject | None) -> None:
    """Stores who may see a project. None opens it to everyone."""
    if project:
        commit.write("HSET", keys.PRIVATE_PROJECTS, name, project.stored())
    else:
        commit.write("HDEL", keys.PRIVATE_PROJECTS, name)
    announce(commit)


def _latest(settings: LiveSettings, roster: Roster) -> Settings:
    """The files as they are now. A cached copy could undo an edit that another process stored."""
    return settings.current(fresh=True).with_people(roster)


async def store_privacy(client: Redis, settings: LiveSettings) -> None:
    """Copies what the settings say of private projects, so that losing the file opens none."""

    async def change(roster: Roster, commit: Commit) -> None:
        for name, project in _latest(settings, roster).team.privacy_to_store().items():
            put_project(commit, name, project)
            access_log.note_privacy(commit, await now(client), access_log.OPERATOR, name, project)

    await changing(client, change)


async def store_policies(client: Redis, settings: LiveSettings) -> bool:
    """Puts the settings' policies in force. Returns False if they have to wait for a mistake."""

    async def change(roster: Roster, commit: Commit) -> bool:
        wanted = policy_settings.to_store(_latest(settings, roster))
        if wanted is not None and wanted != roster.policies:
            commit.write("SET", keys.POLICIES, wanted.stored())
            access_log.note_policies(commit, await now(client), roster.policies, wanted)
            announce(commit)
        return wanted is not None

    return await changing(client, change)


async def adopt_token_holders(client: Redis) -> None:
    """Creates a record for each person that format 1 knew only by their credentials.

    Format 1 barred a name whose credentials were all gone, so those people are marked as removed.
    """

    async def adopt(roster: Roster, commit: Commit) -> None:
        held = (await credentials.everyone(client)).values()
        holders = {names.key(token.name): token for token in held if token.role != "agent"}
        for key, credential in holders.items():
            person = roster.people.get(key) or Person(name=credential.name, role=credential.role)
            # After a restore, the new service's owner may be someone whom the backup had removed.
            if key not in roster.people or person.removed:
                put(commit, person.but(removed=False))
        for key in roster.reserved - holders.keys() - roster.people.keys():
            put(commit, Person(name=key, removed=True, generation=1))

    await changing(client, adopt)


class RosterCache:
    """The settings together with the people. The roster is read again only when it has changed."""

    def __init__(self, client: Redis, settings: LiveSettings) -> None:
        self._client = client
        self._settings = settings
        self._roster = Roster()
        self._cached: tuple[Settings, Roster, Settings] | None = None
        """The last settings and roster, and the result of combining them."""
        self._privacy_stored_for: Settings | None = None
        """The settings whose private projects this process has last copied to the store."""
        self._policies_stored: Settings | None = None
        self._policies_tried: Settings | None = None

    async def current(self) -> Settings:
        """The settings with the latest roster. Raises `Paused` while the store is paused."""
        version, *pause = await self._client.mget([keys.ROSTER_VERSION, *pauses.KEYS])
        pauses.check(*pause)
        return await self.at(version)

    async def at(self, version: str | None) -> Settings:
        settings = self._settings.current()
        # Once for each edit, so that two hosts whose files differ do not overwrite each other.
        if settings is not self._privacy_stored_for and settings.projects:
            with contextlib.suppress(*OUTAGES):  # A full Redis can still be read.
                await store_privacy(self._client, self._settings)
                self._privacy_stored_for = settings
        if (version or "") != self._roster.version:
            self._roster = await read(self._client)
        if settings.policies is not None and settings is not self._policies_stored:
            await self._store_policies(settings)
        return self.as_last_read()

    async def _store_policies(self, settings: Settings) -> None:
        """After a mistake it tries again whenever the people change, which may have mended it."""
        if self.as_last_read() is self._policies_tried:
            return
        with contextlib.suppress(*OUTAGES):
            if await store_policies(self._client, self._settings):
                self._policies_stored = settings
            self._roster = await read(self._client)
            self._policies_tried = self.as_last_read()

    def as_last_read(self) -> Settings:
        settings = self._settings.current()
        roster = self._roster
        if not (self._cached and self._cached[0] is settings and self._cached[1] is roster):
            self._cached = settings, roster, settings.with_people(roster)
        return self._cached[2]
