"""The real SDKs against loopback platforms, as the people in a chat see it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from decide.chat import slack_blocks
from support import slack_server
from support.processes import eventually
from support.stack import unique

pytestmark = pytest.mark.slow


def settled(message):
    eventually(lambda: message.buttons, equals={})
    return message.text


def test_a_press_answers_as_its_person_and_a_late_one_shows_the_outcome(chat):
    asked, account, card = chat.ask(options=["JWT: Stateless", "Sessions"], context="**Why** not")
    assert card.text.count(asked.question) == 1
    assert [each for each in ("Stateless", "Why not", asked.id) if each not in card.text] == []
    late = card.button("JWT")

    chat.deliver(chat.press(account, card, "Sessions"))

    done = chat.answer_to(asked)
    assert (done.answer, done.resolved_by) == ("Sessions", asked.assignees[0])
    assert (done.authority, done["channel"]) == ("person", chat.name)
    assert f"Answer: Sessions\nResolved by: {done.resolved_by}" in settled(card)
    chat.send_press(account, card, late)
    chat.wait_until_told(account, f"already answered by {done.resolved_by}: Sessions")
    assert chat.stack.events(asked.id).count("resolved") == 1
    chat.stack.client(chat.stack.token(done.resolved_by, "human", add=True)).reverse(asked.id, 1)
    eventually(lambda: card.text, contains=f"Reversed to: JWT (by {done.resolved_by})")


def test_every_copy_is_updated_when_it_ends_elsewhere_and_after_a_redaction(office):
    slack, telegram = office.platforms.values()
    name, accounts = unique("ben"), {"slack": slack.new_account(), "telegram": "77"}
    office.stack.person.call("PUT", f"/v1/people/{name}", accounts)
    asked = office.stack.ask("Use hunter2 for it?", assignees=[name])
    copies = [slack.wait_for(accounts["slack"]), telegram.wait_for("77")]

    office.stack.agent.cancel(asked.id, reason="Found a way")

    assert ["Reason: Found a way" in settled(each) for each in copies] == [True, True]
    office.stack.run("redact", asked.id, "--text", "hunter2")
    eventually(lambda: ["hunter2" in str(each.payload) for each in copies], equals=[False, False])


def test_typed_words_do_nothing_until_they_are_made_a_comment_or_a_rationale(chat):
    asked, account, card = chat.ask()
    chat.say(account, "yes")
    chat.wait_until_told(account, "That answered nothing")

    chat.write(account, card, "Is <b> & JWT safe?")
    step = chat.wait_for(account, "Is <b> & JWT safe?")
    assert not chat.stack.agent.get(asked.id).comments
    chat.press(account, step, "as a comment")
    eventually(lambda: chat.stack.agent.get(asked.id).comments)
    chat.stack.agent.comment(asked.id, "It is, with rotation")
    chat.write(account, chat.wait_for(account, "New comment"), "Then fine")
    chat.press(account, chat.wait_for(account, "Then fine"), "JWT")

    done = chat.answer_to(asked)
    assert (done.answer, done.rationale) == ("JWT", "Then fine")
    assert done.comments[0]["text"] == "Is <b> & JWT safe?"


@pytest.mark.parametrize(("label", "approved"), [("is held", False), ("goes ahead", None)])
def test_own_words_say_what_they_do_to_the_work(chat, label, approved):
    asked, account, card = chat.ask(blockers=[unique("work")])

    chat.write(account, card, "Use passkeys")
    chat.press(account, chat.wait_for(account, "Use passkeys"), label)

    done = chat.answer_to(asked)
    assert (done.answer, done.approved) == ("Use passkeys", approved)


def test_several_options_are_ticked_and_then_sent(chat):
    asked, account, card = chat.ask(options=["Red", "Green", "Blue"], multiple=True)

    chat.press(account, card, "Red")
    step = chat.wait_for(account, "Pick any number")
    for label in ("☐ 2", "☐ 3", "☑ 1", "Send"):
        chat.press(account, step, label)

    assert chat.answer_to(asked).answer == "Green, Blue"
    assert "Green, Blue" in settled(step)


def test_a_value_is_checked_and_a_yes_or_no_has_buttons(chat):
    asked, account, card = chat.ask(options=(), input={"type": "integer", "maximum": 9})
    chat.write(account, card, "5000")
    assert "Send as the value" not in chat.wait_for(account, "maximum").buttons
    chat.write(account, card, " 7")
    chat.press(account, chat.wait_for(account, "  7"), "as the value")
    assert chat.answer_to(asked).value == 7

    asked, account, card = chat.ask(options=(), input={"type": "boolean"})
    chat.press(account, card, "No")
    assert chat.answer_to(asked).value is False


@pytest.mark.parametrize(
    ("kind", "typed", "approved"), [("string", "no", True), ("boolean", "No", False)]
)
def test_a_confirmation_says_truly_whether_a_value_lets_it_go_ahead(office, kind, typed, approved):
    chat = office.chat("telegram")
    asked, account, card = chat.ask(options=(), input={"type": kind}, kind="destructive")
    chat.write(account, card, typed)
    step = chat.wait_for(account, "You wrote")

    chat.failing_posts.append(account)
    chat.press(account, step, "as the value")

    confirm = chat.wait_for(account, "Confirm")
    chat.press(account, confirm, "Confirm")
    assert ("This lets it go ahead" in confirm.text, chat.answer_to(asked).approved) == (
        approved,
    ) * 2


def test_words_that_were_typed_while_a_request_joined_are_sent_only_after_it_is_shown(office):
    chat, topic = office.chat("slack"), unique("topic")
    asked, account, card = chat.ask("Which one?", topic=topic)
    chat.stack.ask("Which one?", topic=topic, assignees=asked.assignees, context="Also for billing")

    chat.write(account, card, "Fine")

    step = chat.wait_for(account, "You wrote")
    assert "Also for billing" in step.text
    chat.press(account, step, "JWT")
    assert chat.answer_to(asked).rationale == "Fine"


def test_always_allow_makes_a_rule_that_answers_the_next_call(chat):
    def call(command):
        return {"action": {"tool": "Bash", "args": {"command": command}}, "project": project}

    project = unique("shop")
    asked, account, card = chat.ask(options=(), **call("npm test > a.log"))
    assert "(no rule covers this): writes “a.log” in the project; runs the tests" in card.text
    assert "1. edit (changing the project's files" in card.text

    chat.press(account, card, "Always allow")
    step = chat.wait_for(account, "Approve this, and always allow")
    assert "2. build (the project's tests" in step.text
    chat.press(account, step, "Allow all for a day")

    assert chat.answer_to(asked).approved
    again = chat.stack.ask(options=(), assignees=asked.assignees, **call("pytest > b.log"))
    assert again.authority == "rule"
    assert chat.stack.person.call("GET", f"/v1/rules/{again.rule}")["expires_at"]


def test_in_a_channel_people_vote_and_each_confirms_something_destructive(chat):
    project, group = chat.project()
    (ana, anas), (ben, bens) = chat.hire(), chat.hire()
    asked = chat.stack.ask(options=["Drop it", "No"], kind="destructive", quorum=2, project=project)
    card = chat.wait_for(group, asked.question)

    chat.press(anas, card, "Drop it")
    chat.press(bens, chat.wait_for(group, f"Only {ana} can"), "Confirm")
    chat.wait_until_told(bens, f"That step is {ana}'s")
    assert chat.stack.agent.get(asked.id).votes == []
    chat.press(anas, chat.wait_for(group, f"Only {ana} can"), "Confirm")
    eventually(lambda: card.text, contains=f"{ana}: Drop it")
    chat.write(bens, card, "It is backed up")
    chat.press(bens, chat.wait_for(group, "It is backed up"), "Drop it")
    chat.press(bens, chat.wait_for(group, "Rationale"), "Confirm")

    assert chat.answer_to(asked).rationale == f"{ben}: It is backed up"
    assert f"Resolved by: {ana}, {ben}" in settled(card)


def test_a_press_by_anyone_who_may_not_answer_changes_nothing_and_is_told_why(chat):
    people = {role: chat.hire() for role in ("assignee", "member", "outsider", "left")}
    people["viewer"] = chat.hire(role="viewer")
    members = [name for role, (name, _) in people.items() if role != "outsider"]
    project, group = chat.project(members=members, agents=["*"])
    asked = chat.stack.ask(project=project, assignees=[people["assignee"][0], people["left"][0]])
    card = chat.wait_for(group, asked.question)
    theirs = chat.wait_for(people["left"][1], asked.question)
    chat.stack.person.call("DELETE", f"/v1/people/{people['left'][0]}")
    chat.stack.person.call("PUT", f"/v1/people/{people['left'][0]}", {})
    reasons = {
        chat.new_account(): "not linked",
        people["left"][1]: "not linked",
        people["member"][1]: "is assigned to",
        people["outsider"][1]: "private project",
        people["viewer"][1]: "viewer role",
    }

    for account, why in reasons.items():
        chat.press(account, card, "JWT")
        chat.wait_until_told(account, why)

    assert chat.is_pending(asked)
    assert chat.shown_in(group) == [card]
    assert asked.question not in settled(theirs)


LONG_CALL = {"tool": "Bash", "args": {"command": f"echo {'😀' * 3000}; make"}}


def test_what_does_not_fit_follows_as_a_file_with_its_attachments_until_it_is_redacted(
    chat, tmp_path
):
    (picture := tmp_path / "shot.png").write_bytes(b"\x89PNG and so on")
    asked, account, card = chat.ask(options=(), action=LONG_CALL, attach=[picture])

    files = eventually(lambda: chat.files_in(account), until=lambda found: len(found) == 2)

    assert LONG_CALL["args"]["command"] in files[0].content.decode()
    assert (files[1].name, files[1].content) == ("shot.png", picture.read_bytes())
    chat.press(account, card, "Approve")
    assert chat.answer_to(asked).approved
    chat.stack.run("redact", asked.id)
    eventually(lambda: chat.files_in(account), equals=[])


def test_if_its_file_cannot_be_sent_it_can_only_be_rejected(chat, monkeypatch):
    monkeypatch.setattr(chat.office.platforms[chat.name], "refuses_files", True)
    asked, account, card = chat.ask(options=(), action=LONG_CALL)

    eventually(lambda: card.text, contains="too long to show in full")

    assert not re.search("Approve", str(card.buttons))
    chat.send_press(account, card, f"choose:{asked.id.removeprefix('hq-dec-')}:1:9:")
    chat.wait_until_told(account, "too long")
    chat.press(account, card, "Reject")
    assert chat.answer_to(asked).approved is False


def test_help_and_status_say_what_waits_and_who_is_working(chat):
    asked, account, _ = chat.ask(session=unique("s"), task="Add sign-in")

    chat.say(account, "/status" if chat.name == "telegram" else "Status")
    status = chat.wait_for(account, "for you, ")
    chat.say(account, "help")

    assert re.search(rf"(?s)Waiting for you.*{asked.question}.*Add sign-in", status.text)
    assert chat.wait_for(account, "Press a button on a question")


HOSTILE = "<!channel> <@U1> @ana /stop *bold* :tada: [a](http://x.example) evil.example 😀 #tag"


@pytest.mark.parametrize("repeats", [1, 18])
def test_an_agents_text_stays_text_and_its_credentials_are_masked(chat, repeats):
    options = [HOSTILE, *(f"{number} {'x' * 30}" for number in range(19))]
    context = f"```\n{HOSTILE * repeats}\nAPI_TOKEN=abcd1234efgh\n```"
    _, _, card = chat.ask(f"{unique('Q')} {HOSTILE}", options, context=context)
    sent = card.payload

    assert (card.text.count(HOSTILE) >= repeats + 1, "abcd1234" in str(sent)) == (True, False)
    assert len(card.buttons) >= 20
    if chat.name == "slack":
        assert [each["type"] for each in slack_server.elements(sent) if "text" not in each] == [
            "link"
        ]
        assert ("<" in sent["text"], sent["mrkdwn"], sent["unfurl_links"]) == (False,) * 3
    else:
        units = bytearray(card.text.encode("utf-16-le"))
        for each in (e for e in sent["entities"] if e["type"] in ("code", "pre")):
            units[2 * each["offset"] : 2 * (each["offset"] + each["length"])] = (
                b" \0" * each["length"]
            )
        live = re.findall(r"\S*(?:[@/#]|\.example)\S*", units.decode("utf-16-le"))
        assert [each.partition("/d/")[0] for each in live] == [chat.stack.url]
        assert ("parse_mode" in sent, "true" in sent["link_preview_options"]) == (False, True)


def test_a_flood_is_one_digest_whose_questions_open_one_by_one(chat):
    name, account = chat.hire()
    desk, group = unique("desk"), chat.new_group()
    chat.office.add_settings(
        contacts={desk: {chat.name: {"url": group, "group_wait": "2s"}}},
        projects={desk: {"notify_on_request": [f"{chat.name}:{desk}"]}},
    )
    chat.stack.ask("The first?", project=desk)
    chat.wait_for(group, "The first?")
    asked = [chat.stack.ask(f"Number {number}?", project=desk) for number in range(1, 11)]

    digest = chat.wait_for(group, "10 decisions needed, and 1 still open from before")
    chat.press(account, digest, "Next")
    chat.press(account, digest, "Number 10?")
    chat.press(account, eventually(lambda: chat.shown_in(group)[2:])[0], "JWT")

    assert chat.answer_to(asked[9]).resolved_by == name
    eventually(lambda: digest.text, contains=f"Done: Number 10? → JWT (by {name})")
    assert ("The first?" in digest.text, len(chat.shown_in(group))) == (True, 3)


def test_a_429_is_waited_out(chat):
    name, account = chat.hire()
    chat.slow_down(conversation := chat.conversation_of(account), 2)

    asked = [chat.stack.ask(assignees=[name]) for _ in range(3)]

    chat.wait_for(account, asked[-1].question)
    assert (len(chat.shown_in(account)), chat.limited.count(conversation)) == (3, 1)


def test_a_late_press_on_a_message_whose_edit_has_to_wait_holds_up_nobody(office):
    chat = office.chat("telegram")
    _, account, card = chat.ask(options=["Red", "Blue"])
    asked, colleague, her_card = chat.ask(options=["Red", "Blue"])
    chat.slow_down(account, 55)
    chat.press(account, card, "Red")
    eventually(lambda: chat.limited, contains=account)

    chat.press(account, card, "Blue")
    chat.press(colleague, her_card, "Blue")

    assert chat.answer_to(asked).answer == "Blue"
    chat.wait_until_told(account, "already answered")
    assert card.buttons


def test_a_code_links_one_account_once_and_only_an_admin_names_an_account(chat):
    name, account, other = unique("cy"), chat.new_account(), chat.new_account()
    token = chat.stack.token(name, "human")
    mine = chat.stack.http(token)
    assert mine.put("/v1/people/me", json={chat.name: account}).status_code == 403
    code = mine.post(f"/v1/chat/{chat.name}/codes").json()["code"]

    for sender, response in ((account, f"now answers as {name}"), (other, "used or expired")):
        chat.say(sender, code.lower())
        chat.wait_until_told(sender, response)

    taken = chat.stack.run("people", "add", "dee", f"--{chat.name}", account, code=5)
    assert "linked to someone else" in taken.stderr
    code = mine.post(f"/v1/chat/{chat.name}/codes").json()["code"]
    chat.stack.person.call("DELETE", f"/v1/people/{name}")
    chat.stack.person.call("PUT", f"/v1/people/{name}", {})
    chat.say(other, code)
    chat.wait_until_told(other, "has no access")


def test_a_refusal_for_good_is_not_retried_and_start_brings_the_question(office):
    telegram, stack = office.platforms["telegram"], office.stack
    telegram.blocked_by.add(account := telegram.new_account())
    stack.person.call("PUT", "/v1/people/eve", {"telegram": int(account)})
    asked = stack.ask(assignees=["eve"])

    [failure] = eventually(lambda: stack.person.call("GET", "/v1/status")["failures"])
    assert (failure["attempts"], "blocked by the user" in failure["error"]) == (1, True)
    telegram.blocked_by.clear()
    telegram.say(account, "/start")

    telegram.wait_for(account, asked.question)
    telegram.say(account, "/id@decide_test_bot", "-1005")
    telegram.wait_until_told(account, "is -1005")


def test_slack_is_reached_again_after_it_asks_for_that_or_drops_the_socket(office):
    slack = office.platforms["slack"]
    for end in (slack.ask_to_reconnect, slack.cut_connections):
        before = eventually(lambda: list(slack.sockets))
        end()
        eventually(lambda before=before: slack.sockets and slack.sockets != before)
        slack.say(account := slack.new_account(), "Hello")
        slack.wait_until_told(account, "not linked")


def test_a_next_instruction_is_one_press_and_keeps_the_address_behind_a_link(chat):
    prompt = {"context": "I deleted the old files.", "routine": True, "while_waiting": True}
    name, account = chat.hire()
    project, _ = chat.project(notify_on_request=[f"*:{name}"])
    with ThreadPoolExecutor() as pool:
        asked = chat.stack.ask("What next?", ["Let it stop", "Carry on"], project=project, **prompt)
        answer = pool.submit(chat.answer_to, asked)
        message, url = chat.wait_for(account, "What next?"), "https://example.com/a/b.py?x=1"

        if chat.name == "slack":
            event = {"type": "message", "user": account, "text": f"😀 See <{url}|this> too"}
            event |= {"channel": message.conversation, "channel_type": "im", "ts": "1700000003.1"}
            event["thread_ts"] = message.id
            chat.deliver({"type": "events_api", "payload": {"event": event}})
        else:
            link = {"type": "text_link", "offset": 7, "length": 4, "url": url}
            chat.say(account, "😀 See this too", reply_to=message, entities=[link])
        step = chat.wait_for(account, "Not sent yet")
        assert [each for each in step.buttons if "my answer" in each] == ["Send as my answer"]
        chat.press(account, step, "Send as my answer")

        assert (answer.result().answer, answer.result().approved) == (
            f"😀 See this ({url}) too",
            None,
        )
    eventually(lambda: message.buttons, equals={})
    assert "Approved" not in message.text


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        (
            "<https://example.com/a/b.py?x=1&amp;y|example.com/…/b.py>",
            "https://example.com/a/b.py?x=1&y",
        ),
        ("<https://example.com>", "https://example.com"),
        ("Edit <http://setup.py|setup.py>", "Edit setup.py"),
        ("<mailto:a@example.com|a@example.com> in <#C1|shop>", "a@example.com in shop"),
    ],
)
def test_slack_gives_back_what_was_typed(sent, typed):
    assert slack_blocks.as_typed(sent) == typed
