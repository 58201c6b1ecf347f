import re

import pytest

from support.processes import eventually
from support.slack_server import Slack
from support.stack import Stack, unique
from support.telegram_server import Telegram


class Office:
    """A running service that is connected to both platforms."""

    def __init__(self, stack, *platforms):
        self.stack, self.platforms = stack, {each.name: each for each in platforms}
        self.content = {name: each.settings for name, each in self.platforms.items()}
        self.content |= {"group_wait": 0, "contacts": {}, "projects": {}}

    def chat(self, name):
        return Chat(self, self.platforms[name])

    def add_settings(self, **sections):
        """Adds entries to sections of the settings, and waits until every process has them."""
        for name, entries in sections.items():
            self.content[name] |= entries
        before = len(self.stack.log)
        self.stack.settings(**self.content)

        def reloaded():
            # The API looks at the settings only when it has work.
            self.stack.ask("Is anyone there?")
            roles = set(re.findall(r'settings reloaded", "role": "(\w+)', self.stack.log[before:]))
            # The workers that need no secrets share one copy of the settings.
            sharing = {"beads", "scheduler", "archive"}
            return roles >= {"api", "notifier", "chat"} and roles & sharing

        eventually(reloaded)


class Chat:
    """One platform of that service, as a test uses it."""

    def __init__(self, office, platform):
        self.office, self.stack, self._platform = office, office.stack, platform

    def __getattr__(self, name):
        return getattr(self._platform, name)

    def hire(self, **fields):
        """A new colleague's name and account."""
        name, account = unique("ana"), self.new_account()
        self.stack.person.call("PUT", f"/v1/people/{name}", {self.name: account, **fields})
        return name, account

    def ask(self, *args, **fields):
        """A question for a new colleague, her account, and the message that it gets."""
        name, account = self.hire()
        asked = self.stack.ask(*args, assignees=[name], **fields)
        return asked, account, self.wait_for(account)

    def project(self, **fields):
        """A new project whose questions go to a new group, and that group."""
        name, group = unique("shop"), self.new_group()
        project = {"notify_on_request": [f"{self.name}:{name}"], **fields}
        self.office.add_settings(contacts={name: {self.name: group}}, projects={name: project})
        return name, group

    def answer_to(self, asked):
        return self.stack.agent.wait(asked.id, 30)

    def is_pending(self, asked):
        return self.stack.agent.get(asked.id).status == "pending"


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with Slack() as slack, Telegram() as telegram, Stack(tmp_path_factory.mktemp("chat")) as stack:
        made = Office(stack, slack, telegram)
        stack.settings(**made.content).up()
        yield made


@pytest.fixture(params=["slack", "telegram"])
def chat(office, request):
    yield Chat(office, platform := office.platforms[request.param])
    assert platform.violations == []
    assert "Traceback" not in office.stack.log
