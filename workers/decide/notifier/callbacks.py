"""Posts a decision's record to the callback that its request named, signed by Standard Webhooks."""

import asyncio
import ssl
from datetime import UTC, datetime
from functools import cache

import httpx
from pydantic_core import to_json
from standardwebhooks import Webhook

from decide.delivery.pacing import Failure, Notice
from decide.domain.times import iso
from decide.domain.views.record import decision_json
from decide.notifier.attempts import retry_after
from decide.notifier.channels import SEND_TIMEOUT
from decide.settings.model import Callback


@cache
def _tls_context() -> ssl.SSLContext:
    """Made once, since loading the certificates blocks the event loop that all deliveries share."""
    return httpx.create_ssl_context()


def _payload(notice: Notice) -> bytes:
    decision = notice.decision
    ending = "reversed" if decision.lineage.supersedes else notice.delivery.event
    body = {"type": f"decision.{ending}", "timestamp": iso(decision.changed_at)}
    return to_json(body | {"data": decision_json(decision)})


async def send(callback: Callback, notice: Notice) -> Failure | None:
    """Makes one attempt, and returns why it failed, if it did. The cause never holds the URL."""
    body = _payload(notice)
    sent_at = datetime.now(UTC)
    # Every attempt has the same ID, so that the receiver can tell a repeat.
    message_id = f"{notice.decision.id}-{notice.delivery.number}"
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(callback.secret).sign(message_id, sent_at, body.decode()),
    }
    try:
        async with (
            asyncio.timeout(SEND_TIMEOUT),
            httpx.AsyncClient(timeout=None, verify=_tls_context()) as client,
            client.stream("POST", callback.url, content=body, headers=headers) as reply,
        ):
            if reply.is_success:
                return None
            wait = retry_after(reply.headers.get("Retry-After"))
            return Failure(f"the server answered HTTP {reply.status_code}", retry_after=wait)
    except TimeoutError:
        return Failure(f"no answer within {SEND_TIMEOUT:.0f} s")
    except httpx.HTTPError:
        return Failure("the connection failed")
