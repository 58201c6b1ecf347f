"""The chat bot for Slack: sends through the Web API, and receives through Socket Mode."""

import asyncio
import contextlib
import logging
import urllib.request
from collections.abc import Awaitable, Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.web.async_client import AsyncWebClient

from decide.chat import slack_blocks
from decide.chat.bot import Card, ChatError, Connected, File, unreachable
from decide.chat.rate_limits import Rate, RateLimits
from decide.chat.slack_blocks import WRITE, Json
from decide.domain.model.chat_messages import Incoming
from decide.domain.text import shorten
from decide.settings.model import Slack

_TIMEOUT = 15
_POLL_INTERVAL = 0.5
_POSTS = Rate(1, 1)
_UPDATES = Rate(10, 12)
_EPHEMERALS = Rate(20, 12)
"""One post a second in a channel; and in the whole workspace, 50 and 100 a minute."""
_FILES = Rate(10, 12)
_TRANSIENT_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
_HINTS = {
    "not_in_channel": ". Invite the bot to the channel",
    "channel_not_found": ". Check the ID, and invite the bot to a private channel",
    "missing_scope": ". Compare the app with the manifest of `decide connect slack`",
}
_NO_LOG = logging.Logger("slack", logging.CRITICAL)
"""The SDK logs its socket's address, which is a secret."""


@contextlib.contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except SlackApiError as refusal:
        reply = refusal.response
        if getattr(reply, "status_code", None) == 429:
            wait = float(reply.headers.get("Retry-After", 30))
            raise ChatError("rate limited", retry_after=wait) from None
        body = getattr(reply, "data", None)
        if not (isinstance(body, dict) and (code := body.get("error"))):
            raise ChatError("Slack cannot be reached") from None
        cause = f"Slack says: {shorten(str(code), 60)}{_HINTS.get(code, '')}"
        raise ChatError(cause, is_final=code not in _TRANSIENT_ERRORS) from None
    except (SlackClientError, aiohttp.ClientError, OSError, ValueError) as failure:
        raise unreachable("Slack", failure) from None


def _proxy_for(url: str) -> str | None:
    """The proxy that the environment names for an address. The SDK's own ignores NO_PROXY."""
    if urllib.request.proxy_bypass(urlsplit(url).netloc):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https") or proxies.get("http")
    if proxy and proxy.startswith("socks"):
        raise ChatError("Slack's SDK cannot use a SOCKS proxy. Set HTTPS_PROXY to an HTTP proxy")
    return proxy


def _parse_incoming(payload: Json) -> Incoming | None:
    """Parses a button press, a submitted dialog, or a direct or threaded message. Else None."""
    kind = payload.get("type")
    if kind == "block_actions":
        [action] = payload["actions"]
        conversation = payload["channel"]["id"]
        return Incoming(
            id=f"{payload['user']['id']}:{action['action_ts']}",
            account=payload["user"]["id"],
            conversation=conversation,
            is_direct=conversation.startswith("D"),
            message=payload["message"]["ts"],
            button=action["action_id"],
            reply_under=payload["message"].get("thread_ts") if _is_in_a_thread(payload) else None,
        )
    if kind == "view_submission":
        view = payload["view"]
        conversation, message = view["private_metadata"].split()
        return Incoming(
            id=view["id"],
            account=payload["user"]["id"],
            conversation=conversation,
            is_direct=conversation.startswith("D"),
            message=message,
            text=view["state"]["values"][WRITE][WRITE]["value"] or "",
        )
    body = payload.get("event", {})
    is_from_a_person = body.get("subtype") in (None, "thread_broadcast") and "bot_id" not in body
    if body.get("type") != "message" or not (is_from_a_person and body.get("text")):
        return None
    if body.get("channel_type") != "im" and "thread_ts" not in body:
        return None
    return Incoming(
        id=f"{body['channel']}:{body['ts']}",
        account=body["user"],
        conversation=body["channel"],
        is_direct=body.get("channel_type") == "im",
        message=body.get("thread_ts"),
        text=slack_blocks.as_typed(body["text"]),
        reply_under=body.get("thread_ts"),
    )


def _is_in_a_thread(payload: Json) -> bool:
    """Whether the message is a reply. A thread's parent has a `thread_ts` too: its own `ts`."""
    return payload["message"].get("thread_ts") not in (None, payload["message"]["ts"])


class SlackBot:
    capacity = 6000
    """Slack refuses blocks of some 13,000 characters, with their JSON."""
    allows_one_receiver = False

    def __init__(self, settings: Slack) -> None:
        self._app_token = settings.app_token
        self._limits = RateLimits()
        self._api = AsyncWebClient(
            settings.bot_token,
            f"{settings.api_url}/",
            timeout=_TIMEOUT,
            logger=_NO_LOG,
            retry_handlers=[],  # The SDK's own would post again after a lost reply.
        )
        self._api.proxy = _proxy_for(settings.api_url)

    async def name(self) -> str:
        with _translate_errors():
            name = (await self._api.auth_test())["user"]
            await self._api.apps_connections_open(app_token=self._app_token)
        return str(name)

    async def _call(self, method: str, limit: str, rate: Rate, fields: Json) -> Any:
        async def attempt() -> Any:
            with _translate_errors():
                return await self._api.api_call(method, json=fields)

        return await self._limits.call_when_allowed(f"{method} {limit}", [rate], attempt)

    async def post(self, conversation: str, card: Card, under: str | None) -> tuple[str, str]:
        fields = {"channel": conversation, "unfurl_links": False, "unfurl_media": False}
        fields |= slack_blocks.message(card) | ({"thread_ts": under} if under else {})
        sent = await self._call("chat.postMessage", conversation, _POSTS, fields)
        # A message to a user's ID lands in a conversation with an ID of its own.
        return sent["channel"], sent["ts"]

    async def update(self, conversation: str, message: str, card: Card) -> None:
        fields = {"channel": conversation, "ts": message, **slack_blocks.message(card)}
        await self._call("chat.update", "", _UPDATES, fields)

    async def send_file(self, conversation: str, file: File, under: str) -> str:
        async def attempt() -> str:
            # Not in the message's thread, where nobody would see it.
            with _translate_errors():
                sent = await self._api.files_upload_v2(
                    channel=conversation, filename=file.name, file=file.content
                )
            return str(sent["files"][0]["id"])

        return await self._limits.call_when_allowed("files", [_FILES], attempt)

    async def delete_file(self, conversation: str, file_id: str) -> None:
        async def attempt() -> None:
            with _translate_errors():
                await self._api.files_delete(file=file_id)

        await self._limits.call_when_allowed("files", [_FILES], attempt)

    async def tell(self, incoming: Incoming, text: str, *, is_refusal: bool) -> None:
        if text:
            fields = {"channel": incoming.conversation, "user": incoming.account}
            fields |= {"thread_ts": incoming.reply_under} if incoming.reply_under else {}
            fields |= slack_blocks.note(text)
            await self._call("chat.postEphemeral", "", _EPHEMERALS, fields)

    async def receive(
        self, keep: Callable[[Incoming], Awaitable[None]], connected: Connected
    ) -> None:
        async def on_request(_socket: Any, request: SocketModeRequest) -> None:
            # If this fails there is no acknowledgement, and Slack tells the person so.
            incoming = _parse_incoming(request.payload)
            if incoming and incoming.button != WRITE:
                await keep(incoming)
            await socket.send_socket_mode_response({"envelope_id": request.envelope_id})
            if incoming and incoming.button == WRITE:
                view = slack_blocks.write_dialog(incoming.conversation, incoming.message or "")
                await self._api.views_open(trigger_id=request.payload["trigger_id"], view=view)

        async def on_message(_socket: Any, message: Json, _text: str) -> None:
            # A later hello comes as the SDK changes connections, and counts the old one too.
            if message.get("type") == "hello" and not greeted.is_set():
                greeted.set()
                await connected(message.get("num_connections", 1))

        greeted = asyncio.Event()
        # A socket URL works once, and the SDK's own reconnection would retry a dead one for ever.
        socket = SocketModeClient(self._app_token, _NO_LOG, self._api, auto_reconnect_enabled=False)
        socket.socket_mode_request_listeners.append(on_request)
        socket.message_listeners.append(on_message)  # type: ignore[arg-type]
        try:
            with _translate_errors():
                opened = await self._api.apps_connections_open(app_token=self._app_token)
                socket.wss_uri = opened["url"]
                socket.proxy = _proxy_for(opened["url"])
                await asyncio.wait_for(socket.connect(), _TIMEOUT)  # type: ignore[no-untyped-call]
            missed = 0
            while missed < 2:  # Asked by Slack to reconnect, the SDK does so within a moment.
                await asyncio.sleep(_POLL_INTERVAL)
                missed = 0 if await socket.is_connected() else missed + 1
        finally:
            await socket.close()  # type: ignore[no-untyped-call]

    async def close(self) -> None:
        """Does nothing, since each call of the Web API closes its own connection."""
