import re
from email.header import decode_header, make_header

import httpx
import pytest

from support.processes import eventually
from support.receivers import HttpReceiver, SmtpReceiver
from support.stack import Stack, unique

pytestmark = pytest.mark.slow

HOSTILE = "<!channel> <b>bold</b> @everyone\nBcc: spy@example.com"
SECRET = "s3cr3t-t0ken"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("channels")
    with SmtpReceiver() as smtp, HttpReceiver() as http, Stack(folder) as stack:
        human = {
            "email": smtp.url(),
            "sms": f"smseagle://${{TOKEN}}@{http.address}/+15551234567",
            "push": {"url": f"ntfy://{http.address}/mine", "private": True},
        }
        ops = {"webhook": f"json://{http.address}/hook?+X-Key=${{TOKEN}}", "email": smtp.url()}
        stack.env["TOKEN"] = SECRET
        usual = ["mail:human", "email:human", "push:human", "webhook:ops", "slack"]
        stack.settings(
            notify_on_request={"high": [*usual, "sms:human"], "default": usual},
            notify_on_resolve=["mail:requestor", "webhook:ops", "webhook:requestor"],
            group_wait="0s",
            contacts={"human": human, "ops": ops, "ana": {"email": smtp.url("ana@a.example")}},
        )
        slack = {"slack_webhook": f"http://{http.address}/services/{SECRET}"}
        yield stack.settings("escalation.json", contacts=slack).up(), smtp, http


def link_in(text):
    return re.search(r"http://127[^\s\",]+/a/[\w.-]+", text)[0]


def test_an_email_shows_the_whole_question_as_text_and_as_html(world):
    stack, smtp, _ = world
    asked = stack.ask(
        f"{unique('Q')} {HOSTILE}",
        ["JWT: Stateless", "Sessions"],
        context="Some <i>context</i>",
        recommend=1,
        low_risk=True,
        deadline="2h",
        project="shop",
        blockers=["gt-1"],
    )

    mail = smtp.wait_for(asked.question[:10])

    assert (mail.get_content_type(), mail["Bcc"]) == ("multipart/alternative", None)
    page = mail.get_body("html").get_content()
    assert ("&lt;b&gt;bold" in page, f'href="{link_in(mail.get_content())}"' in page) == (
        True,
        True,
    )
    assert mail.get_content().count(asked.question[:10]) == 1
    assert "\n  1. JWT (Recommended)" in mail.get_content()
    parts = ["Some <i>context</i>", "JWT (Recommended)", "Stateless", "Deadline:", "shop", "gt-1"]
    assert [part for part in parts if part not in mail.get_content()] == []


def test_chat_gets_no_mention_and_no_link_that_answers(world):
    stack, _, http = world
    asked = stack.ask(f"{unique('Q')} {HOSTILE}")

    for path in (f"/services/{SECRET}", "/hook"):
        text = "".join(map(str, http.wait_for(path, asked.question[:10]).json.values()))
        assert "<!channel>" not in text
        assert "@everyone" not in text
        assert (f"/d/{asked.id}" in text, "/a/" in text) == (True, False)


def test_only_an_urgent_question_is_texted_and_it_fits_with_its_link(world):
    stack, _, http = world
    stack.ask("Calm?")
    asked = stack.ask("Urgent " * 200, ["A" * 200, "B"], urgency="high")

    text = http.wait_for("/jsonrpc/sms", "Urgent").json["params"]["message"]

    assert len(text) <= 160
    assert len(http.at("/jsonrpc/sms")) == 1
    httpx.post(link_in(text), data={"choice": "2"})
    assert stack.agent.wait(asked.id, 5).answer == "B"


def test_a_private_ntfy_contact_gets_buttons_that_answer(world):
    stack, _, http = world
    asked = stack.ask(options=["Oui; très, 长" + "x" * 150, "Non"])

    header = http.wait_for("/", asked.question).headers["X-Actions"]
    buttons = [each.split(", ") for each in str(make_header(decode_header(header))).split("; ")]

    assert [len(each) for each in buttons] == [5, 5]
    assert httpx.get(buttons[1][2]).is_success
    assert stack.agent.get(asked.id).status == "pending"
    assert httpx.post(buttons[1][2]).status_code == 200
    assert stack.agent.get(asked.id).answer == "Non"


def test_a_link_survives_scanners_answers_once_and_then_shows_the_outcome(world):
    stack, smtp, _ = world
    asked = stack.ask()
    link = link_in(smtp.wait_for(asked.question).get_content())

    scanned = [httpx.head(link), httpx.get(link), httpx.get(f"{link}?choice=1"), httpx.post(link)]
    assert [each.status_code for each in scanned] == [200, 200, 200, 422]
    assert "<script" not in scanned[1].text
    assert httpx.post(link[:-3], data={"choice": "1"}).status_code == 403
    httpx.post(link, data={"choice": "2", "rationale": "One\r\nTwo"})
    late = httpx.post(link, data={"choice": "1", "rationale": "My words"})

    done = stack.agent.get(asked.id)
    assert (done.answer, done.rationale) == ("Sessions", "One\nTwo")
    assert (done.resolved_by, done.authority) == ("human", "link")
    assert late.status_code == 409
    assert "✓ Sessions" in late.text
    assert "My words" in late.text


def test_the_link_in_a_comments_email_shows_it_and_takes_a_reply(world):
    stack, smtp, _ = world
    asked = stack.ask()
    stack.person.comment(asked.id, "Why now?")
    stack.agent.comment(asked.id, "The old one expires")
    link = link_in(smtp.wait_for("The old one expires").get_content())

    assert "The old one expires" in httpx.get(link).text
    httpx.post(link, data={"comment": "Go on"})

    now = stack.agent.get(asked.id)
    assert (now.comments[-1]["text"], now.status) == ("Go on", "pending")


def test_a_destructive_question_has_no_link_that_answers(world):
    stack, smtp, http = world
    asked = stack.ask(kind="destructive")

    body = smtp.wait_for(asked.question).get_content()

    assert (f"/d/{asked.id}" in body, "/a/" in body) == (True, False)
    assert "X-Actions" not in http.wait_for("/", asked.question).headers


def test_an_assigned_question_goes_to_its_assignee_whose_link_dies_with_her_token(world):
    stack, smtp, _ = world
    stack.token("ana", "human")
    asked = stack.ask(assignees=["ana"])

    mail = smtp.wait_for(asked.question)
    stack.run("token", "revoke", "ana")
    stack.token("ana", "human")

    assert mail["To"] == "ana@a.example"
    assert httpx.post(link_in(mail.get_content()), data={"choice": "1"}).status_code == 403


def test_a_failing_or_hanging_channel_delays_no_other_and_leaks_no_secret(world):
    stack, smtp, http = world
    http.failing[f"/services/{SECRET}"] = 500
    http.hanging.add("/hook")
    asked = stack.ask()
    eventually(lambda: http.turned_away, contains="/hook")

    smtp.wait_for(stack.ask().question, seconds=3)
    problem = eventually(lambda: stack.json("status")["problem_details"])[0]
    assert problem["what"] == "slack:town is failing: the server answered HTTP 500."
    http.failing.clear()
    http.hanging.clear()

    def reached():
        rows = [each for each in stack.person.history(asked.id) if each["type"] == "notified"]
        return {each["data"]["channel"] for each in rows} == {"mail", "email", "push"} | late

    late = {"slack", "webhook"}
    eventually(reached)
    assert stack.agent.get(asked.id).status == "pending"
    shown = stack.log + stack.run("status", "--json").stdout + stack.run("doctor").stdout
    assert SECRET not in shown + stack.run("history", asked.id, "--json").stdout


def test_doctor_shows_the_routes_and_tests_each_contact(world):
    stack, smtp, _ = world

    report = stack.json("doctor", "--send")

    assert "sms:human" in report["routes"]["requested"]["high"]
    assert "sms:human" not in report["routes"]["requested"]["low"]
    assert "webhook:requestor" in report["routes"]["resolved"]["low"]
    assert set(report["tests"].values()) == {"sent"}
    assert smtp.wait_for("as email:ana")["To"] == "ana@a.example"
    assert "will not work from a phone" in report["warnings"][0]
