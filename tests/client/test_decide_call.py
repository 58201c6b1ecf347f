import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decide.client import BadInput, Unreachable, decide, decide_async
from decide.domain.model.kinds import KINDS
from support.processes import eventually
from support.stack import exit_code, unique

PLAN = {
    "question": "Execute this plan?",
    "options": [
        {"label": "Yes, execute", "description": "Proceed with team creation"},
        {"label": "Cancel", "description": "Stop without executing"},
    ],
    "default": "Cancel",
    "kind": "destructive",
}
PLACE = {
    "question": "Where should this plan execute?",
    "options": ["Worktree (isolated): New branch", "Main tree: Current directory"],
    "default": "Main tree",
    "kind": "configuration",
}
NOTICE = {
    "question": "No wisdom files found.",
    "options": ["OK"],
    "blocking": False,
    "default": "OK",
}
DOWN = "\x1b[B"


def flags(example):
    options = [each if isinstance(each, str) else each["label"] for each in example["options"]]
    named = [
        f"--{name}={example[name]}" for name in ("question", "default", "kind") if name in example
    ]
    blocking = ["--no-blocking"] * ("blocking" in example)
    return ["ask", *named, *(f"--option={each}" for each in options), *blocking]


def saying(*replies):
    def chat(text):
        chat.shown.append(text)
        return next(remaining, None)

    chat.shown, remaining = [], iter(replies)
    return chat


def pending(service, question):
    return eventually(lambda: service.person.list(search=question, status="pending"))[0]


def test_with_nobody_and_no_service_only_safe_defaults_apply(stack):
    chosen = stack.run(*flags(PLACE), input="1\n")
    noted = stack.run(*flags(NOTICE))
    debugged = stack.run(*flags(NOTICE), env={"DECIDE_DEBUG": "1"})
    refused = stack.run(*flags(PLAN), input="1\n", code=6)

    assert chosen.stdout == "Main tree\n"
    assert chosen.stderr == "[auto] Where should this plan execute? -> Main tree\n"
    assert (noted.stdout, noted.stderr) == ("OK\n", "")
    assert debugged.stderr == "[auto] No wisdom files found. -> OK\n"
    assert (refused.stdout, "needs a person" in refused.stderr) == ("", True)


def test_on_a_terminal_the_picker_starts_at_the_default_unless_it_is_destructive(stack):
    safe = stack.terminal(*flags(PLACE))
    safe.expect("2. Main tree")
    safe.send("\r")
    assert (exit_code(safe), safe.before.endswith("Main tree\r\n")) == (0, True)

    risky = stack.terminal(*flags(PLAN))
    risky.expect("2. Cancel")
    risky.send("\r")
    risky.expect("1. Yes, execute")
    risky.send(f"{DOWN}\r")
    assert (exit_code(risky), risky.before.endswith("Yes, execute\r\n")) == (0, True)

    assert exit_code(stack.terminal(*flags(NOTICE))) == 0
    assert exit_code(stack.terminal("confirm", "Go?", "--timeout", "1s")) == 7


def test_a_plain_terminal_gets_numbered_text_and_end_of_file_is_no_answer(stack):
    stack.env["TERM"] = "dumb"
    terminal = stack.terminal(*flags(PLAN))
    terminal.expect("whole label:")
    terminal.sendline("yes")
    terminal.expect("does not name one option")
    terminal.sendeof()
    assert exit_code(terminal) == 6


def test_a_terminal_that_an_agents_runtime_made_is_not_a_person(stack):
    stack.env["GEMINI_CLI"] = "1"
    assert exit_code(stack.terminal("confirm", "Go?")) == 6


def test_a_plugged_in_chat_is_asked_again_until_the_reply_is_clear():
    chat = saying("", "don't execute", "yes", "Yes, execute")

    assert decide(**PLAN, chat=chat).answer == "Yes, execute"
    assert len(chat.shown) == 4
    assert "  2. Cancel: Stop without executing" in chat.shown[0]
    assert decide(**PLACE, chat=saying("worktree")).answer == "Worktree (isolated)"
    assert decide(**NOTICE, chat=pytest.fail).answer == "OK"


def test_an_empty_chat_falls_through_but_an_objection_stops_the_default():
    assert decide(**PLACE, chat=lambda _: "").authority == "auto"
    with pytest.raises(Unreachable):
        decide(**PLACE, chat=lambda _: "not the main tree")


@pytest.mark.anyio
async def test_the_async_form_takes_an_async_chat():
    async def chat(_text):
        return "the first one"

    assert (await decide_async(**PLACE, chat=chat)).chosen_index == 1


@settings(max_examples=300)
@given(
    asked=st.sampled_from(
        [("Go?", "destructive")]
        + [(text, kind) for text in ("Run rm -rf /?", "Drop the table?") for kind in (*KINDS, None)]
    ),
    flags=st.fixed_dictionaries(
        dict.fromkeys(("blocking", "low_risk", "terminal"), st.booleans())
        | {
            "default": st.sampled_from([None, "Yes, go", "No"]),
            "timeout": st.sampled_from([None, 9]),
        }
    ),
    chat=st.none() | st.lists(st.sampled_from(["", " ", "y", "yes", "sure", "not 2", None, True])),
)
def test_a_destructive_question_never_answers_itself(asked, flags, chat):
    with pytest.raises((Unreachable, BadInput)):
        decide(asked[0], ["Yes, go", "No"], kind=asked[1], chat=chat and saying(*chat), **flags)


def test_the_never_auto_setting_holds_with_no_service(stack):
    stack.settings(never_auto=["this plan"]).run(*flags(PLACE), code=6)


def test_every_outcome_is_recorded_and_a_local_answer_is_only_a_report(service):
    mail_before = service.redis.xlen("decide:mail:human")
    defaulted = service.json(*flags(PLACE))
    with service.as_agent("crew/chatty") as agent:
        said = agent.decide(**PLAN, chat=saying("1"))

    stored = [service.person.get(each["id"]) for each in (defaulted, said)]

    assert [(each.answer, each.resolved_by, each.authority) for each in stored] == [
        ("Main tree", "auto", "auto"),
        ("Yes, execute", "crew/chatty", "reported"),
    ]
    service.run("request", "--question", unique("Q"), "--options", "A,B", agent=True)
    assert service.redis.xlen("decide:mail:human") == mail_before + 1


def test_what_needs_a_person_waits_in_the_service(service):
    question = unique("Execute")
    asking = service.spawn(*flags(PLAN | {"question": question}))

    service.person.resolve(pending(service, question).id, 1)

    assert asking.communicate(timeout=30)[0] == "Yes, execute\n"


def test_a_destructive_question_with_no_answer_in_time_stays_pending(service):
    question = unique("Execute")
    assert service.run(*flags(PLAN | {"question": question}), "--timeout=1s", code=7).stdout == ""
    assert pending(service, question).kind == "destructive"


@pytest.mark.parametrize(
    ("reply", "code"), [({"choice": 1}, 0), ({"choice": 2}, 8), ({"answer": "Yes"}, 8)]
)
def test_confirm_opens_only_on_a_persons_yes(service, reply, code):
    question = unique("Go")
    gate = service.spawn("confirm", question)
    service.person.resolve(pending(service, question).id, **reply)
    assert gate.wait(30) == code


def test_confirm_withdraws_its_question_when_it_gives_up(service):
    question = unique("Go")
    service.run("confirm", question, "--timeout", "1s", code=7)
    stopped = service.spawn("confirm", question)
    pending(service, question)
    stopped.send_signal(signal.SIGTERM)

    assert stopped.wait(30) != 0
    assert [each.status for each in service.person.list(search=question)] == ["cancelled"] * 2


@pytest.mark.parametrize("fields", [{"kind": "destructive"}, {"blockers": ["reported-work"]}])
def test_a_report_settles_nothing_destructive_and_releases_no_work(service, fields):
    path = f"/v1/decisions/{service.ask(**fields).id}/report"
    agent = service.http(service.stored["agent_token"])
    refused = agent.post(path, json={"choice": 1}, headers={"Decide-Actor": "gastown/crew/db_lead"})
    assert refused.status_code == 403
