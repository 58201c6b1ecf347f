"""`decide demo`: a throwaway service, and simulated agents that ask and wait."""

import os
import random
import tempfile
import threading
import time
from contextlib import suppress
from importlib.resources import files
from typing import Any

import yaml

from decide.cli.common import say
from decide.client import Client, DecideError
from decide.local import up
from decide.local.installation_watch import Upgraded


def run(port: int) -> None:
    # Clear decide's and Gas Town's (GT_*) variables, so that the demo cannot reach a real Redis,
    # notify real people, or write to a real Gas Town workspace of agents.
    for name in [name for name in os.environ if name.startswith(("DECIDE_", "GT_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="decide-demo-") as folder:
        os.environ |= {"DECIDE_HOME": folder, "DECIDE_LOG_LEVEL": "error"}
        with suppress(Upgraded):
            up.run(port, lambda started: _start_agents(started.url, started.inbox(), folder))


def _start_agents(url: str, inbox: str, folder: str) -> None:
    say(f"The demo is up at {url}", f"  Inbox: {inbox}")
    say(f"  In another terminal: DECIDE_HOME={folder} decide list", "")
    say("Ctrl-C stops it and deletes its data.", "")
    for question in yaml.safe_load(files(__package__).joinpath("demo.yaml").read_text("utf-8")):
        threading.Thread(
            target=_simulate_agent, args=(question.pop("agent"), question), daemon=True
        ).start()


def _simulate_agent(name: str, question: dict[str, Any]) -> None:
    agent = Client(actor=name)

    def reply(record: Any, _comment: Any) -> None:
        agent.comment(record.id, "I am only simulated, but a real agent would answer that here.")

    while True:
        try:
            record = agent.wait(agent.request(**question).id, on_comment=reply)
            say(f"{name} woke with: {record.answer} (by {record.resolved_by})")
        except DecideError as error:
            say(f"{name}: {error}")
        time.sleep(random.uniform(45, 120))
