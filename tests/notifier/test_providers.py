"""The URLs that the docs give for Slack and Twilio, with apprise pointed at a loopback receiver."""

import re
from urllib.parse import parse_qs

import apprise
from apprise.plugins.slack import NotifySlack
from apprise.plugins.twilio import NotifyTwilio

from decide.domain.model.deliveries import Delivery
from decide.notifier import channels, messages
from decide.notifier.links import Links
from decide.notifier.pacing import Notice
from decide.settings import loader
from support import ROOT
from support.world import World

SECRETS = {
    "SMTP_PASSWORD": "p@ss/w#rd",
    "SLACK_WEBHOOK": "https://hooks.slack.com/services/T000000/B000000/abcdefghijklmnopqrstuvwx",
    "TWILIO_SID": "AC" + "a" * 32,
    "TWILIO_TOKEN": "b" * 32,
    "NTFY_TOPIC": "a-long-random-topic",
}


def documented(tmp_path, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/notifications.md").read_text(), re.S)
    return loader.parse(tmp_path, {"decisions.json": example[1]}, with_secrets=True)


def send(settings, contact, question):
    decision, url = World().ask(question), settings.channel(contact).url
    about = {"decision_id": decision.id, "number": 1, "event": "requested", "owed_at": 0, "at": 0}
    notice = Notice(Delivery(**about, channel="any", to="any"), decision)
    message = messages.compose([notice], channels.medium(contact, url), Links("https://d.example"))
    assert channels.send(url, message) is None
    return decision


def test_slack_gets_escaped_text(tmp_path, monkeypatch, http):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{http.address}/services")

    send(documented(tmp_path, monkeypatch), "chat:team", "Tell <!channel> & <http://x|click>?")

    [posted] = http.requests
    assert "Tell &lt;" in posted.json["attachments"][0]["text"]
    assert "<!" not in posted.text
    assert "<http://x" not in posted.text


def test_twilio_gets_one_sms_that_ends_in_its_link(tmp_path, monkeypatch, http):
    monkeypatch.setattr(NotifyTwilio, "notify_sms_url", f"http://{http.address}/{{sid}}")

    decision = send(documented(tmp_path, monkeypatch), "sms:human", "Long " * 300)

    [text] = [parse_qs(each.text)["Body"][0] for each in http.requests]
    assert (len(text) <= 160, text.endswith(f"https://d.example/d/{decision.id}")) == (True, True)


def test_a_password_may_hold_any_character(tmp_path, monkeypatch):
    url = documented(tmp_path, monkeypatch).channel("email:human").url
    assert apprise.Apprise.instantiate(url).password == SECRETS["SMTP_PASSWORD"]
