"""The safety rules through real processes: exit codes, terminals, links and notices."""

import json
import re

import httpx
import pexpect
import pytest

from support.processes import eventually
from support.stack import exit_code, unique

DEPLOY = ("request", "--template=deploy-approval", "--var=service=shop", "--wait")
TOKEN = "sk-made-up-0123456789abcdefghij"


@pytest.mark.parametrize(("choice", "code"), [("Deploy", 0), ("Do not deploy", 8)])
def test_a_wait_fails_on_a_refusal_after_printing_it(service, choice, code):
    version = unique("v")
    request = service.spawn(*DEPLOY, f"--var=version={version}", agent=True)
    [asked] = eventually(lambda: service.person.list(search=version))

    service.person.resolve(asked.id, choice)

    assert choice in request.communicate(timeout=30)[0].rpartition("Resolved")[2]
    assert request.returncode == code
    assert service.run("wait", asked.id, code=code).stdout == f"{choice}\n"
    assert service.json("wait", asked.id, code=code)["approved"] is (code == 0)
    assert service.agent.wait(asked.id).approved is (code == 0)


def test_a_no_is_reported_as_held_and_a_person_may_say_otherwise(service):
    refused, cancelled = (service.ask(options=["Yes", "No"], blockers=[unique("w")]) for _ in "ab")

    said = service.run("resolve", refused.id, "--choice", "No").stdout

    assert ("Still held" in said, "Unblocked" in said) == (True, False)
    assert "Unblocked" in service.run("cancel", cancelled.id, "--release").stdout


def test_a_deadline_needs_the_mark_on_the_command_line_and_on_the_stream(service):
    name = unique("crew/x")
    asked = {"question": "Which?", "options": ["A", "B"], "recommend": 1, "deadline": "2s"}
    flags = ("request", "--question=Which?", "--options=A,B", "--recommend=1", "--deadline=2s")

    service.redis.xadd("decide:requests", {"json": json.dumps(asked | {"requested_by": name})})

    assert "--low-risk" in service.run(*flags, code=2).stderr
    assert eventually(service.as_agent(name).mail)[0]["event"] == "refused"


def test_a_call_that_does_not_block_cannot_take_a_gates_default_unmarked(stack):
    flags = ("ask", "--question=Go on?", "--options=Yes,No", "--default=Yes", "--no-blocking")

    assert "did not mark" in stack.run(*flags, code=2).stderr
    assert stack.json(*flags, "--low-risk")["approved"] is True


def test_the_picker_shows_what_each_option_does_and_asks_about_own_words(service):
    asked = service.ask(options=["Yes", "No"], blockers=[work := unique("w")])

    terminal = service.terminal("resolve", asked.id)
    terminal.expect("Your answer")
    terminal.expect_exact("1. Yes (lets the work go ahead)")
    terminal.expect_exact("2. No (keeps the work held)")
    terminal.send("\x1b[A\r")
    terminal.expect("Your answer: ")
    terminal.send("Only on staging\r")
    terminal.expect("Rationale")
    terminal.send("\r")
    terminal.expect(f"may {work} go ahead")
    terminal.sendline("y")

    assert exit_code(terminal) == 0
    assert (service.agent.get(asked.id).approved, service.agent.blocked(work)) == (True, [])


def test_a_number_typed_in_the_picker_moves_to_that_option(service):
    asked = service.ask(options=["Yes", "No"])
    terminal = service.terminal("resolve", asked.id, "--rationale=Too soon")
    terminal.expect("None of these")

    terminal.send("2\r")

    assert (exit_code(terminal), service.agent.get(asked.id).answer) == (0, "No")


@pytest.mark.parametrize(
    ("flags", "reply", "code"),
    [
        ([], {"choice": "No"}, 0),
        (["--approve=1"], {"choice": "No"}, 8),
        ([], {"choice": "Yes", "release": False}, 8),
    ],
)
def test_ask_fails_where_its_output_alone_would_not_stop_a_script(service, flags, reply, code):
    question = unique("Go on")
    asking = service.spawn("ask", "--question", question, "--options=Yes,No", *flags)
    [asked] = eventually(lambda: service.person.list(search=question))

    service.person.resolve(asked.id, **reply)

    assert (asking.communicate(timeout=30)[0], asking.returncode) == (f"{reply['choice']}\n", code)


def test_the_picker_asks_again_when_the_premise_is_reversed_under_it(service):
    first = service.person.resolve(service.ask().id, 1)
    follower = service.ask(after=[first.id])
    terminal = service.terminal("resolve", follower.id, "--rationale=Fits")
    terminal.expect("None of these")

    service.person.reverse(first.id, 2)
    terminal.send("\r")

    terminal.expect(pexpect.EOF)
    assert "Look again" in terminal.before
    assert service.agent.get(follower.id).status == "pending"


@pytest.mark.parametrize("text", ["✓ ok", "€"])
def test_piped_text_arrives_as_written(service, text):
    flags = ("--question", unique("Q"), "--options=A,B", "--context-file=-")
    asked = service.json("request", *flags, input=text)

    commented = service.json("comment", asked["id"], "-", input=text)

    assert (asked["context"], commented["comments"][0]["text"]) == (text, text)


def test_a_piped_secret_is_found_as_written(service):
    asked = service.ask(context="Key ✓ ok")
    assert service.json("redact", asked.id, "--text=-", input="✓ ok")["context"] == "Key [redacted]"


@pytest.mark.parametrize(
    ("content", "decided"),
    [
        (
            '{"role": "user", "content": "We decided to use the café theme."}'.encode("cp1252"),
            "café",
        ),
        (rb'{"role": "user", "content": "We decided to use the \ud83d theme."}', "\ufffd theme"),
    ],
    ids=["Windows-1252", "half an emoji"],
)
def test_a_transcript_is_saved_however_it_was_encoded(service, content, decided):
    (service.folder / "chat.jsonl").write_bytes(content)
    found = service.json("track", "chat.jsonl", "--save", "--project", unique("p"))
    assert decided in found["decisions"][0]["content"]


def test_a_button_and_a_link_say_what_they_do_and_refuse_an_outdated_premise(stack, http):
    push = {"url": f"ntfy://{http.address}/mine", "private": True}
    stack.settings(group_wait=0, contacts={"human": {"push": push}}).up()
    first = stack.person.resolve(stack.ask().id, 1)
    asked = stack.ask("Ship it?", ["Yes", "No"], blockers=["w"], after=[first.id])

    sent = http.wait_for("/", "Ship it?")
    yes, no = (each.split(", ") for each in sent.headers["X-Actions"].split("; "))
    link = re.search(r"http\S+/a/[\w.-]+", sent.text)[0]

    assert (yes[1], no[1]) == ("1. Yes (releases work)", "2. No (holds work)")
    assert "keeps the work held" in httpx.get(link).text
    stack.person.reverse(first.id, 2)
    assert httpx.post(yes[2]).status_code == 409
    revision = re.search(r'name="revision" value="(\d+)"', httpx.get(link).text)[1]
    httpx.post(link, data={"choice": "2", "release": "other", "revision": revision})
    assert stack.agent.get(asked.id).blocks[0]["state"] == "held"


def test_a_credential_stays_inside_the_service(stack, http, smtp):
    contacts = {"human": {"email": smtp.url()}, "team": {"chat": f"json://{http.address}/chat"}}
    route = ["email:human", "chat:team", "log"]
    stack.settings(group_wait=0, contacts=contacts, notify_on_request=route).up()
    command = f"curl -H 'Authorization: Bearer {TOKEN}' https://a.example"

    asked = stack.ask(f"Try {command}?", context=command, recommend=1, low_risk=True, deadline=1)
    chat, mail = http.wait_for("/chat", "curl").text, smtp.wait_for("curl").get_content()
    page = httpx.get(re.search(r"http\S+/a/[\w.-]+", mail)[0]).text
    stack.agent.wait(asked.id, 30)
    stack.run("export", "--format=adr", "records")
    [record] = (stack.folder / "records").iterdir()
    eventually(lambda: stack.log, contains="[auto]")

    for text in (chat, mail, page, stack.log, stack.run("export").stdout, record.read_text()):
        assert ("Bearer [masked]" in text, "made-up" in text) == (True, False)
    assert stack.person.get(asked.id).context == command


def test_a_permission_prompts_token_does_not_reach_the_team_chat(stack, http):
    stack.settings(contacts={"human": {"chat": f"json://{http.address}/chat"}}).up()
    command = f"curl -H 'Authorization: Bearer {TOKEN}' https://a.example"
    event = {"hook_event_name": "PermissionRequest", "tool_name": "Bash"}
    event["tool_input"] = {"command": command, "description": f'Use API_KEY="{TOKEN}"'}
    (stack.folder / "event").write_text(json.dumps(event))

    with (stack.folder / "event").open() as stdin:
        stack.spawn("hook", "claude-code", "--permissions", stdin=stdin)

    sent = http.wait_for("/chat", "curl").text
    assert ("Bearer [masked]" in sent, "made-up" in sent) == (True, False)


def test_a_pattern_that_would_hang_stops_no_worker(stack):
    stack.settings(never_auto=[r"(\w+\s?)+prod"]).up()

    assert stack.ask("word " * 390 + "! prod").kind == "destructive"
    assert stack.ask("Which colour?").kind == "configuration"
