"""The real Claude Code's permission prompts."""

import re

import pytest

from support.processes import eventually
from support.scripted_model import LAST_WORDS, Use


def bash(command, **more):
    return Use("Bash", {"command": command, **more})


@pytest.fixture(autouse=True)
def forwarding(claude):
    claude.setup("--permissions")


def test_a_command_is_corrected_from_afar_and_the_agent_hears_why(service, claude):
    claude.model.will(
        bash("touch wrong"), bash("touch b; false"), bash("touch c"), bash("rm -rf d")
    )
    claude.start()
    asked = claude.asks()

    service.person.resolve(
        asked.id, "Approve", args={"command": "touch right"}, rationale="but add a test"
    )
    failing = service.person.resolve(claude.asks().id, "Approve", rationale="it will fail")
    service.person.resolve(claude.asks().id, "Reject", rationale="Not that one")

    assert (asked.kind, claude.asks().kind) == ("confirmation", "destructive")
    assert (asked.question, asked.folder) == ("Allow Bash: touch wrong?", str(claude.folder))
    assert claude.model.heard(
        "touch wrong → touch right.*but add a test.*it will fail.*Not that one"
    )
    assert {each.name for each in claude.folder.glob("[!.]*")} == {"right", "b"}
    assert [service.person.get(each.id).run_state for each in (asked, failing)] == ["ran", "failed"]


def test_a_plan_and_then_an_edit_are_approved_from_afar(service, claude):
    (code := claude.folder / "app.py").write_text("one\n")
    claude.start(mode="plan")
    claude.shows(LAST_WORDS)
    plan_file = re.search(r"/\S+/plans/\S+\.md", claude.model.told)[0]
    claude.model.will(
        Use("Write", {"file_path": plan_file, "content": "# Count on\n\n1. Say two\n"}),
        Use("ToolSearch", {"query": "select:ExitPlanMode"}),
        Use("ExitPlanMode", {}),
        Use("Read", {"file_path": str(code)}),
        Use("Edit", {"file_path": str(code), "old_string": "one", "new_string": "two"}),
    )
    claude.enter("Plan it")

    plan = service.person.resolve(claude.asks().id, "Approve", rationale="Keep it small")
    edit = service.person.resolve(claude.asks().id, "Approve")

    eventually(code.read_text, equals="two\n")
    assert plan.question == "Allow ExitPlanMode: Count on?"
    assert claude.model.heard("approved your plan.*Keep it small")
    assert re.search(r"-one\n +\+two", service.run("show", edit.id).stdout)


@pytest.mark.parametrize("key", ["Enter", "Escape"])
def test_a_prompt_answered_at_the_keyboard_is_withdrawn_while_its_command_runs(
    service, claude, key
):
    claude.model.will(bash("touch started; until [ -e go ]; do sleep 0.1; done"))
    claude.start()
    asked = claude.asks()
    claude.shows("Do you want to proceed?")

    claude.press(key, until=lambda: "Do you want to proceed?" not in claude.screen)

    eventually(lambda: service.person.get(asked.id).status, 15, equals="cancelled")
    (claude.folder / "go").touch()
    if key == "Enter":
        claude.shows(LAST_WORDS)
    eventually(claude.hook_processes, equals=[])
    assert (claude.folder / "started").exists() == (key == "Enter")


def test_sixty_npm_test_prompts_need_one_answer(service, claude):
    ran = claude.stand_in("npm")
    claude.model.will(*(bash(f"npm test -- {n}", description=f"Try {n}") for n in range(60)))
    claude.model.will(bash("npm test && npm publish"))
    claude.start()
    first = claude.asks()

    claude.service.person.resolve(first.id, "Approve", always=True, prefix="npm test")

    last = eventually(lambda: [e for e in claude.questions() if "publish" in e.question], 150)
    assert ran.read_text().splitlines() == [f"test -- {n}" for n in range(60)]
    assert [each.authority for each in claude.questions("resolved")] == ["rule"] * 59 + ["person"]
    assert last == claude.questions()
    assert "npm" not in claude.decide("checkpoint")


def test_headless_a_prompt_that_nobody_answers_is_denied_and_withdrawn(claude):
    claude.model.will(bash("touch made"))

    claude.headless("Go", "--permission-mode=default", env={"DECIDE_HOOK_TIMEOUT": "1s"})

    assert [each.status for each in claude.questions("all")] == ["cancelled"]
    assert (claude.model.heard("Denied"), (claude.folder / "made").exists()) == (True, False)
