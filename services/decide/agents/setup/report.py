"""Tells the person who ran `decide setup` whether an agent's question would reach anyone."""

from decide.client import Client, DecideError, place
from decide.client.identity import Identity
from decide.client.transport import Call
from decide.domain.views.schemas import ReachJson


def fetch_reach() -> ReachJson | DecideError:
    """Asks the service, as an agent, who would be notified. An error is returned, not raised."""
    call = Call("GET", "/v1/reach", {"project": place.here().get("project")}, timeout=3)
    with Client(identity=Identity(runtime="cli")) as agent:
        try:
            recipients: ReachJson = agent.transport.send(call)
        except DecideError as error:
            return error
        return recipients | {"inbox": recipients["inbox"] or agent.transport.target().url}


def format_reach(reached: ReachJson | DecideError) -> list[str]:
    if isinstance(reached, DecideError):
        return [f"⚠ Nobody can be reached, so the agent keeps its own prompts. {reached}"]
    if reached["away"]:
        away = f"Away is on for {reached['person']}: the agent's questions go to {reached['inbox']}"
        switch = "At the keyboard, `decide away off` gives you its own prompts back."
    else:
        away = f"Away is off for {reached['person']}: the agent uses its own prompts."
        switch = f"After `decide away on`, its questions go to {reached['inbox']}"
    if reached["recipients"]:
        return [away, switch, f"A question is announced to: {', '.join(reached['recipients'])}"]
    nobody = (
        "⚠ Nobody is notified outside the inbox, so a question waits until someone looks there. "
        "To be reached, add a contact to the settings (see `decide doctor`)."
    )
    return [away, switch, nobody]
