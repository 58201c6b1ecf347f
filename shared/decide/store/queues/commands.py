"""Commands from the service's own workers, which wait for no reply."""

import secrets
from collections.abc import Iterable

from decide.domain.model.actors import SERVICE
from decide.domain.model.commands import Action, Command
from decide.store import keys
from decide.store.server.connection import Redis


async def publish(client: Redis, actions: Iterable[Action]) -> None:
    async with client.pipeline(transaction=False) as pipe:
        for action in actions:
            command = Command(id=secrets.token_hex(16), actor=SERVICE, action=action)
            pipe.xadd(keys.COMMANDS, {"json": command.model_dump_json()})
        await pipe.execute()
