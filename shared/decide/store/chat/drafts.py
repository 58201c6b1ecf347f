"""The answers that people have begun in a chat. They are dropped when the question ends."""

from decide.domain.model.chat_accounts import PLATFORMS, Platform
from decide.domain.model.chat_messages import Draft
from decide.store import keys
from decide.store.server.client import Redis


def _field(conversation: str, person: str) -> str:
    return f"{conversation} {person}"


class Drafts:
    """The draft answers to one decision on one platform."""

    def __init__(self, client: Redis, platform: Platform, decision_id: str) -> None:
        self._client = client
        self._key = keys.chat_drafts(platform, decision_id)

    async def of(self, conversation: str, person: str) -> Draft | None:
        stored = await self._client.hget(self._key, _field(conversation, person))
        return Draft.model_validate_json(stored) if stored else None

    async def with_id(self, draft_id: str) -> Draft | None:
        drafts = map(Draft.model_validate_json, await self._client.hvals(self._key))
        return next((draft for draft in drafts if draft.id == draft_id), None)

    async def put(self, conversation: str, draft: Draft) -> None:
        await self._client.hset(self._key, _field(conversation, draft.person), draft.stored())

    async def drop(self, conversation: str, person: str) -> None:
        await self._client.hdel(self._key, _field(conversation, person))


async def drop_all(client: Redis, decision_id: str) -> None:
    await client.delete(*(keys.chat_drafts(platform, decision_id) for platform in PLATFORMS))
