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
    parsed = (Delivery.model_validate_json(value) for value in fields.values() if value != PLANNED)
    return sorted(parsed, key=lambda delivery: (delivery.number, delivery.contact))


def unsent(fields: Fields) -> list[Delivery]:
    """The deliveries that were not sent. Sent ones, the vast majority, are not even parsed."""
    not_sent = {name: value for name, value in fields.items() if '"state":"sent"' not in value}
    return deliveries(not_sent)
