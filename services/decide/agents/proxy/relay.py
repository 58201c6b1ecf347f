"""The proxy's part in a conversation, whatever the transport: which messages it holds or changes.

A `session` tells clients apart. A `stream` names where a reply will come back: the server's
session, or else the one HTTP request. Over stdio both are empty.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from decide.agents.proxy import messages
from decide.agents.proxy.gate import WITHDRAW, Gate
from decide.agents.proxy.messages import Json, Message, id_key
from decide.agents.proxy.tools import AskServer, Tools
from decide.client import Approval
from decide.client.approvals import ToolCall
from decide.client.for_models import edit_note
from decide.domain.stored import digest

_INTERRUPTED_KEPT = 1000

OnReply = Callable[[Json], Json | None]
"""Is shown a reply on its way to the client. It returns another to send instead, or None."""


class Relay:
    def __init__(self, gate: Gate, tools: Tools) -> None:
        self.tools = tools
        self._gate = gate
        self._held: dict[asyncio.Task[Any], tuple[str, str]] = {}
        """The task of each call that is held, with its session and ID."""
        self._expected: dict[tuple[str, str], OnReply] = {}
        """By stream and request ID."""
        self._interrupted: dict[str, Approval] = {}
        """The runs for which the server needs more input. The client then sends the call again."""

    def passes(self, message: Message, session: str = "", stream: str = "") -> bool:
        """Takes note of a message that is no tool call, and returns whether to pass it on."""
        if message.method == "tools/list" and message.is_request:
            self._expected[stream, id_key(message.fields["id"])] = self._note_tools
        elif message.method == "notifications/cancelled":
            request_id = id_key(message.params.get("requestId"))
            self._expected.pop((stream, request_id), None)
            return not self.withdraw(session, request_id)  # The server never saw a held call.
        return True

    def _note_tools(self, reply: Json) -> None:
        self.tools.learn(reply)

    def hold(self, task: asyncio.Task[Any], call: Message, session: str = "") -> None:
        """Lets a cancellation find the task that is about to run `approved` for this call."""
        self._held[task] = session, id_key(call.fields["id"])
        task.add_done_callback(lambda _: self._held.pop(task, None))

    def withdraw(self, session: str, request_id: str | None = None) -> bool:
        """Cancels one held call, or all of a session's. Returns whether there was any."""
        tasks = [
            task
            for task, (its_session, its_id) in self._held.items()
            if its_session == session and request_id in (None, its_id)
        ]
        for task in tasks:
            task.cancel(WITHDRAW)
        return bool(tasks)

    async def approved(
        self, call: Message, ask_server: AskServer, stream: str = "", caller: str = ""
    ) -> Message:
        """The call as the server is to get it. Raises `NotRun` if it is not to."""
        await self.tools.look_up(call, ask_server)
        asked = self.tools.to_approve(call)
        approval = None
        if "inputResponses" in call.params or "requestState" in call.params:
            state = call.params.get("requestState")
            approval = self._interrupted.pop(_run_key(caller, asked, state), None)
        approval = approval or await self._gate.admit(asked, caller)
        if task := asyncio.current_task():
            self._held.pop(task, None)  # From here on, a cancellation is the server's business.
        on_reply = partial(self._finish, asked, approval, caller)
        self._expected[stream, id_key(call.fields["id"])] = on_reply
        if edit_note(asked, approval) is None:
            return call
        return messages.built(call.fields | {"params": call.params | {"arguments": approval.args}})

    def _finish(self, asked: ToolCall, approval: Approval, caller: str, reply: Json) -> Json | None:
        # An outcome holds none of the server's words, since an error may quote its credentials.
        result = reply.get("result")
        if not isinstance(result, dict):
            if not messages.is_lost(reply):
                self._gate.report(approval, "The request to the server failed.")
            return None
        if result.get("resultType") == "input_required":
            self._interrupted[_run_key(caller, asked, result.get("requestState"))] = approval
            if len(self._interrupted) > _INTERRUPTED_KEPT:
                del self._interrupted[next(iter(self._interrupted))]
            return None
        if not isinstance(result.get("content"), list):  # A task goes on, out of the proxy's sight.
            return None
        self._gate.report(
            approval, "The tool reported an error." if result.get("isError") else None
        )
        if (note := edit_note(asked, approval)) is None:
            return None
        content = [{"type": "text", "text": note}, *result["content"]]
        return reply | {"result": result | {"content": content}}

    def from_server(self, raw: bytes, stream: str = "") -> bytes:
        """What to send the client for this message of the server's."""
        if not self._expected or (reply := messages.reply_in(raw)) is None:
            return raw
        on_reply = self._expected.pop((stream, id_key(reply.get("id"))), None)
        changed = on_reply(reply) if on_reply else None
        return messages.encoded(changed) if changed else raw

    def forget(self, stream: str) -> None:
        """Stops expecting replies on a stream that has ended."""
        for key in [key for key in self._expected if key[0] == stream]:
            del self._expected[key]


def _run_key(caller: str, call: ToolCall, request_state: object) -> str:
    return digest(caller, call.tool, call.args, request_state)
