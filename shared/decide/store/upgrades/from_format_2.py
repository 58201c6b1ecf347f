"""From format 2 to format 3: private projects, pending questions, rules and sign-ins."""

import json
import re
from functools import partial

from decide.domain.handlers import drafts, lifted_deadlines, rule_uses, safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.limits import DAY
from decide.domain.model.decision import Decision
from decide.domain.model.people import PrivateProject, Roster
from decide.domain.model.team import with_group_members
from decide.store import keys
from decide.store.access import credentials, roster
from decide.store.decisions import reader
from decide.store.decisions.records import VERSION_LENGTH, new_version
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.upgrades.changing import commit_change

_LOGGED = re.compile(
    r"(?:group: (?P<group>.*?))?"  # group: ana, ben
    r"(?:; )?"
    r"(?:private project: members (?P<members>.*); agents (?P<agents>.*))?"
)
_LONGEST_SIGN_IN_BY_TOKEN = 31 * DAY


async def upgrade(client: Redis) -> None:
    await _store_private_projects(client)
    await _mark_mailed_sign_ins(client)
    async for decision in reader.pending(client):
        if decision.action or decision.timing.window or _has_become_a_gate(decision):
            await commit_change(client, partial(_upgrade_pending, decision.id))


def _has_become_a_gate(decision: Decision) -> bool:
    return not decision.meanings and bool(drafts.with_meanings(decision).meanings)


def _upgrade_pending(decision_id: str, ledger: Ledger) -> None:
    """Reassesses a pending question as if it were new, and lifts a deadline that would approve."""
    decision = ledger.decision(decision_id)
    if decision.status == "pending" and decision.action and not decision.judgement:
        decision = drafts.checked_again(decision, ())
        decision, _ = rule_uses.judged(ledger, decision, decision.call, ())
        ledger.put(decision)
    if decision.status == "pending" and _has_become_a_gate(decision):
        decision = drafts.with_meanings(decision)
        ledger.put(decision)
    if safety.why_a_person(decision, "auto") in ("action", "quorum"):
        lifted_deadlines.lift_if_unsafe(ledger, decision)


def _logged(membership: str) -> dict[str, re.Match[str]]:
    """Parses the key `membership`, the only place where format 2 stored private projects."""
    sentences = json.loads(membership[VERSION_LENGTH:] or "{}")
    return {name: match for name, text in sentences.items() if (match := _LOGGED.fullmatch(text))}


def _names(listed: str) -> tuple[str, ...]:
    return () if listed == "none" else tuple(listed.split(", "))


def _private_projects(membership: str) -> dict[str, PrivateProject]:
    """The private projects in a value of the key `membership`."""
    logged = _logged(membership)
    groups = {name: _names(match["group"]) for name, match in logged.items() if match["group"]}
    return {
        name: PrivateProject(
            members=with_group_members(_names(match["members"]), groups),
            agents=_names(match["agents"]),
        )
        for name, match in logged.items()
        if match["members"]
    }


async def _store_private_projects(client: Redis) -> None:
    async def change(people: Roster, commit: Commit) -> None:
        membership = await client.get(keys.MEMBERSHIP) or ""
        if not (projects := _private_projects(membership)):
            return
        for name in projects.keys() - people.private_projects.keys():
            roster.put_project(commit, name, projects[name])
        logged = _logged(membership).items()
        groups = {name: f"group: {match['group']}" for name, match in logged if match["group"]}
        commit.write("SET", keys.MEMBERSHIP, new_version() + json.dumps(groups))

    await roster.changing(client, change)


async def _mark_mailed_sign_ins(client: Redis) -> None:
    """Format 2 did not note which invitations it had mailed, so each of them counts as mailed."""

    async def change(_people: Roster, commit: Commit) -> None:
        for credential in (await credentials.everyone(client)).values():
            lasts = (credential.expires_at or 0) - credential.created_at
            if credential.use == "invitation" or lasts > _LONGEST_SIGN_IN_BY_TOKEN:
                marked = credential.but(was_mailed=True)
                commit.write("HSET", keys.CREDENTIALS, credential.id, marked.model_dump_json())

    await roster.changing(client, change)
