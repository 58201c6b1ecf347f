"""The records of people and private projects: read together, and changed one commit at a time."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

from decide.domain.model import names
from decide.domain.model.names import PERSON_ROLES
from decide.domain.model.people import Person, PrivateProject, Roster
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
        pipe.hgetall(keys.PRIVATE_PROJECTS)
        version, people, reserved, private = await pipe.execute()
    tokens = (await credentials.everyone(client)).values()
    return Roster(
        people={key: Person.model_validate_json(each) for key, each in people.items()},
        reserved=frozenset(reserved),
        agent_tokens=frozenset(each.name for each in tokens if each.role == "agent"),
        private_projects={k: PrivateProject.model_validate_json(v) for k, v in private.items()},
        version=version or "",
    )


async def changing(client: Redis, change: Callable[[Roster, Commit], Awaitable[T]]) -> T:
    """Commits what `change` adds to the commit. It runs again if the roster changes meanwhile."""
    while True:
        roster = await read(client)
        commit = Commit(expected=[(keys.ROSTER_VERSION, roster.version)])
        result = await change(roster, commit)
        if not commit.writes or await commits.apply(client, [commit]) == ["done"]:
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


async def store_privacy(client: Redis, settings: Settings) -> None:
    """Copies what the settings say of private projects, so that losing the file opens none."""

    async def change(roster: Roster, commit: Commit) -> None:
        for name, project in settings.with_people(roster).team.privacy_to_store().items():
            put_project(commit, name, project)
            access_log.note_privacy(commit, await now(client), access_log.OPERATOR, name, project)

    await changing(client, change)


async def adopt_token_holders(client: Redis) -> None:
    """Gives a record to each person that format 1 knew only by their credentials.

    It barred a name that had once had a credential and now had none, so those count as removed.
    """

    async def adopt(roster: Roster, commit: Commit) -> None:
        held = (await credentials.everyone(client)).values()
        holders = {names.key(each.name): each for each in held if each.role != "agent"}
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

    def __init__(self, client: Redis, settings: Callable[[], Settings]) -> None:
        self._client = client
        self._settings = settings
        self._roster = Roster()
        self._made: tuple[Settings, Roster, Settings] | None = None
        self._stored: Settings | None = None
        """The settings whose private projects this process has last copied to the store."""

    async def current(self) -> Settings:
        """It fails while the store is paused, and so does everything that needs to know people."""
        version, *pause = await self._client.mget([keys.ROSTER_VERSION, *pauses.KEYS])
        pauses.check(*pause)
        return await self.at(version)

    async def at(self, version: str | None) -> Settings:
        # Once for each edit, so that two hosts whose files differ do not overwrite each other.
        if (settings := self._settings()) is not self._stored and settings.projects:
            with contextlib.suppress(*OUTAGES):  # A full Redis can still be read.
                await store_privacy(self._client, settings)
                self._stored = settings
        if (version or "") != self._roster.version:
            self._roster = await read(self._client)
        return self.as_last_read()

    def as_last_read(self) -> Settings:
        settings = self._settings()
        roster = self._roster
        if not (self._made and self._made[0] is settings and self._made[1] is roster):
            self._made = settings, roster, settings.with_people(roster)
        return self._made[2]
