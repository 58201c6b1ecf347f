"""Stores and fetches the links of the history's hash chain."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from decide.store.archive.links import Entry, Head, Link, Signer
from decide.store.archive.sql.bulk import chunks, insert_many
from decide.store.archive.sql.tables import chain


class ChainRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.signer: Signer | None = None
        """Without one, decisions get no links. A restore copies the backup's own instead."""
        self.appended: Head | None = None
        """The last link that this transaction has added."""

    def head(self) -> Head:
        query = select(chain.c.number, chain.c.signature).order_by(chain.c.number.desc()).limit(1)
        return Head(*self._connection.execute(query).first() or ())

    def append(self, entries: Sequence[Entry]) -> None:
        if not (self.signer and entries):
            return
        # If links were cut off the end, going on from Redis's head leaves a gap that shows it.
        previous = max(self.signer.known_head, self.head(), key=lambda head: head.number)
        moment = int(time.time())
        links = []
        for entry in entries:
            links.append(self.signer.keyring.new_link(previous, moment, entry))
            previous = links[-1].head
        self.put(links)
        self.appended = previous

    def put(self, links: Sequence[Link]) -> None:
        insert_many(self._connection, chain, links)

    def after(self, number: int, limit: int) -> list[Link]:
        query = select(chain).where(chain.c.number > number).order_by(chain.c.number).limit(limit)
        return [Link._make(row) for row in self._connection.execute(query).all()]

    def latest_of(self, decision_ids: Sequence[str]) -> dict[str, Link]:
        """The last link of each of these decisions that has any."""
        latest: dict[str, Link] = {}
        for chunk in chunks(decision_ids):
            rows = self._connection.execute(select(chain).where(chain.c.decision_id.in_(chunk)))
            links = sorted(map(Link._make, rows.all()), key=lambda link: link.number)
            latest |= {link.decision_id: link for link in links}
        return latest

    def delete_all(self) -> None:
        self._connection.execute(delete(chain))
