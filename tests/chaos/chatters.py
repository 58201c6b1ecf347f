"""People who answer in Slack and Telegram, for as long as the rest of the run lasts."""

import asyncio
import itertools

from chaos import clients

PEOPLE = {
    "sam": ("slack", "U1"),
    "sue": ("slack", "U2"),
    "tim": ("telegram", "1"),
    "tia": ("telegram", "2"),
}


async def chat(name, platforms, agent, stories, over):
    """Asks one question after another of one person, who presses its button once."""
    platform, account = platforms[PEOPLE[name][0]], PEOPLE[name][1]
    for number in itertools.count():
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
        async with asyncio.timeout(120):
            while record["status"] == "pending":
                _, record = await agent.call("GET", f"/v1/decisions/{record['id']}?wait=5")
        story.pressed = cards[-1]
