"""The fields of a decision's hash of deliveries.

`NUMBER CONTACT` holds a delivery. `NUMBER` alone says that a notifier has dealt with that event.
"""

from decide.domain.model.deliveries import Delivery
from decide.store.server.client import Fields

PLANNED = "planned"


def name_of(delivery: Delivery) -> str:
    return f"{delivery.number} {delivery.contact}"


def planned(fields: Fields) -> set[int]:
    """The numbers of the events that a notifier has dealt with."""
    return {int(name) for name, value in fields.items() if value == PLANNED}


def deliveries(fields: Fields) -> list[Delivery]:
    parsed = (Delivery.model_validate_json(each) for each in fields.values() if each != PLANNED)
    return sorted(parsed, key=lambda each: (each.number, each.contact))


def unsent(fields: Fields) -> list[Delivery]:
    """The deliveries that were not sent. Nearly all are, and those are not even parsed."""
    return deliveries({name: each for name, each in fields.items() if '"state":"sent"' not in each})
