"""Reads a single record of any earlier format. Only an upgrade, restore or recovery does so."""

import json
from collections.abc import Iterable

from decide.domain.handlers import upgrades
from decide.domain.model.decision import Decision
from decide.domain.stored import FORMAT, Pointer
from decide.store.archive import saving
from decide.store.archive.rows import DecisionRow
from decide.store.decisions import records
from decide.store.server.client import Fields


def decision_row(stored: str, history: list[str], deliveries: Fields) -> DecisionRow:
    try:
        fields = json.loads(stored)
        old_format = int(fields["format"])
    except (ValueError, LookupError, TypeError):
        old_format = FORMAT  # Parsing it then says what is damaged.
    if old_format >= FORMAT:
        return saving.current_row(stored, history, deliveries)
    decision = records.parse(Decision, json.dumps(upgrades.decision_fields(fields)))
    if old_format == 1:
        decision = upgrades.decision(decision)
    return DecisionRow(decision, decision.stored(), history, deliveries)


def keys_among(pointers: Iterable[Pointer]) -> list[Pointer]:
    """Up to format 3, a pending request's fingerprint was a pointer too. Those are left out."""
    return [pointer for pointer in pointers if pointer.id != pointer.fingerprint]
