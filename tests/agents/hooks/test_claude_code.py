"""The real Claude Code: its questions, its turns, and decide's own tools."""

import json
import re

import pytest

from support import ROOT
from support.processes import eventually, program
from support.scripted_model import LAST_WORDS, SUBAGENTS_TASK, Use

AUTH = {
    "question": "Which auth?",
    "header": "Auth",
    "multiSelect": False,
    "options": [
        {"label": "JWT (Recommended)", "description": "Stateless"},
        {"label": "Sessions", "description": "Revocable"},
    ],
}
ASK = Use("AskUserQuestion", {"questions": [AUTH]})
QUEUE = {"question": "Which queue?", "options": ["SQS", "NATS"]}
LOAD = Use("ToolSearch", {"query": "select:mcp__decide__request_decision"})


def withdrawn(claude, asked):
    eventually(lambda: claude.service.person.get(asked.id).status, 15, equals="cancelled")


def test_a_question_is_answered_from_afar_while_the_screen_says_where(service, claude):
    claude.setup()
    claude.model.will(ASK)
    claude.start("--name=sign-in work")
    asked = claude.asks()
    claude.shows(f"Claude has a question for you. Answer at {service.url}")

    service.person.resolve(asked.id, 1, rationale="It has to scale")

    claude.model.hears(r"answered.*JWT \(Recommended\).*It has to scale")
    claude.shows(LAST_WORDS)
    assert (asked.options[0]["label"], asked.options[0]["recommended"]) == ("JWT", True)
    assert (asked.requested_by, asked.session_name) == (
        f"{claude.project}/claude-code",
        "sign-in work",
    )
    assert [each.id for each in claude.questions("all")] == [asked.id]


@pytest.mark.parametrize("how", ["Esc", "the hook is killed", "Claude Code is killed"])
def test_a_question_is_withdrawn_when_its_prompt_goes(claude, how):
    claude.setup()
    claude.model.will(ASK)
    claude.start()
    asked = claude.asks()
    hooks = claude.hook_processes()

    if how == "Esc":
        claude.press("Escape", until=lambda: not claude.hook_processes())
    for each in {"the hook is killed": hooks, "Claude Code is killed": [claude.process]}.get(
        how, []
    ):
        each.kill()

    withdrawn(claude, asked)
    claude.gone(hooks)


def test_away_off_brings_the_question_to_the_keyboard_and_its_answer_is_recorded_once(
    claude, at_the_keyboard
):
    labels = ["Search, fuzzy", "Sync", 'Say "hi"']
    options = [{"label": each, "description": "Why"} for each in labels]
    several = AUTH | {"question": "Which parts?", "multiSelect": True, "options": options}
    claude.setup("--track")
    claude.model.will(Use("AskUserQuestion", {"questions": [several]}))
    claude.start(prompt="We decided to use PostgreSQL for the orders.")
    asked = claude.asks()

    at_the_keyboard()
    claude.shows("[ ] Sync")
    for number, label in enumerate(labels, 1):
        claude.press(str(number), until=lambda label=label: f"[✔] {label}" in claude.screen)
    claude.press("Down", until=lambda: re.search("❯ +Submit", claude.screen), within=0.2)
    claude.press("Enter", until=lambda: LAST_WORDS in claude.screen)
    claude.enter("/compact")

    withdrawn(claude, asked)
    found = eventually(lambda: claude.questions("resolved"), until=lambda rows: len(rows) > 1)
    assert [
        (each.origin, each.chosen, each.free_text) for each in found if "parts" in each.question
    ] == [("requested", [1, 2, 3], None)]
    assert any("PostgreSQL" in each.question for each in found)


def test_after_the_timeout_the_question_stays_and_its_answer_arrives_at_the_stop(service, claude):
    claude.setup()
    settings = claude.folder / ".claude/settings.json"
    content = json.loads(settings.read_text())
    content["hooks"]["PreToolUse"][0]["hooks"][0]["command"] += " --timeout 1s"
    settings.write_text(json.dumps(content))
    claude.model.will(ASK)
    claude.start()
    claude.model.hears("or wait: decide wait hq-dec-")
    claude.shows(f"on an open question. Answer at {service.url}")
    asked = claude.asks()

    service.person.resolve(asked.id, 2)

    claude.model.hears("News from decide.*Sessions")
    assert not asked.while_waiting
    assert not re.search("Stop hook (error|reported)", claude.shows("News from decide"))
    claude.enter("/clear")
    claude.enter("Go on")
    claude.model.hears("Decisions that stand.*Which auth\\? -> Sessions")


def test_the_documented_headless_run_defers_and_resumes(service, claude):
    page = (ROOT / "docs/guides/claude-code.md").read_text()
    first, _, resume = re.search(r"```sh\n(export DECIDE_HOOK_DEFER.*?)```", page, re.S)[
        1
    ].rpartition("\nclaude")
    options = [each | {"preview": f"use({each['label']})"} for each in AUTH["options"]]
    claude.setup()
    claude.model.will(Use("AskUserQuestion", {"questions": [AUTH | {"options": options}]}))
    claude.env["PATH"] += f":{claude.program.parent}"
    program("jq")

    claude.run("bash", "-ec", first)
    service.person.resolve(claude.asks().id, 2)
    claude.run("bash", "-ec", f"{first.splitlines()[0]}\nclaude{resume}")

    assert json.loads((claude.folder / "run.json").read_text())["stop_reason"] == "tool_deferred"
    assert claude.model.heard("answered.*Sessions")
    [asked] = claude.questions("all")
    assert "use(Sessions)" in asked.context


def test_a_question_over_mcp_opens_no_dialog_and_its_answer_frees_the_agent(service, claude):
    claude.setup("--permissions")
    claude.start()
    claude.shows(LAST_WORDS)
    claude.enter("/clear")  # The session's ID changes, and the MCP server runs on.
    claude.model.will(LOAD, Use("mcp__decide__request_decision", QUEUE))
    claude.enter("Ask me")
    asked = claude.asks()
    claude.model.hears("Not answered")

    service.person.resolve(asked.id, "NATS")

    claude.model.hears("News from decide.*NATS")
    assert asked.question == QUEUE["question"]


def test_headless_it_may_ask_and_wait_with_no_prompt_but_not_answer(service, claude):
    (claude.folder / "secret").write_text("x")
    ask = "decide request --question 'Which cache?' --options Redis,None"
    refused = [
        "decide resolve x --choice 1",
        f"{ask} --context-file secret",
        f"{ask} --attach secret",
    ]
    claude.setup()
    claude.model.will(
        LOAD,
        Use("mcp__decide__request_decision", QUEUE | {"wait_seconds": 40}),
        Use("Bash", {"command": f"{ask} --wait"}),
        Use("Bash", {"command": "decide wait --help"}),
        *(Use("Bash", {"command": e}) for e in refused),
    )

    with claude.in_background(claude.headless, "Go", "--permission-mode=default") as result:
        service.person.resolve(claude.asks().id, "NATS")
        service.person.resolve(claude.asks().id, "Redis")

    assert claude.model.heard(r'"answer\W+NATS.*Redis')
    denied = [each["tool_input"]["command"] for each in result.result()["permission_denials"]]
    assert denied == refused
    assert {each.session for each in claude.questions("all")} == {result.result()["session_id"]}


def test_with_next_the_person_gives_instructions_until_they_let_it_stop(service, claude):
    claude.setup("--next")
    claude.model.will(*(f"Step {number} is done." for number in range(11)))
    claude.start()

    for number in range(10):
        asked = claude.asks()
        assert asked.context == f"Step {number} is done."
        service.person.resolve(asked.id, answer=f"Now do step {number + 1}")
    service.person.resolve(claude.asks().id, "Let it stop")

    eventually(claude.hook_processes, equals=[])
    assert (claude.model.heard("Now do step 10"), len(claude.model.requests)) == (True, 11)
    assert "Step" not in claude.decide("checkpoint")


def test_with_the_service_down_the_built_in_prompt_appears(claude):
    claude.setup()
    claude.env["DECIDE_HOME"] = str(claude.home / "empty")
    claude.model.will(ASK)

    claude.start()

    claude.shows("2. Sessions")


def test_with_next_a_turn_that_only_awaits_a_subagent_asks_nothing(service, claude):
    claude.setup("--next")
    task = {"description": "Look", "prompt": SUBAGENTS_TASK, "run_in_background": True}
    claude.model.will(Use("Agent", task))
    claude.start()

    claude.asks()

    assert claude.model.heard("The subagent has finished")


def test_attaching_a_file_over_mcp_is_not_allowed_in_advance(claude):
    tool = "mcp__decide__attach_file"
    claude.setup()
    claude.model.will(Use("ToolSearch", {"query": f"select:{tool}"}), Use(tool, {"path": "a.txt"}))

    result = claude.headless("Go", "--permission-mode=default")

    assert [each["tool_name"] for each in result["permission_denials"]] == [tool]
