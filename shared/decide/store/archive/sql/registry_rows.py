"""The archive's copy of people, hashed tokens, private projects, rules and topics."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, select

from decide.store.archive.sql.bulk import chunks, indexable, insert_many
from decide.store.archive.sql.tables import registry
from decide.store.server.client import Fields


class RegistryRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def put(self, fields_by_key: Mapping[str, Fields]) -> None:
        """Replaces all the fields of each of these keys."""
        for chunk in chunks(list(fields_by_key)):
            self._connection.execute(delete(registry).where(registry.c.key.in_(chunk)))
            rows = [
                (key, indexable(name), value)
                for key in chunk
                for name, value in fields_by_key[key].items()
            ]
            insert_many(self._connection, registry, rows)

    def everything(self) -> dict[str, Fields]:
        fields_by_key: dict[str, Fields] = {}
        for key, name, value in self._connection.execute(select(registry)):
            fields_by_key.setdefault(key, {})[name] = value
        return fields_by_key
