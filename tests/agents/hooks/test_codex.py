"""The real Codex."""

import pytest

from decide.client import BadInput
from support.processes import eventually
from support.scripted_model import LAST_WORDS, Use

CACHE = {"question": "Which cache?", "options": ["Redis", "None"]}
PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch\nEND"


def outside_the_sandbox(command):
    asks = {"sandbox_permissions": "require_escalated", "justification": "It writes a file"}
    return Use("exec_command", {"cmd": command, **asks})


@pytest.mark.parametrize("flags", [(), ("--user",)], ids=["project", "user"])
def test_codex_exec_asks_over_mcp_and_hears_the_answer(service, codex, flags):
    codex.setup(*flags)
    codex.model.will(Use("request_decision", CACHE | {"wait_seconds": 40}, "mcp__decide"))

    with codex.in_background(codex.headless, "Go"):
        asked = service.person.resolve(codex.asks().id, "Redis")

    assert codex.model.heard(r"answer\W+Redis")
    assert (asked.requested_by, bool(asked.session)) == (f"{codex.project}/codex", True)


def test_its_prompts_are_allowed_denied_and_covered_by_a_rule(service, codex):
    codex.setup("--permissions")
    codex.model.will(*map(outside_the_sandbox, ("touch a", "touch b", PATCH, "mkdir c")))
    codex.start()
    first = codex.asks()
    codex.shows(f"a tool call needs your approval. Answer at {service.url}")

    with pytest.raises(BadInput, match="can run this call only as it is"):
        service.person.resolve(first.id, "Approve", args={"command": "touch z"})
    service.person.resolve(
        first.id, "Approve", rationale="but add a test", always=True, prefix="touch"
    )
    patch = service.person.resolve(codex.asks().id, "Approve")
    service.person.resolve(codex.asks().id, "Reject", rationale="No folders")

    codex.model.hears("but add a test.*No folders")
    assert patch.question == "Allow apply_patch: Add File: new.txt?"
    assert {each.name for each in codex.folder.glob("[!.]*")} == {"a", "b", "new.txt"}


def test_esc_withdraws_a_prompt_and_away_off_brings_the_next_to_the_keyboard(
    service, codex, at_the_keyboard
):
    codex.setup("--permissions")
    codex.model.will(outside_the_sandbox("touch a"), outside_the_sandbox("touch b"))
    codex.start()
    codex.asks()

    codex.press("Escape", until=lambda: "interrupted" in codex.screen)
    eventually(codex.questions, 15, equals=[])
    codex.enter("Again")
    codex.asks()
    at_the_keyboard()

    codex.shows("Would you like to run the following command?")
    assert codex.questions() == []


def test_it_hears_a_late_answer_then_the_next_instruction_and_is_briefed(service, codex):
    codex.setup("--next", "--track")
    codex.model.will(Use("request_decision", CACHE, "mcp__decide"), "I will wait.", "Redis it is.")
    codex.start(prompt="We decided to use PostgreSQL for the orders.")
    asked = codex.asks()
    codex.shows("on an open question or the next instruction")

    service.person.resolve(asked.id, "Redis")
    what_next = codex.asks()
    service.person.resolve(what_next.id, answer="Now add a test")
    service.person.resolve(codex.asks().id, "Let it stop")
    codex.shows(LAST_WORDS)

    assert what_next.context == "Redis it is."
    assert codex.model.heard("News from decide.*Redis.*Now add a test")
    eventually(codex.hook_processes, equals=[])
    codex.enter("/compact")
    eventually(
        lambda: [e.question for e in codex.questions("all")],
        until=lambda found: "PostgreSQL" in str(found),
    )
    codex.enter("Go on")
    codex.model.hears("Decisions that stand.*Which cache")


def test_attaching_a_file_is_not_allowed_in_advance(codex):
    codex.setup()
    codex.model.will(Use("attach_file", {"path": str(codex.config)}, "mcp__decide"))

    codex.headless("Go")

    assert codex.model.heard("interactive approval is unavailable")
