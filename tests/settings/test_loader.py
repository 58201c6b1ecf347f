import json

import pytest

from decide.delivery import recipients
from decide.domain.errors import BadSettings
from decide.domain.model.events import Requested
from decide.settings import loader

SPECIFIED = """{
  "type": "decision",
  "version": 1,
  "notify_on_request": ["mail:zoë"],
  "notify_on_resolve": ["mail:requestor"],
  "stale_threshold": "24h",
  "stale_action": "mail:human"  // Remind human of stale decisions
}"""


def load(folder, **files):
    for name, content in files.items():
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / f"{name}.json").write_bytes(data)
    return loader.parse(folder, loader.read(folder), with_secrets=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_gives_the_same_settings(tmp_path, encoding):
    settings = load(tmp_path, decisions=SPECIFIED.replace("\n", "\r\n").encode(encoding))
    assert recipients.preview(settings, Requested(), "low") == ["mail:zoë", "mail:requestor"]
    assert set(settings.stale_after.values()) == {86_400}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"notify_on_request": ["pigeon:human"]}, "notify_on_request: unknown action"),
        ({"stale_action": "email:human"}, "stale_action: missing contact"),
        ({"contacts": {"human": {"email": "nope://hunter2@x"}}}, "contacts.human.email: bad URL"),
        ({"contacts": {"human": {"sms": "twilio://${UNSET}"}}}, "UNSET is not set"),
        ({"contacts": {"shop/*": {"webhook": "json://x"}}}, "one name, and no pattern"),
        ({"contacts": {"team": {"telegram": -100123}}}, "needs a bot"),
        ({"slack": {"bot_token": "xoxb-hunter2"}}, "both a bot_token and an app_token"),
        ({"telegram": {"token": "${UNSET}"}}, "telegram.token: the environment variable UNSET"),
        ({"telegram": {"api_url": "api.example"}}, "telegram.api_url: it should read like"),
        ({"max_reminder": 2}, "did you mean 'max_reminders'"),
        ({"stale_threshold": {"high": "soon"}}, "stale_threshold.high: 'soon' is not a duration"),
        ({"never_auto": ["("]}, "not a regular expression"),
        (b'{"a": ', "not valid JSON"),
        (b"[]", "dictionary"),
    ],
)
def test_an_error_names_the_file_key_and_cause_but_no_secret(tmp_path, content, cause):
    with pytest.raises(BadSettings, match=cause) as refused:
        load(tmp_path, decisions=content)
    assert "decisions.json" in str(refused.value)
    assert "hunter2" not in str(refused.value)


def test_decisions_json_outranks_escalation_json(tmp_path):
    settings = load(
        tmp_path,
        decisions={"notify_on_request": {"high": ["mail:oncall"]}},
        escalation={"routes": {"decision": ["bead", "mail:overseer", "mail:mayor"]}},
    )
    assert recipients.preview(settings, Requested(), "high")[:-1] == ["mail:oncall"]
    assert recipients.preview(settings, Requested(), "low")[:-1] == ["mail:human", "mail:mayor"]
