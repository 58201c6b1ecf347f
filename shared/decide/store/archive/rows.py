"""What is written to the archive, and read from it."""

from typing import NamedTuple

from pydantic import BaseModel

from decide.domain.handlers.ledger import Ref
from decide.domain.stored import Record
from decide.store import keys
from decide.store.archive import markers
from decide.store.decisions import records
from decide.store.server.client import Fields

_TABLES = {each.table: each for each in markers.TABLES}


class Trail(BaseModel):
    """What Redis keeps beside a decision's record, just as it is stored there."""

    history: list[str] = []
    deliveries: Fields = {}
    attention: Fields = {}


class Row(NamedTuple):
    key: str
    """The record's key in Redis."""
    stored: str
    """Its value there: a version, and then JSON in whichever format it was written."""
    trail: str = "{}"

    @property
    def ref(self) -> Ref:
        table, _, record_id = self.key.removeprefix(keys.PREFIX).partition(":")
        return _TABLES[table], record_id

    @property
    def marker(self) -> str:
        return self.stored[: markers.LENGTH]

    def record(self) -> Record:
        return records.decode(self.ref[0], self.stored)

    def parsed_trail(self) -> Trail:
        return Trail.model_validate_json(self.trail)


class Pairing(NamedTuple):
    """Ties one Redis to one archive, so that a wrong or outdated archive is noticed."""

    id: str
    writes: int
    """How many writes the archive has had."""
