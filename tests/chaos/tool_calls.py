"""Agents that make tool calls and people who answer them, each keeping a log."""

import asyncio
import itertools
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from chaos import call_kinds
from chaos.call_kinds import KINDS, REJECT

ROUTES = ("api", "proxy")
TIMEOUT = 120
_HELD = re.compile(r"waits for a person's approval \((\S+)\)")


class Ballot(NamedTuple):
    decision_id: str
    by: str
    choice: str
    status: int


@dataclass
class Call:
    key: str
    kind_name: str
    route: str
    ballots: list = field(default_factory=list)
    uses: int = 0
    """How often an agent on the API was told that it may run the call."""
    told: list = field(default_factory=list)
    """How it ended for its agent, each time that it was made: `ran`, `refused` or `cut off`."""
    timed_out: bool = False

    @property
    def kind(self):
        return KINDS[self.kind_name]

    @property
    def args(self):
        """They hold its key. A prefix rule allows no argument beside the command."""
        if "command" in self.kind.args:
            return {"command": f"{self.kind.args['command']} {self.key}"}
        return self.kind.args | {"order": self.key}


def key_in(args):
    return args.get("order") or args["command"].split()[-1]


def planned(count):
    """Calls of every kind by every route, in turn."""
    pairs = itertools.islice(itertools.cycle(itertools.product(KINDS, ROUTES)), count)
    return [Call(f"c{number}", *pair) for number, pair in enumerate(pairs)]


async def live(call, agent, twin, people, proxy, made):
    """Makes the call, and adds it to `made`. `twin` races the agent to use the approval.

    A call that was cut off may have run, so it is not repeated. Another of its kind is made.
    """
    made.append(call)
    try:
        async with asyncio.timeout(TIMEOUT):
            if call.route == "api":
                await _over_the_api(call, agent, twin, people)
            else:
                await _through_the_proxy(call, proxy, people)
    except TimeoutError:
        call.timed_out = True
        for each in (agent, twin, *people.values()):
            each.close()
    if "cut off" in call.told and not proxy.has_ended_by_itself():
        another = Call(f"{call.key}x", call.kind_name, call.route)
        await live(another, agent, twin, people, proxy, made)


async def _over_the_api(call, agent, twin, people):
    action = {"tool": f"mcp__{call_kinds.SERVER}__{call.kind.tool}", "args": call.args}
    status, asked = await agent.call("POST", "/v1/decisions", {"action": action}, key=call.key)
    assert status in (200, 201), asked

    async def use(runner, attempt):
        path = f"/v1/decisions/{asked['id']}/use"
        status, reply = await runner.call("POST", path, {}, key=f"{call.key}-{attempt}")
        assert status in (200, 409), reply
        call.uses += status == 200

    for choices in call.kind.rounds[:-1]:
        await _answer(call, asked["id"], choices, people)
        await use(agent, "early")
    for choices in call.kind.rounds[-1:]:
        await _answer(call, asked["id"], choices, people)
    await asyncio.gather(use(agent, "own"), use(twin, "twin"))
    call.told.append("ran" if call.uses else "refused")


async def _through_the_proxy(call, proxy, people):
    call.told.append(await _repeat_until_it_ends(call, proxy, people, call.kind.rounds))
    if call.told == ["ran"] and call.kind.rounds:
        # The approval is spent, so the same call is a new question. That one is rejected.
        refusal = dict.fromkeys(call.kind.approvers, REJECT)
        call.told.append(await _repeat_until_it_ends(call, proxy, people, [refusal]))


async def _repeat_until_it_ends(call, proxy, people, rounds):
    """Repeats the call, as a model does, while the proxy says that it has not run."""
    remaining = {}
    while result := await proxy.call(call.kind.tool, call.args):
        text = result["content"][0]["text"]
        if not result.get("isError"):
            return "ran"
        if "was not approved" in text:
            return "refused"
        held = _HELD.search(text)
        choices = held and next(remaining.setdefault(held[1], iter(rounds)), None)
        if choices:
            await _answer(call, held[1], choices, people)
        else:
            await asyncio.sleep(0.2)
    return "cut off"


async def _answer(call, decision_id, choices, people):
    path = f"/v1/decisions/{decision_id}/{'votes' if call.kind.quorum > 1 else 'resolve'}"

    async def cast(name, choice):
        status, reply = await people[name].call("POST", path, {"choice": choice}, key=decision_id)
        assert status in (200, 403, 409), reply
        call.ballots.append(Ballot(decision_id, name, choice, status))

    await asyncio.gather(*itertools.starmap(cast, choices.items()))
