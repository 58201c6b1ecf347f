"""What each service is sent. ntfy is the real server; for the rest, apprise posts to loopback."""

import json
import re
import subprocess
from urllib.parse import parse_qs

import apprise
import httpx
import pytest
from apprise.plugins.twilio import NotifyTwilio
from requests import Session

from decide.delivery import pacing
from decide.delivery.pacing import Notice
from decide.domain.model.deliveries import Delivery
from decide.notifier import messages
from decide.notifier.channels import Outlet
from decide.notifier.links import Reader
from decide.settings import loader
from decide.store.access.answer_links import AnswerLinks
from support import ROOT
from support.processes import eventually, free_port, program
from support.world import HUMAN, World

SECRETS = {
    "SMTP_PASSWORD": "p@ss/w#rd",
    "SLACK_WEBHOOK": "https://hooks.slack.com/services/T000000/B000000/abcdefghijklmnopqrstuvwx",
    "TWILIO_SID": "AC" + "a" * 32,
    "TWILIO_TOKEN": "b" * 32,
    "NTFY_TOPIC": "a-long-random-topic",
}
BASE = "https://decide.example.com/a_b"
READER = Reader(BASE)


def documented(tmp_path, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    example = re.search(
        r"```json\n(.*?)```", (ROOT / "docs/guides/notifications.md").read_text(), re.S
    )
    return loader.parse(tmp_path, {"decisions.json": example[1]}, with_secrets=True)


def notice(*args, **fields):
    decision = World().ask(*args, **fields)
    about = {"decision_id": decision.id, "number": 1, "event": "requested", "owed_at": 0, "at": 0}
    return Notice(Delivery(**about, channel="any", to="any"), decision)


def send(url, sent, contact="chat:team", reader=READER):
    outlet = Outlet(contact, url)
    return outlet.send(messages.compose([sent], outlet.style, reader), sent.delivery)


@pytest.fixture
def services(monkeypatch, http):
    """The URL of each chat service, all of which now post to /hook on the receiver."""
    hook, request = f"http://{http.address}/hook", Session.request
    monkeypatch.setattr(
        Session, "request", lambda s, method, url, **more: request(s, method, hook, **more)
    )
    return {
        "slack": SECRETS["SLACK_WEBHOOK"],
        "discord": f"discord://{'1' * 18}/{'t' * 64}",
        "teams": f"workflow://{http.address}/workflow/signature",
        "google": "gchat://space/key/token",
        "telegram": "tgram://123456789:abcdefg_hijklmnop/42",
    }


def test_slack_gets_escaped_text_and_a_preview_line(services, http):
    send(services["slack"], notice("Tell <!channel> & <http://x|click>?"))

    [posted] = http.requests
    assert "Tell &lt;" in posted.json["attachments"][0]["text"]
    assert posted.json["text"].startswith("Decision needed: Tell &lt;")
    assert ("<!" in posted.text, "<http://x" in posted.text) == (False, False)


def test_a_chat_that_reads_markdown_gets_literal_text_and_a_link_that_opens(services, http):
    sent = notice("Is __init__.py 2*3*4 with @types/node, <at>ana</at> @everyone ``` <users/all>?")
    link, literal = f"{BASE}/d/{sent.decision.id}", "Is __init__.py 2*3*4 with @types/node"

    for name in ("discord", "google", "teams", "telegram"):
        assert send(services[name], sent) is None

    discord, google, teams, telegram = (each.json for each in http.requests)
    for text in (discord["content"], google["text"]):
        assert (f"```\n{literal}" in text, f" {link}\n" in text) == (True, True)
        assert text.count("```") == 6
        assert not re.search("@everyone|<users/", text)
    card = teams["attachments"][0]["content"]
    assert card["body"][-1]["text"].startswith(r"Is \_\_init\_\_.py 2\*3\*4 with @types/node")
    assert (f"]({link})" in card["body"][-1]["text"], "entities" in card["msteams"]) == (
        True,
        False,
    )
    assert (f"<pre>{literal}" in telegram["text"], link in telegram["text"]) == (True, True)


@pytest.mark.parametrize("name", ["slack", "discord", "teams", "google", "telegram"])
def test_a_429_is_tried_again_when_it_says_and_no_sooner(services, http, name):
    http.failing["/hook"], sent = 429, notice()

    failure = send(services[name], sent)

    delivery, due = pacing.after_attempt(sent.delivery, failure, 1000)
    assert (delivery.state, due, pacing.pause_after(failure, 10)) == ("owed", 1040, 40)
    assert len(http.turned_away) == 1


def test_twilio_gets_one_sms_that_ends_in_its_link(tmp_path, monkeypatch, http):
    monkeypatch.setattr(NotifyTwilio, "notify_sms_url", f"http://{http.address}/{{sid}}")
    sent = notice("Long " * 300)

    send(documented(tmp_path, monkeypatch).channel("sms:human").url, sent, "sms:human")

    [text] = [parse_qs(each.text)["Body"][0] for each in http.requests]
    assert (len(text) <= 160, text.endswith(f"{BASE}/d/{sent.decision.id}")) == (True, True)


def test_a_password_may_hold_any_character(tmp_path, monkeypatch):
    url = documented(tmp_path, monkeypatch).channel("email:human").url
    assert apprise.Apprise.instantiate(url).password == SECRETS["SMTP_PASSWORD"]


@pytest.mark.parametrize(
    ("reply", "state"), [("451 Later", "owed"), ("550 No such user", "failed")]
)
def test_only_a_mail_servers_passing_refusal_is_tried_again(smtp, reply, state):
    smtp.refusing, sent = reply, notice()

    failure = send(smtp.url(), sent)

    assert pacing.after_attempt(sent.delivery, failure, 0)[0].state == state


def test_a_recipient_who_has_it_does_not_get_it_again_when_another_is_retried(http, monkeypatch):
    def by_topic(session, method, url, data, **more):
        topic = re.search(r'"topic": "(\w+)"', data)[1]
        return request(session, method, f"{url}/{topic}", data=data, **more)

    request, sent = Session.request, notice()
    monkeypatch.setattr(Session, "request", by_topic)
    http.failing |= {"/down": 500, "/shut": 403}

    for state in ("owed", "owed", "sent"):
        failure = send(f"ntfy://{http.address}/good/down/shut", sent)
        sent = Notice(pacing.after_attempt(sent.delivery, failure, 0)[0], sent.decision)
        assert sent.delivery.state == state
        if sent.delivery.attempts == 2:
            http.failing.clear()

    assert [each.path for each in http.requests] == ["/good", "/down"]
    assert http.turned_away.count("/shut") == 1


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    """The address of a real ntfy, on which only topics that start with `open` may be used."""
    address, folder = f"127.0.0.1:{free_port()}", tmp_path_factory.mktemp("ntfy")
    command = [program("ntfy"), "serve", "--config", "/dev/null", "--listen-http", address]
    command += ["--auth-file", folder / "users.db", "--auth-default-access", "deny-all"]
    command += ["--auth-access", "*:open*:rw"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        eventually(lambda: httpx.get(f"http://{address}/v1/health"), errors=(httpx.HTTPError,))
        yield address
        server.kill()


def arrived(ntfy, topic):
    return list(map(json.loads, httpx.get(f"http://{ntfy}/{topic}/json?poll=1").text.splitlines()))


def test_ntfy_gets_urgency_a_link_and_buttons(ntfy):
    reader = Reader(BASE, None, World().env.team.visibility(HUMAN), AnswerLinks("secret"), True)

    send(
        f"ntfy://{ntfy}/open1",
        notice("Add @types/node?", ["Oui, très", "Non"], urgency="high"),
        reader=reader,
    )

    [message] = arrived(ntfy, "open1")
    assert (message["priority"], message["click"].startswith(f"{BASE}/a/")) == (4, True)
    assert message["message"].startswith("Add @types/node?")
    assert [each["label"] for each in message["actions"]] == ["1. Oui très", "2. Non"]


@pytest.mark.parametrize("letter", ["😀", "长", '"', "x"])
def test_ntfy_takes_a_long_question_in_any_script_as_a_message(ntfy, letter):
    topic = f"open{ord(letter)}"

    assert send(f"ntfy://{ntfy}/{topic}", notice(letter * 690, context=letter * 5000)) is None

    [message] = arrived(ntfy, topic)
    assert ("attachment" in message, f"{BASE}/d/" in message["message"]) == (False, True)


def test_a_topic_that_ntfy_forbids_is_not_retried_and_the_other_has_it_once(ntfy):
    sent = notice()

    failure = send(f"ntfy://{ntfy}/open2/closed", sent)

    delivery, _ = pacing.after_attempt(sent.delivery, failure, 0)
    assert (delivery.state, len(arrived(ntfy, "open2"))) == ("sent", 1)
    assert delivery.error == "for some recipients, the server answered HTTP 403"
