"""What the chat worker needs of a platform: post, update, receive."""

import ssl
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol

from decide.delivery.pacing import Failure
from decide.domain.model.chat_messages import Incoming
from decide.domain.views.letters import Block


class Button(NamedTuple):
    label: str
    data: str
    """What a press sends back. Telegram allows 64 bytes."""


class Card(NamedTuple):
    """The content of one message."""

    title: str
    """Written by the service, never by a user or an agent."""
    blocks: list[Block]
    rows: list[list[Button]]
    takes_words: bool = False
    """Whether the card invites a typed reply."""


class File(NamedTuple):
    name: str
    content: bytes
    is_image: bool = False


class ChatError(Exception):
    """The platform could not be reached, or refused. The cause holds no token."""

    def __init__(self, cause: str, *, is_final: bool = False, retry_after: float | None = None):
        super().__init__(cause)
        self.failure = Failure(cause, is_final, retry_after)


def unreachable(platform: str, error: BaseException) -> ChatError:
    """The error for a platform that gave no reply. It names a certificate or a proxy at fault."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = getattr(getattr(cause, "certificate_error", cause), "verify_message", "")
            return ChatError(
                f"{platform}'s certificate is not trusted ({why}). If a proxy inspects traffic, "
                "put its certificate in SSL_CERT_FILE"
            )
        if "Proxy" in type(cause).__name__:  # httpx and aiohttp each have their own.
            return ChatError(f"{platform} cannot be reached through the proxy")
        cause = cause.__cause__ or cause.__context__
    return ChatError(f"{platform} cannot be reached")


Connected = Callable[[int], Awaitable[None]]
"""Called once updates can be received, with the bot's total number of connections."""


class Bot(Protocol):
    capacity: int
    """How much text a card may have, in UTF-16 code units."""
    allows_one_receiver: bool
    """Whether only one process at a time may receive updates, as in Telegram."""

    async def name(self) -> str:
        """Checks the tokens, and gives the name under which people find the bot."""

    async def post(self, conversation: str, card: Card, under: str | None) -> tuple[str, str]:
        """Sends a card, and gives the conversation and the ID by which it can be updated."""

    async def update(self, conversation: str, message: str, card: Card) -> None: ...

    async def send_file(self, conversation: str, file: File, under: str) -> str:
        """Sends a file in reply to a message, and gives the ID by which it can be deleted."""

    async def delete_file(self, conversation: str, file_id: str) -> None: ...

    async def tell(self, incoming: Incoming, text: str, *, is_refusal: bool) -> None:
        """Responds privately to a press or a reply. Empty text only acknowledges a press."""

    async def receive(
        self, keep: Callable[[Incoming], Awaitable[None]], connected: Connected
    ) -> None:
        """Stores each update with `keep`, then acknowledges it. Returns on a lost connection."""

    async def close(self) -> None: ...
