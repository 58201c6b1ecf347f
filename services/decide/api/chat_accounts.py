"""Linking a person's Slack or Telegram account, as the API and the person's page both do it."""

from decide.api.context import ApiCall
from decide.api.staff import whom
from decide.domain.errors import BadInput, Unreachable
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.people import Person
from decide.domain.views.schemas import ChatCodeJson, ChatJson
from decide.store.access import people
from decide.store.chat import bots, link_codes


def _person(call: ApiCall, name: str) -> Person:
    person = people.must_be_able_to_answer(call.team, whom(call, name, "link a chat account"))
    if person.key not in call.team.people:
        raise BadInput(
            f"{person.name} is only a contact. First run: decide people add {person.name}"
        )
    return person


async def state(call: ApiCall, platform: Platform, name: str) -> ChatJson:
    person = _person(call, name)
    bot = await bots.state(call.redis, platform)
    return {
        "is_set_up": platform in call.settings.platforms,
        "bot": bot.name,
        "problem": bot.problem,
        "linked": bool(person.account(platform)),
    }


async def new_code(call: ApiCall, platform: Platform, name: str) -> ChatCodeJson:
    person = _person(call, name)
    bot = await bots.state(call.redis, platform)
    if platform not in call.settings.platforms:
        raise BadInput(
            f"{platform.title()} is not set up. An admin runs: decide connect {platform}"
        )
    if not bot.name:
        raise Unreachable(bot.problem or "No chat worker is running. Start `decide worker chat`.")
    code = await link_codes.make(call.redis, platform, person)
    url = f"https://t.me/{bot.name}?start={code}" if platform == "telegram" else None
    return {"code": code, "url": url, "bot": bot.name}
