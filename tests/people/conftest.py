import re

import pytest

from support.processes import eventually
from support.receivers import SmtpReceiver
from support.stack import Stack, unique


class Team:
    """A running service that has an `smtp` account, and the mail that it has sent."""

    def __init__(self, stack, smtp):
        self.stack, self.smtp = stack, smtp

    def settings(self, **more):
        account = f"mailto://127.0.0.1:{self.smtp.port}?from=decide@example.com&mode=insecure"
        return self.stack.settings(smtp=account, group_wait=0, **more)

    def hire(self, first_name, role="human", **fields):
        """A new colleague's client. Their name is in `.name`, and is their address's first part."""
        name = unique(first_name)
        token = self.stack.token(name, role)
        given = {"email": f"{name}@example.com", **fields}
        self.stack.person.call("PUT", f"/v1/people/{name}", given)
        client = self.stack.client(token)
        client.name, client.token = name, token
        return client

    def mail_to(self, name, text=""):
        mine = (each for each in self.smtp.messages if f"{name}@" in each["To"])
        return [each.get_content() for each in mine if text in each["Subject"] + each.get_content()]

    def link_in(self, name, text, kind="a"):
        body = eventually(lambda: self.mail_to(name, text))[-1]
        return re.search(rf"/{kind}/[\w.-]+", body)[0]

    def browser(self, person):
        """An HTTP client that is signed in as this person, and the token that its forms need."""
        browser = self.stack.http()
        inbox = browser.get(person.call("POST", "/v1/sign-ins")["path"], follow_redirects=True)
        return browser, re.search(r'name="csrf" value="(\w+)"', inbox.text)[1]


@pytest.fixture(scope="module")
def team(tmp_path_factory, request):
    with Stack(tmp_path_factory.mktemp("team")) as stack, SmtpReceiver() as smtp:
        made = Team(stack, smtp)
        made.settings(**getattr(request.module, "SETTINGS", {})).up()
        yield made
