"""What the loopback Slack and Telegram share: a server in a thread, and the view of a user."""

import asyncio
import itertools
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from support.processes import eventually


@dataclass
class Message:
    """One of the bot's messages, as it now looks."""

    conversation: str
    id: str
    text: str = ""
    buttons: dict = field(default_factory=dict)
    """From each label to what its press sends."""
    payload: dict = field(default_factory=dict)

    def button(self, label):
        return eventually(lambda: [data for e, data in self.buttons.items() if label in e])[0]


@dataclass
class File:
    conversation: str
    id: str
    name: str
    content: bytes
    is_photo: bool = False


class Platform:
    """`violations` has each call that broke a documented limit. `limited` has each 429."""

    def __init__(self, routes):
        self.messages, self.told = [], defaultdict(list)
        self.files, self.refuses_files = [], False
        self.violations, self.limited, self.unreachable = [], [], False
        self._numbers, self._paused_until, self._last_post = itertools.count(100_001), {}, {}
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._loop, self._routes = asyncio.new_event_loop(), routes

    def __enter__(self):
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self._start())
        return self

    async def _start(self):
        app = web.Application(client_max_size=50 * 2**20)
        app.add_routes(self._routes)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()

    def __exit__(self, *_):
        self.run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def number(self):
        return next(self._numbers)

    def slow_down(self, conversation, seconds):
        """Answers the next post there with a 429."""
        self._paused_until[conversation] = -seconds

    def wait_asked_for(self, conversation):
        """The seconds of a 429, if a post there comes too soon: the limit is one a second."""
        now, until = time.monotonic(), self._paused_until.get(conversation, 0)
        if now < until:
            self.violations.append(f"a post to {conversation} ignored Retry-After")
        if until < 0 or now < until or now - self._last_post.get(conversation, -9) < 0.95:
            seconds = -until if until < 0 else 1
            self._paused_until[conversation] = now + seconds
            self.limited.append(conversation)
            return seconds
        self._last_post[conversation] = now
        return None

    def find(self, conversation, message_id):
        same = (e for e in self.messages if (e.conversation, e.id) == (conversation, message_id))
        return next(same, None)

    def shown_in(self, conversation, text=""):
        inside = (e for e in self.messages if e.conversation == self.conversation_of(conversation))
        return [each for each in inside if text in each.text]

    def wait_for(self, conversation, text=""):
        """The latest message there that holds the text."""
        return eventually(lambda: self.shown_in(conversation, text))[-1]

    def files_in(self, conversation):
        return [e for e in self.files if e.conversation == self.conversation_of(conversation)]

    def wait_until_told(self, account, text):
        """Waits for something that only this account sees."""
        eventually(lambda: "\n".join(self.told[account]), contains=text)

    def press(self, account, message, label):
        return self.send_press(account, message, message.button(label))
