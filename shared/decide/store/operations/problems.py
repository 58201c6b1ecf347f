"""What needs attention, each with when it began and what to do next."""

import contextlib
import shlex
from typing import NamedTuple

from decide.domain.handlers.capacity import Capacity
from decide.domain.model.deliveries import SIGN_IN
from decide.domain.model.names import OWNER
from decide.domain.model.team import Visibility
from decide.domain.text import counted
from decide.domain.times import age, epoch, iso
from decide.domain.views import notices
from decide.domain.views.schemas import ContactStatusJson, ProblemDetailJson, StatusJson
from decide.settings import policies, template_files
from decide.settings.model import GAS_TOWN, Settings
from decide.store import keys
from decide.store.operations import heartbeats
from decide.store.server import faults
from decide.store.server.client import Redis
from decide.store.server.commit import entry_time
from decide.store.server.connection import OUTAGES, now

_EFFECT_IF_MISSING = {
    "beads": "questions and answers are queued but not applied",
    "notifier": "nobody is told of questions or answers",
    "scheduler": "no reminder or deadline fires",
    "bridge": "Beads is not kept up to date",
    "chat": "nothing is asked or answered in Slack or Telegram",
    "archive": "nothing is saved to the archive, so history cannot be read and Redis fills up",
}
_SLOW_AFTER = 60


class Problem(NamedTuple):
    name: str
    """Identifies the problem from one report to the next."""
    what: str
    next_step: str
    since: float | None = None
    """If nothing records when it began, the time at which it was first noticed is used."""


def needed_roles(status: StatusJson, settings: Settings) -> list[str]:
    optional = {"bridge": status["bridge"] or settings.beads.roots, "chat": settings.platforms}
    return [role for role in _EFFECT_IF_MISSING if optional.get(role, True)]


def is_failing(row: ContactStatusJson) -> bool:
    """Whether a contact is failing. One that cannot be tested counts only while it is owed mail."""
    is_one_off = row["contact"].startswith((f"{GAS_TOWN}:", f"{SIGN_IN}:"))
    return bool(row["error"] and (row["owed"] or not is_one_off))


async def current(
    client: Redis,
    status: StatusJson,
    settings: Settings,
    capacity: Capacity,
    visibility: Visibility,
) -> list[ProblemDetailJson]:
    moment = await now(client)
    problems = [
        *await _worker_problems(client, status, settings),
        *await _fault_problems(client),
        *_queue_problems(status, moment),
        *await _permanent_failures(client, status),
        *_people_problems(status, settings, visibility),
        *_capacity_problems(capacity),
        *_template_problems(),
    ]
    noticed = await client.hgetall(keys.PROBLEMS_NOTICED)
    undated = {problem.name for problem in problems if not problem.since}
    ended = noticed.keys() - {problem.name for problem in problems}
    with contextlib.suppress(*OUTAGES):
        if new := undated - noticed.keys():
            await client.hset(keys.PROBLEMS_NOTICED, mapping=dict.fromkeys(new, moment))
        if ended and not visibility.hidden:
            await client.hdel(keys.PROBLEMS_NOTICED, *ended)
    return [
        {
            "what": problem.what,
            "since": iso(problem.since or float(noticed.get(problem.name, moment))),
            "next_step": problem.next_step,
        }
        for problem in problems
    ]


async def _fault_problems(client: Redis) -> list[Problem]:
    recorded = (await faults.current(client)).items()
    return [Problem(name, fault.what, fault.next_step, fault.since) for name, fault in recorded]


async def _worker_problems(client: Redis, status: StatusJson, settings: Settings) -> list[Problem]:
    running = {worker["role"] for worker in status["workers"]}
    last_seen = await heartbeats.last_seen(client)
    missing = [
        Problem(
            f"no {role}",
            f"No {role} worker is running: {_EFFECT_IF_MISSING[role]}.",
            f"Start one with `decide worker {role}`.",
            last_seen.get(role),
        )
        for role in needed_roles(status, settings)
        if role not in running
    ]
    alive = await heartbeats.alive(client)
    troubled = {worker.problem.what: worker for worker in alive if worker.problem}
    return missing + [
        Problem(what, what, worker.problem.next_step, worker.problem_since)
        for what, worker in sorted(troubled.items())
        if worker.problem
    ]


def _queue_problems(status: StatusJson, moment: float) -> list[Problem]:
    stuck = [
        Problem(
            queue["stream"],
            f"{queue['stream']} has an entry that {queue['group']} has left for {age(waited)}.",
            f"Read the log of the {queue['group']} worker. If it is only busy, start another.",
            moment - waited,
        )
        for queue in status["queues"]
        if (waited := queue["oldest_seconds"] or 0) > _SLOW_AFTER
    ]
    failing = [
        Problem(
            row["contact"],
            f"{row['contact']} is failing: {row['error']}.",
            "Mend it or remove the contact, and check with `decide doctor --send`.",
            epoch(row["failing_since"]) if row["failing_since"] else None,
        )
        for row in filter(is_failing, status["outbox"])
    ]
    behind = [
        Problem(
            row["database"],
            f"The bridge is behind on {row['database']}: {row['error'].rstrip('.')}.",
            "Check that `bd list` works there. The bridge then catches up by itself.",
        )
        for row in status["bridge"]
        if row["error"]
    ]
    if (unsaved_for := status["archive"]["seconds_behind"]) > _SLOW_AFTER:
        what = f"The archive lacks the changes of the last {age(unsaved_for)}."
        next_step = "Read the log of the archive worker."
        stuck.append(Problem("archive behind", what, next_step, moment - unsaved_for))
    return stuck + failing + behind


async def _permanent_failures(client: Redis, status: StatusJson) -> list[Problem]:
    problems = []
    for member in await client.zrange(keys.OUTBOX_FAILED, 0, 0):
        what = f"{counted(status['failed_deliveries'], 'notice')} could not be sent."
        next_step = "Mend the channel, and run `decide status --retry`."
        since = await client.zscore(keys.OUTBOX_FAILED, member)
        problems.append(Problem("failed notices", what, next_step, since))
    for first, _ in await client.xrange(keys.DEAD_LETTERS, count=1):
        what = f"{counted(status['dead_letters'], 'dead letter')} could not be applied."
        next_step = "Read each with `decide dead-letters`, and retry or discard it."
        problems.append(Problem("dead letters", what, next_step, entry_time(first)))
    return problems


def _people_problems(
    status: StatusJson, settings: Settings, visibility: Visibility
) -> list[Problem]:
    problems = []
    for row in status["stranded"]:
        more = row["count"] - len(row["decision_ids"])
        which = notices.some(row["decision_ids"]) + (f" and {more:,} more" if more else "")
        what = f"Nobody can answer {which}: {row['why']}."
        next_step = "Hand it over with `decide assign`, or cancel it."
        problems.append(Problem(row["decision_ids"][0], what, next_step))
    for project in filter(visibility.sees_project, settings.team.missing_projects):
        problems.append(missing_project(project))
    problems += [Problem(each.what, *each) for each in policies.problems(settings)]
    with_addresses = (person for person in settings.team.everyone() if person.email)
    if unreached := [each.name for each in with_addresses if not settings.email_of(each.name)]:
        what = f"No e-mail reaches {notices.some(unreached)}, since there is no mail account."
        problems.append(
            Problem("smtp", what, "Add `smtp` to the settings, or take the address out.")
        )
    if settings.team.has_left(OWNER):
        what = "The overseer's access is revoked, so a question with no assignee reaches nobody."
        problems.append(Problem("overseer", what, f"Run `decide people add {OWNER}`."))
    return problems


def _template_problems() -> list[Problem]:
    return [
        Problem(
            f"template {name}",
            f"The template {name} cannot be used: {why.rstrip('.')}.",
            "Mend that file.",
        )
        for name, why in template_files.mistakes().items()
    ]


def missing_project(name: str) -> Problem:
    what = (
        f"The settings no longer name the private project {name}, so only its last members see it."
    )
    next_step = f"Put its entry back, or run `decide people open-project {shlex.quote(name)}`."
    return Problem(f"missing project {name}", what, next_step)


def _capacity_problems(capacity: Capacity) -> list[Problem]:
    next_step = "Raise Redis's `maxmemory`, or settle questions."
    if shortage := capacity.shortage():
        next_step = "Free some disk." if capacity.disk_full else next_step
        return [Problem("room", f"{shortage}, so new questions are refused.", next_step)]
    if capacity.is_tight:
        used = f"{capacity.memory:.0%}"
        what = f"Redis is using {used} of its memory limit, and will soon take no question."
        return [Problem("room", what, next_step)]
    return []
