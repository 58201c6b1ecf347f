"""Telegram's Bot API on loopback, with its documented offsets, limits and errors."""

import asyncio
import contextlib
import json
import time

from aiohttp import web

from decide.domain.text import utf16_length
from support.chat_platform import File, Message, Platform

TOKEN = "123456789:AAHloopback-token-of-no-real-bot-00"
KEPT_FOR = {"callback_query": 150, "message": 86_400}
"""Seconds until the Bot API server drops an update that the bot has not fetched."""
BOT = {"id": 123456789, "is_bot": True, "first_name": "decide", "username": "decide_test_bot"}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.body = {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


def _chat(conversation):
    return {"id": int(conversation), "type": "supergroup" if int(conversation) < 0 else "private"}


def _user(account):
    return {"id": int(account), "is_bot": False, "first_name": "Someone"}


class Telegram(Platform):
    name = "telegram"

    def __init__(self):
        super().__init__([web.post("/bot{token}/{method}", self._serve)])
        self.settings = {"token": TOKEN, "api_url": self.url}
        self.unacknowledged, self.blocked_by, self.conflicts, self.has_webhook = [], set(), 0, False
        self._poll, self._presses, self._expiries = None, {}, {}
        self.clock_ahead_by = 0
        self.failing_posts = []
        """For each entry, one post to that conversation gets a 502."""

    def new_account(self):
        return str(self.number())

    def new_group(self):
        return f"-100{self.number()}"

    def conversation_of(self, account):
        return account

    async def _serve(self, request):
        if self.unreachable:
            return web.Response(status=502, text="Bad Gateway")
        try:
            if request.match_info["token"] != TOKEN:
                raise Refusal(401, "Unauthorized")
            result = await getattr(self, request.match_info["method"])(await request.post())
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.body["error_code"])
        return web.json_response({"ok": True, "result": result})

    async def getMe(self, _given):
        return BOT

    async def getUpdates(self, given):
        if self.has_webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        offset = int(given.get("offset", 0))
        kept = (e for e in self.unacknowledged if self._expiries[e["update_id"]] > self._now())
        self.unacknowledged[:] = [each for each in kept if each["update_id"] >= offset]
        self._wake()
        self._poll = woken = asyncio.Event()
        if not self.unacknowledged:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), int(given.get("timeout", 0)))
        if self._poll is not woken:
            self.conflicts += 1
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self.unacknowledged[:100]

    def _now(self):
        return time.monotonic() + self.clock_ahead_by

    def _wake(self):
        if self._poll:
            self._poll.set()

    def _content(self, given):
        # The form encoding keeps line breaks as they are.
        text, entities = given["text"], json.loads(given.get("entities", "[]"))
        rows = json.loads(given.get("reply_markup", "{}")).get("inline_keyboard", [])
        buttons = [each for row in rows for each in row]
        rules = {
            "message is too long": 1 <= utf16_length(text) <= 4096,
            "too many entities": len(entities) <= 100,
            "entity is out of bounds": all(
                each["length"] > 0 and each["offset"] + each["length"] <= utf16_length(text)
                for each in entities
            ),
            "BUTTON_DATA_INVALID": all(len(e["callback_data"].encode()) <= 64 for e in buttons),
            "reply markup is too long": len(buttons) <= 100 and all(len(e) <= 8 for e in rows),
        }
        if broken := [name for name, holds in rules.items() if not holds]:
            self.violations += broken
            raise Refusal(400, f"Bad Request: {broken[0]}")
        if given["chat_id"] in self.blocked_by:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        if seconds := self.wait_asked_for(given["chat_id"]):
            raise Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
        payload = dict(given) | {"entities": entities}
        return text, {each["text"]: each["callback_data"] for each in buttons}, payload

    def _json(self, message):
        sent = {"message_id": int(message.id), "chat": _chat(message.conversation)}
        return sent | {"date": int(time.time()), "from": BOT, "text": message.text}

    async def sendMessage(self, given):
        if given["chat_id"] in self.failing_posts:
            self.failing_posts.remove(given["chat_id"])
            raise Refusal(502, "Bad Gateway")
        message = Message(given["chat_id"], str(self.number()), *self._content(given))
        self.messages.append(message)
        if message.text.startswith("decide\n"):
            self.told[message.conversation].append(message.text)
        return self._json(message)

    async def editMessageText(self, given):
        if (message := self.find(given["chat_id"], given["message_id"])) is None:
            raise Refusal(400, "Bad Request: message to edit not found")
        text, buttons, payload = self._content(given)
        if (text, buttons) == (message.text, message.buttons):
            raise Refusal(400, "Bad Request: message is not modified")
        message.text, message.buttons, message.payload = text, buttons, payload
        return self._json(message)

    def _store_file(self, given, field):
        with given[field].file as upload:
            content = upload.read()
        if self.refuses_files:
            raise Refusal(400, "Bad Request: not enough rights to send documents to the chat")
        if seconds := self.wait_asked_for(given["chat_id"]):
            raise Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
        is_photo = field == "photo"
        if is_photo and not content.startswith((b"\x89PNG", b"\xff\xd8")):
            raise Refusal(400, "Bad Request: IMAGE_PROCESS_FAILED")
        file = File(given["chat_id"], str(self.number()), given[field].filename, content, is_photo)
        self.files.append(file)
        return self._json(Message(file.conversation, file.id))

    async def sendDocument(self, given):
        return self._store_file(given, "document")

    async def sendPhoto(self, given):
        return self._store_file(given, "photo")

    async def deleteMessage(self, given):
        self.files[:] = [each for each in self.files if each.id != given["message_id"]]
        return True

    async def answerCallbackQuery(self, given):
        if utf16_length(given.get("text", "")) > 200:
            self.violations.append("MESSAGE_TOO_LONG")
            raise Refusal(400, "Bad Request: MESSAGE_TOO_LONG")
        if (account := self._presses.pop(given["callback_query_id"], None)) is None:
            raise Refusal(400, "Bad Request: query is too old and response timeout expired")
        self.told[account].append(given.get("text", ""))
        return True

    def deliver(self, update):
        """Offers an update until the bot asks from a later offset, or it expires."""

        async def add():
            kind = "callback_query" if "callback_query" in update else "message"
            self._expiries[number := self.number()] = self._now() + KEPT_FOR[kind]
            self.unacknowledged.append(update | {"update_id": number})
            self._wake()

        self.run(add())
        return update

    def send_press(self, account, message, data):
        self._presses[name := str(self.number())] = account
        press = {"id": name, "from": _user(account), "chat_instance": "1", "data": data}
        return self.deliver({"callback_query": press | {"message": self._json(message)}})

    def say(self, account, text, conversation=None, reply_to=None, **more):
        said = {"message_id": self.number(), "date": int(time.time()), "text": text, **more}
        said |= {"from": _user(account), "chat": _chat(conversation or account)}
        said |= {"reply_to_message": self._json(reply_to)} if reply_to else {}
        return self.deliver({"message": said})

    def write(self, account, message, text):
        return self.say(account, text, message.conversation, message)
