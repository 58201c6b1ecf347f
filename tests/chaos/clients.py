"""Agents and people, each keeping a log of what it was told."""

import asyncio
from dataclasses import dataclass, field

from support.wire import Wire

LABELS = ["Yes", "No"]


@dataclass
class Story:
    key: str
    agent: str
    kind: str
    """`choice`, or a gate: `plain`, `timed`, `chat`,
    `destructive`, or `ignored`: destructive, and left open."""
    ids: set = field(default_factory=set)
    won: list = field(default_factory=list)
    seen: list = field(default_factory=list)
    """Each answer that a waiter or a loser was told, as (answer, by)."""
    agent_answered: bool = False
    pressed: object = None
    """The chat message on which it was answered."""


class Caller:
    def __init__(self, ports, token, random, actor=None):
        self._wires, self._random = [Wire(port, token, actor) for port in ports], random
        self.name = actor

    async def call(self, *request, **options):
        """Repeats until it gets a verdict. One reply in fifty is thrown away unread."""
        while True:
            wire = self._random.choice(self._wires)
            try:
                await wire.send(*request, **options)
                if self._random.random() < 0.02:
                    raise ConnectionError
                status, body = await asyncio.wait_for(wire.receive(), 30)
                if status not in (202, 429, 503):
                    return status, body
            except (OSError, asyncio.IncompleteReadError):
                wire.close()
            await asyncio.sleep(0.05)

    def close(self):
        for each in self._wires:
            each.close()


async def live(story, agent, people):
    body = {"question": story.key, "options": LABELS, "recommend": 1, "blockers": [story.key]}
    body |= {"deadline": 0.05, "low_risk": True} if story.kind == "timed" else {}
    body |= (
        {"kind": "destructive", "approve": [1]} if story.kind in ("destructive", "ignored") else {}
    )
    body |= {"options": ["Red", "Blue"]} if story.kind == "choice" else {}
    for _ in range(1 + story.key.endswith("7")):
        status, asked = await agent.call("POST", "/v1/decisions", body, key=story.key)
        assert status in (200, 201), asked
        story.ids.add(asked["id"])
    path = f"/v1/decisions/{asked['id']}"
    if story.kind == "ignored":
        story.agent_answered = (await agent.call("POST", f"{path}/resolve", {"choice": 1}))[
            0
        ] != 403
        return

    async def wait():
        record = asked
        while record["status"] == "pending":
            _, record = await agent.call("GET", f"{path}?wait=5")
        story.seen.append((record["answer"], record["resolved_by"]))

    async def answer(choice, person):
        await asyncio.sleep(0.15 if story.kind == "timed" else 0)
        # Redis keeps the receipt of each keyed answer for a day, so a long run has few of those.
        is_keyed = choice == 1 or (story.kind != "choice" and story.key.endswith("3"))
        key = story.key if is_keyed and int(story.key[1:]) % 4 != 0 else None
        status, reply = await person.call("POST", f"{path}/resolve", {"choice": choice}, key=key)
        assert status in (200, 409), reply
        record = reply if status == 200 else reply["decision"]
        (story.won if status == 200 else story.seen).append(
            (record["answer"], record["resolved_by"])
        )

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(wait())
        for choice, person in enumerate(people, 1):
            tasks.create_task(answer(choice, person))


async def live_with_losses(story, agent, people):
    """The last second before a loss is gone, so a question may vanish or lose its answer."""
    try:
        await asyncio.wait_for(live(story, agent, people), 15)
    except* (AssertionError, KeyError, TimeoutError):
        for each in (agent, *people):
            each.close()
