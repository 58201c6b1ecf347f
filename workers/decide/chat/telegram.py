"""The chat bot for Telegram: sends through the Bot API, and receives by long polling."""

import contextlib
import logging
import os
import re
from collections.abc import Awaitable, Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

import httpx
import telegram
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity, Update, error
from telegram.constants import CallbackQueryLimit, MessageLimit
from telegram.request import HTTPXRequest

from decide.chat.bot import Card, ChatError, Connected, File, unreachable
from decide.chat.rate_limits import Rate, RateLimits
from decide.domain.model.chat_messages import Incoming
from decide.domain.text import shorten, utf16_length
from decide.domain.views import letters
from decide.domain.views.letters import Passage, Remark
from decide.settings.model import Telegram

T = TypeVar("T")

os.environ["PTB_TIMEDELTA"] = "1"  # Without it, the SDK warns whenever `retry_after` is read.
# The SDK logs a traceback for each error page of a gateway, and then raises the error too.
logging.getLogger("telegram").setLevel(logging.CRITICAL)

_LONG_POLL = 20
_TIMEOUT = 15
_UPLOAD_TIMEOUT = 60
_IN_ANY_CHAT = Rate(1, 1)
_IN_A_GROUP = Rate(20, 60)
_HOW_TO_WRITE = Remark("To write something, reply to this message.")
# Telegram makes a link of any @name, #tag, $TICKER, /command or address that is not marked as code.
_MIGHT_BE_LINKED = re.compile(r"[@#$/]|\.[^\s.]|[^\W\d]:\S")


@contextlib.contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except error.RetryAfter as refusal:
        assert isinstance(refusal.retry_after, timedelta)
        raise ChatError("rate limited", retry_after=refusal.retry_after.total_seconds()) from None
    except error.InvalidToken:
        raise ChatError("Telegram does not know the bot's token", is_final=True) from None
    except error.Conflict:
        raise ChatError("another program uses the same bot, or it has a webhook") from None
    except error.ChatMigrated as moved:
        raise ChatError(f"the group's ID is now {moved.new_chat_id}", is_final=True) from None
    except (error.BadRequest, error.Forbidden) as refusal:
        raise ChatError(f"Telegram says: {shorten(refusal.message, 200)}", is_final=True) from None
    except error.TelegramError as failure:
        raise unreachable("Telegram", failure) from None


def _text_and_entities(card: Card) -> tuple[str, list[MessageEntity]]:
    """Renders a card as plain text with formatting by offset, so that nothing needs escaping."""
    text = card.title
    spans = [("bold", 0, len(text))]
    code_spans = []
    for block in [*card.blocks, _HOW_TO_WRITE] if card.takes_words else card.blocks:
        text += f"\n\n{letters.block_text(block)}"
        if isinstance(block, Passage):
            start = len(text) - len(block.text)
            if block.style == "code":
                spans.append(("pre", start, len(text)))
                continue
            links = (e for e in re.finditer(r"\S+", block.text) if _MIGHT_BE_LINKED.search(e[0]))
            code_spans.append(
                [("code", start + each.start(), start + each.end()) for each in links]
            )
    if len(spans) + sum(map(len, code_spans)) >= MessageLimit.MESSAGE_ENTITIES:
        # Telegram would ignore the entities past its limit.
        code_spans = [[("code", each[0][1], each[-1][2])] for each in code_spans if each]
    spans += [span for each in code_spans for span in each]
    return text, [
        MessageEntity(kind, utf16_length(text[:start]), utf16_length(text[start:end]))
        for kind, start, end in sorted(spans, key=lambda span: span[1])
    ]


def _message_fields(card: Card) -> dict[str, Any]:
    text, entities = _text_and_entities(card)
    rows = [[InlineKeyboardButton(e.label, callback_data=e.data) for e in row] for row in card.rows]
    return {
        "text": text,
        "entities": entities,
        "reply_markup": InlineKeyboardMarkup(rows) if rows else None,
        "link_preview_options": telegram.LinkPreviewOptions(is_disabled=True),
    }


def _in_reply_to(message: str) -> telegram.ReplyParameters:
    return telegram.ReplyParameters(int(message), allow_sending_without_reply=True)


def _as_typed(message: telegram.Message) -> str:
    """The message's text, with the address of each link that hides behind other words."""
    text = (message.text or "").encode("utf-16-le")  # Entities are counted in its code units.
    links = (each for each in message.entities if each.type == MessageEntity.TEXT_LINK)
    for link in sorted(links, key=lambda each: -each.offset):
        end = 2 * (link.offset + link.length)
        text = text[:end] + f" ({link.url})".encode("utf-16-le") + text[end:]
    return text.decode("utf-16-le")


def _parse_incoming(update: Update) -> Incoming | None:
    if (press := update.callback_query) and press.message and press.data:
        pressed = str(press.message.message_id)
        return Incoming(
            id=press.id,
            account=str(press.from_user.id),
            conversation=str(press.message.chat.id),
            is_direct=press.message.chat.type == "private",
            message=pressed,
            button=press.data,
            reply_under=pressed,
        )
    if not ((message := update.message) and message.text and message.from_user):
        return None
    is_direct = message.chat.type == "private"
    replied_to = message.reply_to_message
    is_for_the_bot = replied_to and replied_to.from_user and replied_to.from_user.is_bot
    if not (is_direct or is_for_the_bot or message.text.startswith("/id")):
        return None
    return Incoming(
        id=f"{message.chat.id}:{message.message_id}:{message.date.timestamp():.0f}",
        account=str(message.from_user.id),
        conversation=str(message.chat.id),
        is_direct=is_direct,
        message=str(replied_to.message_id) if replied_to else None,
        text=_as_typed(message).removeprefix("/start "),  # That is how a link's code arrives.
        reply_under=str(message.message_id),
    )


class TelegramBot:
    capacity = MessageLimit.MAX_TEXT_LENGTH - len(_HOW_TO_WRITE.text) - len("\n\n")
    allows_one_receiver = True

    def __init__(self, settings: Telegram) -> None:
        try:
            self._requests = HTTPXRequest(read_timeout=_TIMEOUT, pool_timeout=_TIMEOUT)
        except (ValueError, OSError, httpx.InvalidURL):  # Its text may hold a proxy's password.
            raise ChatError(
                "HTTPS_PROXY, ALL_PROXY or SSL_CERT_FILE cannot be used. A proxy's address starts "
                "with http://, https:// or socks5://",
                is_final=True,
            ) from None
        self._api = telegram.Bot(
            settings.token,
            base_url=f"{settings.api_url}/bot",
            request=self._requests,
            get_updates_request=self._requests,
        )
        self._limits = RateLimits()

    async def name(self) -> str:
        with _translate_errors():
            return (await self._api.get_me()).username or ""

    async def _call_rate_limited(self, conversation: str, call: Callable[[], Awaitable[T]]) -> T:
        async def attempt() -> T:
            with _translate_errors():
                return await call()

        rates = [_IN_ANY_CHAT, _IN_A_GROUP] if conversation.startswith("-") else [_IN_ANY_CHAT]
        return await self._limits.call_when_allowed(conversation, rates, attempt)

    async def post(self, conversation: str, card: Card, under: str | None) -> tuple[str, str]:
        content = _message_fields(card)
        if under:
            content["reply_parameters"] = _in_reply_to(under)
        sent = await self._call_rate_limited(
            conversation, lambda: self._api.send_message(int(conversation), **content)
        )
        return conversation, str(sent.message_id)

    async def update(self, conversation: str, message: str, card: Card) -> None:
        address: dict[str, Any] = {"chat_id": int(conversation), "message_id": int(message)}
        await self._call_rate_limited(
            conversation, lambda: self._api.edit_message_text(**address, **_message_fields(card))
        )

    async def send_file(self, conversation: str, file: File, under: str) -> str:
        fields: dict[str, Any] = {"filename": file.name, "write_timeout": _UPLOAD_TIMEOUT}
        fields["reply_parameters"] = _in_reply_to(under)

        async def send(method: Callable[..., Awaitable[telegram.Message]]) -> str:
            call = partial(method, int(conversation), file.content, **fields)
            return str((await self._call_rate_limited(conversation, call)).message_id)

        if file.is_image:
            # Telegram refuses a photo that is very long or wide, and takes it as a document.
            with contextlib.suppress(ChatError):
                return await send(self._api.send_photo)
        return await send(self._api.send_document)

    async def delete_file(self, conversation: str, file_id: str) -> None:
        call = partial(self._api.delete_message, int(conversation), int(file_id))
        await self._call_rate_limited(conversation, call)

    async def tell(self, incoming: Incoming, text: str, *, is_refusal: bool) -> None:
        if incoming.button:
            limit = CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH
            toast = shorten(text, limit if utf16_length(text) == len(text) else limit // 2)
            # Telegram refuses to answer an old press, such as one made while the service was down.
            with contextlib.suppress(error.TelegramError):
                await self._api.answer_callback_query(incoming.id, toast, show_alert=is_refusal)
                return
        if text and (is_refusal or not incoming.button):
            await self.post(incoming.account, Card("decide", [Passage(text)], []), None)

    async def receive(
        self, keep: Callable[[Incoming], Awaitable[None]], connected: Connected
    ) -> None:
        offset = None
        timeout = 0
        while True:
            with _translate_errors():
                # Asking from an offset is what tells Telegram that earlier updates have arrived.
                updates = await self._api.get_updates(
                    offset, timeout=timeout, allowed_updates=["message", "callback_query"]
                )
            for incoming in filter(None, map(_parse_incoming, updates)):
                await keep(incoming)
            await connected(1)
            # Telegram may restart update IDs after a week without updates, so drop an old offset.
            offset = updates[-1].update_id + 1 if updates else None
            timeout = _LONG_POLL

    async def close(self) -> None:
        await self._requests.shutdown()
