"""Loopback stand-ins for the outside world: a real SMTP server, and an HTTP receiver."""

import email
import email.policy
import json
import threading
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller

from support.processes import eventually, free_port

_POLICY = email.policy.SMTP


class Mail(EmailMessage):
    def get_content(self):
        """The plain part, or this part."""
        return EmailMessage.get_content(self.get_body("plain") if self.is_multipart() else self)


class SmtpReceiver:
    def __init__(self):
        self.port, self.messages, self.refusing = free_port(), [], False
        self._server = Controller(self, "127.0.0.1", self.port, ready_timeout=30)

    async def handle_DATA(self, _server, _session, envelope):
        if self.refusing:
            return "451 Try later" if self.refusing is True else self.refusing
        self.messages.append(email.message_from_bytes(envelope.content, Mail, policy=_POLICY))
        return "250 OK"

    def url(self, to="boss@example.com"):
        return f"mailto://127.0.0.1:{self.port}?from=decide@example.com&to={to}&mode=insecure"

    def wait_for(self, text, seconds=30):
        """The first message that holds this text."""

        def found():
            return [m for m in self.messages if text in m["Subject"] + m.get_content()]

        return eventually(found, seconds)[0]

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()


class Received(NamedTuple):
    path: str
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class HttpReceiver:
    """Answers 200, except on the paths in `failing` (path to status) and `hanging`."""

    def __init__(self):
        self.requests, self.failing, self.hanging, self.turned_away = [], {}, set(), []
        self._closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                path = self.path.partition("?")[0]
                if path in receiver.hanging:
                    receiver.turned_away.append(path)
                    receiver._closing.wait()
                    return
                if (status := receiver.failing.get(path, 200)) == 200:
                    receiver.requests.append(Received(self.path, dict(self.headers), body))
                else:
                    receiver.turned_away.append(path)
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "40")
                self.end_headers()
                slack = path.startswith("/services/")
                self.wfile.write(b"ok" if slack else b'{"result":{"status":"ok"}}')

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"

    def hang_up(self):
        """Closes the connections that are hanging, without a reply."""
        self._closing.set()

    def at(self, path):
        return [each for each in self.requests if each.path.partition("?")[0] == path]

    def wait_for(self, path, text="", seconds=30):
        return eventually(lambda: [e for e in self.at(path) if text in e.text], seconds)[0]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
