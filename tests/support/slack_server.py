"""Slack's Web API and Socket Mode on loopback, with their documented limits and errors."""

import asyncio
import contextlib
import html
import json
import time

from aiohttp import web

from support.chat_platform import File, Message, Platform
from support.processes import eventually

BOT_TOKEN, APP_TOKEN = "xoxb-0-loopback-token-of-no-real-bot", "xapp-1-loopback-token-of-no-app"


class Refusal(Exception):
    pass


def elements(payload):
    """The pieces of text and the links in a message's rich text."""
    rich = (each for each in payload["blocks"] if each["type"] == "rich_text")
    return [piece for each in rich for part in each["elements"] for piece in part["elements"]]


def _text(payload):
    return "\n".join(each.get("text") or each["url"] for each in elements(payload))


class Slack(Platform):
    name = "slack"

    def __init__(self):
        routes = [web.post("/api/{method}", self._serve), web.post("/upload/{id}", self._upload)]
        super().__init__([*routes, web.get("/link", self._socket)])
        self._uploads = {}
        self.settings = {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN}
        self.settings["api_url"] = f"{self.url}/api/"
        self.sockets, self.unacknowledged, self.blocked_by = [], [], set()
        self._tickets, self._triggers, self._views = set(), {}, {}

    def new_account(self):
        return f"U{self.number()}"

    def new_group(self):
        return f"C{self.number()}"

    def conversation_of(self, account):
        return account.replace("U", "D")

    async def _serve(self, request):
        if self.unreachable:
            return web.Response(status=502, text="Bad Gateway")
        method = request.match_info["method"]
        given = await request.json() if "json" in request.content_type else dict(request.query)
        wanted = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if method == "chat.postMessage" and (
            seconds := self.wait_asked_for(self.conversation_of(given["channel"]))
        ):
            refusal = {"ok": False, "error": "ratelimited"}
            return web.json_response(refusal, status=429, headers={"Retry-After": str(seconds)})
        try:
            if request.headers.get("Authorization") != f"Bearer {wanted}":
                raise Refusal("invalid_auth")
            return web.json_response({"ok": True} | getattr(self, method.replace(".", "_"))(given))
        except Refusal as refusal:
            return web.json_response({"ok": False, "error": str(refusal)})

    def auth_test(self, _given):
        return {"user": "decide", "user_id": "UBOT"}

    def apps_connections_open(self, _given):
        self._tickets.add(ticket := str(self.number()))
        return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={ticket}"}

    def _must_hold(self, rules):
        if broken := [name for name, holds in rules.items() if not holds]:
            self.violations += broken
            raise Refusal("invalid_blocks")

    def _content(self, given):
        rows = [each["elements"] for each in given["blocks"] if each["type"] == "actions"]
        buttons = [each for row in rows for each in row]
        names = [each["action_id"] for each in buttons]
        self._must_hold(
            {
                "1 to 50 blocks": 1 <= len(given["blocks"]) <= 50,
                "msg_blocks_too_long": len(json.dumps(given["blocks"], ensure_ascii=False))
                < 13_000,
                "msg_too_long": 1 <= len(given["text"]) <= 4000,
                "no empty text": all(each.get("text") != "" for each in elements(given)),
                "1 to 25 elements": all(1 <= len(row) <= 25 for row in rows),
                "a label of 75": all(1 <= len(each["text"]["text"]) <= 75 for each in buttons),
                "distinct action IDs": len(set(names)) == len(names),
                "an action ID of 255": all(len(each) <= 255 for each in names),
            }
        )
        return _text(given), {each["text"]["text"]: each["action_id"] for each in buttons}, given

    def chat_postMessage(self, given):
        if given["channel"] in self.blocked_by:
            raise Refusal("channel_not_found")
        conversation = self.conversation_of(given["channel"])
        message = Message(conversation, f"1700000000.{self.number()}", *self._content(given))
        self.messages.append(message)
        return {"channel": conversation, "ts": message.id}

    def chat_update(self, given):
        if (message := self.find(given["channel"], given["ts"])) is None:
            raise Refusal("message_not_found")
        message.text, message.buttons, message.payload = self._content(given)
        return {}

    def chat_postEphemeral(self, given):
        self.told[given["user"]].append(self._content(given)[0])
        return {}

    def files_getUploadURLExternal(self, given):
        if self.refuses_files:
            raise Refusal("missing_scope")
        name = f"F{self.number()}"
        self._uploads[name] = File("", name, given["filename"], b"")
        return {"file_id": name, "upload_url": f"{self.url}/upload/{name}"}

    async def _upload(self, request):
        self._uploads[request.match_info["id"]].content = await request.read()
        return web.Response(text="OK")

    def files_completeUploadExternal(self, given):
        if given["channel_id"][0] not in "CDG":
            raise Refusal("invalid_arguments")
        [named] = json.loads(given["files"])
        file = self._uploads.pop(named["id"])
        file.conversation = given["channel_id"]
        self.files.append(file)
        return {"files": [named]}

    def files_delete(self, given):
        self.files[:] = [each for each in self.files if each.id != given["file"]]
        return {}

    def views_open(self, given):
        view, pressed_at = given["view"], self._triggers.pop(given["trigger_id"], 0)
        if time.monotonic() - pressed_at > 3:
            raise Refusal("expired_trigger_id")
        self._must_hold(
            {
                "a title of 24": len(view["title"]["text"]) <= 24,
                "a submit button": 1 <= len(view["submit"]["text"]) <= 24,
                "metadata of 3,000": len(view["private_metadata"]) <= 3000,
            }
        )
        self._views[given["trigger_id"]] = view
        return {}

    async def _socket(self, request):
        if (ticket := request.query["ticket"]) not in self._tickets or len(self.sockets) == 10:
            return web.Response(status=401)
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                name = frame.json()["envelope_id"]
                if name in self.unacknowledged:
                    self.unacknowledged.remove(name)
        finally:
            self.sockets.remove(socket)
        return socket

    def ask_to_reconnect(self):
        for each in list(self.sockets):
            self.run(each.send_json({"type": "disconnect", "reason": "refresh_requested"}))

    def cut_connections(self):
        for each in list(self.sockets):
            self.run(each.close())

    def deliver(self, envelope):
        """Sends to any one socket. With no acknowledgement in 3 s, the person tries again."""
        self.unacknowledged.append(name := str(self.number()))

        async def until_acknowledged():
            while name in self.unacknowledged:
                if self.sockets:
                    with contextlib.suppress(ConnectionError):
                        socket = self.sockets[self.number() % len(self.sockets)]
                        await socket.send_json(envelope | {"envelope_id": name})
                for _ in range(30 if self.sockets else 1):
                    await asyncio.sleep(0.1 if name in self.unacknowledged else 0)

        asyncio.run_coroutine_threadsafe(until_acknowledged(), self._loop)
        return envelope

    def send_press(self, account, message, data):
        self._triggers[trigger := str(self.number())] = time.monotonic()
        action = {"type": "button", "action_id": data, "action_ts": f"1700000001.{trigger}"}
        payload = {"type": "block_actions", "user": {"id": account}, "trigger_id": trigger}
        payload |= {"channel": {"id": message.conversation}, "message": {"ts": message.id}}
        return self.deliver({"type": "interactive", "payload": payload | {"actions": [action]}})

    def say(self, account, text, **more):
        """A direct message, which is all that the manifest's scopes let the bot read."""
        event = {"type": "message", "user": account, "text": html.escape(text, quote=False)}
        event |= {"channel": self.conversation_of(account), "channel_type": "im", **more}
        event["ts"] = f"1700000002.{self.number()}"
        return self.deliver(
            {"type": "events_api", "payload": {"type": "event_callback", "event": event}}
        )

    def write(self, account, message, text):
        """Replies in the thread of a direct message. In a channel it uses the button's box."""
        if message.conversation.startswith("D"):
            return self.say(account, text, thread_ts=message.id)
        trigger = self.press(account, message, "Write")["payload"]["trigger_id"]
        view = eventually(lambda: self._views.get(trigger))
        [block] = view["blocks"]
        values = {block["block_id"]: {block["element"]["action_id"]: {"value": text}}}
        view = view | {"id": f"V{trigger}", "state": {"values": values}}
        payload = {"type": "view_submission", "user": {"id": account}, "view": view}
        return self.deliver({"type": "interactive", "payload": payload})
