"""A model on loopback that plays a script, over Claude Code's, Codex's and Ollama's protocols."""

import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support.processes import eventually

_serial = itertools.count(1)
LAST_WORDS = "The script has ended."
SUBAGENTS_TASK = "Take three seconds over this."


class Use(NamedTuple):
    """A step in which the model calls a tool. Any other step is text, or a list of steps."""

    tool: str
    input: dict | str
    namespace: str | None = None


class Status(NamedTuple):
    """A step in which the server refuses the request."""

    code: int
    message: str


HANGS = "The model does not reply until `stop_hanging`."


def _claude_events(steps, model):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{next(_serial)}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    for index, step in enumerate(steps):
        if isinstance(step, Use):
            block = {"type": "tool_use", "id": f"toolu_{next(_serial)}", "name": step.tool}
            block["input"] = {}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if isinstance(steps[-1], Use) else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def _codex_item(step):
    name = f"item_{next(_serial)}"
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        return {"type": "message", "role": "assistant", "id": name, "content": content}
    if isinstance(step.input, str):
        return {"type": "custom_tool_call", "call_id": name, "name": step.tool, "input": step.input}
    call = {"type": "function_call", "call_id": name, "name": step.tool}
    call["arguments"] = json.dumps(step.input)
    return call | ({"namespace": step.namespace} if step.namespace else {})


def _codex_events(steps):
    response = {"id": f"resp_{next(_serial)}"}
    yield "response.created", {"response": response}
    for step in steps:
        yield "response.output_item.done", {"item": _codex_item(step)}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield "response.completed", {"response": response | {"usage": usage}}


def _completion(steps):
    choice = {"index": 0, "finish_reason": "stop"}
    choice["message"] = {"role": "assistant", "content": steps[0]}
    about = {"id": f"chat_{next(_serial)}", "created": 1, "model": "scripted"}
    return about | {"object": "chat.completion", "choices": [choice]}


class ScriptedModel:
    """Replies to each request of the agent's with the next step, and keeps what it was told.

    It is also the agent's proxy, and refuses every tunnel, so the agent reaches nothing else.
    """

    def __init__(self):
        self.steps, self.requests = [], []
        self.subagent_steps = []
        """Played in place of `steps` for a subagent of Claude Code's."""
        self.reads, self.readings = [], []
        """The steps and the requests of decide's reader. The last step is repeated."""
        self._released = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if "count_tokens" in self.path:
                    return self.reply(200, "application/json", '{"input_tokens": 10}')
                steps = model._next_steps(body)
                if steps == [HANGS]:
                    model._released.wait()
                    steps = ["This came too late."]
                if isinstance(steps[0], Status):
                    error = {"type": "error", "error": {"message": steps[0].message}}
                    return self.reply(steps[0].code, "application/json", json.dumps(error))
                if "/chat/completions" in self.path:
                    return self.reply(200, "application/json", json.dumps(_completion(steps)))
                is_codex = "/responses" in self.path
                events = _codex_events(steps) if is_codex else _claude_events(steps, body["model"])
                stream = "".join(
                    f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"
                    for name, fields in events
                )
                return self.reply(200, "text/event-stream", stream)

            def refuse(self):
                self.reply(404, "application/json", "{}")

            do_GET = do_HEAD = do_CONNECT = refuse

            def reply(self, status, kind, text):
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Retry-After", "0")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # An agent that is stopped hangs up.
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def _next_steps(self, body):
        if "You keep the decision log" in json.dumps(body):
            self.readings.append(body)
            return [self.reads.pop(0) if self.reads[1:] else self.reads[0]]
        if not body.get("tools"):
            return ["A title"]  # Agents also ask for small things, such as a name for the session.
        if SUBAGENTS_TASK in json.dumps(body.get("messages", [])[:1]):
            time.sleep(3)
            return ["The subagent has finished."]
        is_subagent = "cc_is_subagent=true" in json.dumps(body.get("system"))
        steps = self.subagent_steps if is_subagent else self.steps
        self.requests.append(body)
        step = steps.pop(0) if steps else LAST_WORDS
        return step if isinstance(step, list) else [step]

    def stop_hanging(self):
        self._released.set()

    def will(self, *steps):
        self.steps += steps

    @property
    def told(self):
        """The conversation as the agent last sent it, as JSON."""
        last = self.requests[-1] if self.requests else {}
        return json.dumps(last.get("messages") or last.get("input"), ensure_ascii=False)

    def hears(self, pattern):
        """Waits until the agent has told the model something that matches."""
        __tracebackhide__ = True
        return eventually(lambda: self.told[-2000:], until=lambda _: self.heard(pattern))

    def heard(self, pattern):
        return bool(re.search(pattern, self.told))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop_hanging()
        self._server.shutdown()
        self._server.server_close()
