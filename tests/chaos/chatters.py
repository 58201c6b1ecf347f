"""People who answer in Slack and Telegram, for as long as the rest of the run lasts."""

import asyncio
import itertools
import time

from chaos import clients

PEOPLE = {
    "sam": ("slack", "U1"),
    "sue": ("slack", "U2"),
    "tim": ("telegram", "1"),
    "tia": ("telegram", "2"),
}
TIMEOUT = 120
MAX_AWAITING_AN_EDIT = 10
"""Two people can answer faster than Slack lets the bot take their buttons away."""


def _edits_are_behind(pressed):
    return sum(bool(each.buttons) for each in pressed) >= MAX_AWAITING_AN_EDIT


async def chat(name, platforms, agent, stories, over):
    """Asks one question after another of one person, who presses its button once."""
    platform, account = platforms[PEOPLE[name][0]], PEOPLE[name][1]
    pressed = []
    for number in itertools.count():
        while _edits_are_behind(pressed) and not over.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        if over.is_set():
            return
        stories.append(story := clients.Story(f"{name}-{number}?", agent.name, "chat"))
        body = {"question": story.key, "options": clients.LABELS, "blockers": [story.key]}
        _, record = await agent.call(
            "POST", "/v1/decisions", body | {"assignees": [name]}, key=story.key
        )
        story.ids.add(record["id"])
        while not (cards := platform.shown_in(account, story.key)):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await asyncio.to_thread(platform.press, account, cards[-1], "Yes")
        story.won.append(("Yes", name))
        give_up = time.monotonic() + TIMEOUT
        while record["status"] == "pending":
            if time.monotonic() > give_up:
                told = platform.told[account][-3:]
                raise AssertionError(f"{name}'s press on {record['id']} did not count: {told}")
            _, record = await agent.call("GET", f"/v1/decisions/{record['id']}?wait=5")
        story.pressed = cards[-1]
        pressed.append(story.pressed)
