"""The real Claude Code and Codex, watched and steered from afar."""

import contextlib
import re
import time

from support.processes import eventually
from support.real_agents import ClaudeCode, Codex
from support.scripted_model import LAST_WORDS, Use
from support.telegram_server import Telegram

PRICES = "".join(f"price_{n} = {n}\n" for n in range(300))


def until_there_is(name):
    return f"until [ -e {name} ]; do sleep 0.1; done"


def codex_runs(command, asks=False):
    more = {"sandbox_permissions": "require_escalated", "justification": "Why"} if asks else {}
    return Use("exec_command", {"cmd": command, "yield_time_ms": 120_000, **more})


def is_in_state(agent, state):
    __tracebackhide__ = True
    return eventually(agent.session, until=lambda found: found and found["state"] == state)


def test_a_person_with_only_telegram_runs_five_agents_in_worktrees(stack, tmp_path):
    with Telegram() as phone, contextlib.ExitStack() as agents:
        stack.settings(telegram=phone.settings, group_wait=0, notify_on_request=["telegram:human"])
        me = phone.new_account()
        stack.up().person.call("PUT", "/v1/people/human", {"telegram": me})
        kinds = {"prices": ClaudeCode, "search": ClaudeCode, "docs": ClaudeCode}
        kinds |= {"cache": Codex, "deploy": Codex}
        fleet = {
            branch: agents.enter_context(kind(stack, tmp_path / branch, tmp_path / "shop"))
            for branch, kind in kinds.items()
        }
        prices, search, docs, cache, deploy = fleet.values()
        (file := prices.folder / "prices.py").write_text(PRICES)
        doubled = re.sub("\n", " * 2\n", PRICES)
        edit = {"file_path": str(file), "old_string": PRICES, "new_string": doubled}
        prices.model.will(
            Use("Read", {"file_path": str(file)}), ["Now I double them.", Use("Edit", edit)]
        )
        for each in (search, docs):
            each.model.will(Use("Bash", {"command": until_there_is("go")}))
        cache.model.will(codex_runs(until_there_is("go")), codex_runs("touch made", asks=True))
        deploy.model.will(codex_runs("touch shipped", asks=True))
        for branch, each in fleet.items():
            is_claude = isinstance(each, ClaudeCode)
            each.setup("--permissions")
            each.start(*["--allowedTools=Bash"] * is_claude, prompt=f"Work on the {branch}")
            each.model.hears("Work on")

        def open_agent(branch):
            before = len(phone.shown_in(me, "5 agents"))
            phone.say(me, "/agents")
            listing = eventually(lambda: phone.shown_in(me, "5 agents")[before:])[0]
            assert all(f"{name}: Work on the {name}" in listing.text for name in fleet)
            phone.press(me, listing, branch)
            return phone.wait_for(me, f"Agent\n\n{branch}: ")

        card = phone.wait_for(me, "Allow Edit prices.py +300 −300?")
        [whole] = eventually(lambda: phone.files_in(me))
        assert "prices: Work on the prices" in card.text
        assert re.search("(?s)Now I double them.*-price_0 = 0.*299 . 2", whole.content.decode())
        phone.press(me, card, "Approve")
        eventually(file.read_text, equals=doubled)
        finished = phone.wait_for(me, LAST_WORDS)
        phone.write(me, finished, "Now round them")
        prices.model.hears("human, tells you through decide.*Now round them")

        phone.write(me, open_agent("search"), "Use trigrams instead")
        phone.wait_until_told(me, "Sent to search: Work on the search")
        phone.press(me, open_agent("cache"), "Stop it")
        phone.wait_until_told(me, "It stops at its next step")
        for each in (search, cache):
            (each.folder / "go").touch()
        search.model.hears("Use trigrams instead")
        cache.shows(LAST_WORDS)
        assert cache.model.heard("human has stopped you")
        assert not (cache.folder / "made").exists()

        phone.press(me, phone.wait_for(me, "touch shipped?"), "Reject and stop")
        deploy.model.hears("human has stopped you")
        docs.process.kill()
        (docs.folder / "go").touch()  # Its command outlives it, and would otherwise never end.
        lost = eventually(lambda: phone.shown_in(me, "was lost"), 60)

        assert ["docs: Work on the docs" in each.text for each in lost] == [True]
        assert phone.violations == []


def test_claude_says_why_it_asks_and_is_stopped_at_a_prompt_and_at_work(service, claude):
    (file := claude.folder / "a.txt").write_text("one\ntwo\n")
    write = Use("Write", {"file_path": str(file), "content": "one\n2\n"})
    claude.setup("--permissions")
    claude.model.will(Use("Read", {"file_path": str(file)}), ["I will not rm -rf it.", write])
    claude.start("--allowedTools=Bash", prompt="Count with API_TOKEN=abcdef123456 in digits")
    asked = claude.asks()

    service.run("resolve", asked.id, "--choice", "Reject", "--stop")

    assert asked.task == "Count with API_TOKEN=[masked] in digits"
    assert (asked.context, asked.kind) == ("I will not rm -rf it.", "confirmation")
    assert asked.diff.endswith("@@ -1 +1 @@\n one\n-two\n+2")
    is_in_state(claude, "idle")
    assert len(claude.model.requests) == 2

    claude.model.will(Use("Bash", {"command": f"touch started; {until_there_is('go')}"}))
    claude.enter("Go on")
    eventually((claude.folder / "started").exists)
    service.run("agents", "stop", claude.session()["id"][:8])
    eventually(lambda: list(service.home.glob("sessions/*/unread")))
    (claude.folder / "go").touch()
    claude.shows("human has stopped you")
    assert is_in_state(claude, "idle")["task"] == asked.task
    assert len(claude.model.requests) == 3

    service.run("redact", asked.id, "--text", "digits")
    claude.model.will(write, "Too far.")
    claude.enter("Again")
    assert "digits" not in claude.asks().task
    service.person.stop(claude.session()["id"])
    is_in_state(claude, "idle")
    time.sleep(1)  # Long enough for a wake-up that should not come.
    assert len(claude.model.requests) == 4

    before = claude.session()["id"]
    claude.enter("/clear")
    fresh = eventually(claude.session, until=lambda e: e["id"] != before and not e["unreachable"])
    service.person.tell(fresh["id"], "Start on the docs")
    claude.model.hears("Start on the docs")

    claude.shows("Too far.")
    claude.process.terminate()
    ended = is_in_state(claude, "ended")
    too_late = service.run(
        "agents", "tell", ended["id"], "Hi", code=5, env=service.passing_the_token
    )
    assert "It has ended" in too_late.stderr


def test_a_background_subagents_prompt_is_named_at_the_terminal(service, claude):
    task = {"description": "Look", "prompt": "Make a file", "run_in_background": True}
    claude.setup("--permissions")
    claude.model.will(Use("Agent", task))
    claude.model.subagent_steps = [["A file is needed.", Use("Bash", {"command": "touch made"})]]
    claude.start(prompt="Have a file made")

    asked = claude.asks()

    claude.shows("a subagent waits for you in the inbox: Bash touch made")
    assert (asked.task, asked.last_words) == ("Have a file made", "A file is needed.")


def test_a_prompt_that_is_raised_while_the_service_is_down_is_asked_when_it_is_back(
    stack, tmp_path
):
    with ClaudeCode(stack.up(), tmp_path) as claude:
        claude.setup("--permissions")
        claude.start()
        is_in_state(claude, "idle")
        claude.shows(LAST_WORDS)
        stack.kill_everything()
        claude.model.will(Use("Bash", {"command": "touch made"}))
        claude.enter("Make a file")
        claude.shows("Do you want to proceed?")

        stack.up().person.resolve(claude.asks().id, "Approve")

        eventually((claude.folder / "made").exists)


def test_codex_is_woken_and_its_question_in_plan_mode_comes_to_the_inbox(service, codex):
    options = [{"label": each, "description": "Why"} for each in ("JWT", "Sessions")]
    question = {"id": "auth", "header": "Auth", "question": "Which auth?", "options": options}
    codex.setup()
    codex.start(prompt="Plan the sign-in page")
    codex.shows(LAST_WORDS)
    idle = eventually(codex.session, until=lambda e: e["state"] == "idle" and not e["unreachable"])

    codex.model.will("Woken up.")
    service.person.tell(idle["id"], "Think of passkeys")
    codex.model.hears("Think of passkeys")
    codex.shows("Woken up.")
    is_in_state(codex, "idle")
    codex.enter("/plan")
    codex.model.will(["Two ways fit.", Use("request_user_input", {"questions": [question]})])
    codex.enter("Go on")
    asked = service.person.resolve(codex.asks().id, "Sessions")

    codex.model.hears("Which auth\\? -> Sessions")
    assert (asked.task, asked.context) == ("Plan the sign-in page", "Two ways fit.")
