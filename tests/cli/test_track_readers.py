"""Choosing a reader, and a reader's program that misbehaves. No service runs."""

import json
import shlex
import sys

import psutil
import pytest

from support.processes import eventually, program
from support.reading import find, reply, turns
from support.stack import exit_code, running

CHAT = turns("The sessions belong in Redis", "Noted.")
FOUND = "## Decisions\n- Keep sessions in Redis\n"


@pytest.fixture
def command(stack):
    """A reader's command, which logs its prompts. It names its files relative to its folder."""
    finds = find(0, "belong in Redis", "Keep sessions in Redis"), find(1, "Use Oracle")
    (stack.folder / "reply").write_text(reply(*finds))
    (stack.folder / "chat.json").write_text(CHAT)
    return "cat >> prompts; cat reply"


def test_a_reader_is_remembered_until_another_is_named(stack, command):
    prompts = stack.folder / "prompts"
    assert stack.run("track", "chat.json").stdout == "## Decisions\n*None*\n"

    first = stack.run("track", "chat.json", "--reader-command", command)
    stack.folder = stack.home  # Somewhere else.
    again = stack.json("track", "-", input=CHAT + " ", env={"DECIDE_READER": ""})
    stack.run("track", "-", "--afresh", input=CHAT)

    assert first.stdout == FOUND
    assert first.stderr.splitlines() == [
        f"Sending 34 characters of prose to `{command}`, in 1 window.",
        f"From now on `{command}` reads your transcripts, the hooks' too. "
        "To stop that, pass --reader offline.",
        "Dropped 1 find that did not quote the message named.",
    ]
    assert (len(again["decisions"]), again["dropped"]) == (1, {"finds": 1, "reversals": 0})
    assert prompts.read_text().count("belong in Redis") == 2
    assert {each.stat().st_mode & 0o777 for each in stack.home.iterdir()} == {0o600}

    assert stack.json("track", "-", input=CHAT, env={"DECIDE_READER": "offline"})["decisions"] == []
    assert stack.run("track", "-", input=CHAT).stdout == FOUND
    stack.run("track", "-", "--reader", "offline", input=CHAT)
    assert stack.json("track", "-", input=CHAT)["decisions"] == []


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["--reader-command", "echo no key >&2; exit 3"], 1, "it exited with 3: no key"),
        (["--reader-command", "no-such-program"], 1, "not found"),
        (["--reader-command", "true"], 1, "its reply was empty"),
        (["--reader-command", "yes"], 1, "it wrote more than 4 MiB"),
        (["--reader-command", "sleep 99", "--reader-timeout", "1s"], 1, "no reply in 1 s"),
        (["--reader", "claude"], 1, "`claude` cannot be run"),
        (["--reader", "nobody:model"], 1, "nobody"),
        (["--reader", "gpt"], 2, "There is no reader 'gpt'"),
        (["--reader", "codex", "--reader-command", "cat"], 2, "not both"),
    ],
    ids=str,
)
def test_a_reader_that_fails_gives_an_error_and_is_not_remembered(stack, flags, code, cause):
    tools = stack.folder / "bin"
    tools.mkdir()
    for name in ("sh", "yes", "sleep"):
        (tools / name).symlink_to(program(name))
    chat = turns("We chose Vue")

    failed = stack.run("track", "-", *flags, input=chat, code=code, env={"PATH": str(tools)})

    assert (failed.stdout, cause in failed.stderr) == ("", True), failed.stderr
    assert not (stack.home / "reader.json").exists()


def test_only_a_person_chooses_the_reader_for_later_transcripts(stack, command):
    by_an_agent = {"env": {"CLAUDECODE": "1"}}

    done = stack.run("track", "chat.json", "--reader-command", command, **by_an_agent)
    stack.run("setup", "codex", "--track", "--reader", "codex", **by_an_agent)

    assert (done.stdout, "not remembered" in done.stderr) == (FOUND, True)
    assert not (stack.home / "reader.json").exists()


def test_a_list_that_the_check_emptied_says_so(stack, command):
    done = stack.run("track", "-", "--reader-command", command, input=turns("Hello", "Hi"))

    assert "finds failed the check" in done.stdout


def test_one_command_in_two_folders_is_two_readers(stack, command):
    stack.run("track", "chat.json", "--reader-command", command)
    stack.folder = stack.home

    failed = stack.run("track", "-", "--reader-command", command, input=CHAT, code=1)

    assert "reply: No such file" in failed.stderr


def test_an_interrupted_run_shows_its_progress_ends_its_reader_and_resumes(stack):
    (stack.folder / "chat.json").write_text(turns(*["Some words. " * 1500] * 3))
    script = (
        "import os, pathlib, time; calls = pathlib.Path('calls')\n"
        "with calls.open('a') as file: print(os.getpid(), file=file)\n"
        "time.sleep(99 if len(calls.read_text().split()) == 2 else 0)\n"
        f"print({json.dumps(reply())})"
    )
    command = shlex.join([sys.executable, "-c", script]) + "; true"
    calls = stack.folder / "calls"

    terminal = stack.terminal("track", "chat.json", "--reader-command", command)
    terminal.expect("in 3 windows")
    terminal.expect("1/3")
    _, hanging = eventually(lambda: calls.read_text().split(), until=lambda pids: len(pids) == 2)
    reader = psutil.Process(int(hanging))
    terminal.sendintr()

    assert exit_code(terminal) == 130
    eventually(lambda: running(reader), equals=False)
    assert "in 2 windows" in stack.run("track", "chat.json").stderr
    assert len(calls.read_text().split()) == 4


def test_setup_offers_the_runtimes_own_model_once_and_only_a_yes_chooses_it(stack):
    chosen = stack.home / "reader.json"
    assert "--track --reader codex" in stack.run("setup", "codex", "--track").stdout
    assert not chosen.exists()

    for reply_, name in (("", "offline"), ("y", "claude")):
        chosen.unlink(missing_ok=True)
        terminal = stack.terminal("setup", "claude-code", "--track")
        terminal.expect("Have Claude Code read them?")
        terminal.sendline(reply_)
        assert (exit_code(terminal), json.loads(chosen.read_text())) == (0, {"reader": name})

    terminal = stack.terminal("setup", "claude-code", "--track")
    terminal.expect("Transcripts are read by claude")
    assert "Have Claude" not in terminal.before


def install(stack, name):
    """Leaves on PATH only a stand-in for `claude` or `codex`, which finds one decision."""
    text = reply(find(0, "belong in Redis", "Keep sessions in Redis"))
    result = json.dumps({"type": "result", "is_error": False, "result": text})
    stand_in = stack.folder / "bin" / name
    stand_in.parent.mkdir()
    stand_in.write_text(f"#!/bin/sh\nprintf %s {shlex.quote(result)}\n")
    stand_in.chmod(0o755)
    stack.env["PATH"] = str(stand_in.parent)
    (stack.folder / "chat.json").write_text(CHAT)


@pytest.mark.parametrize(
    ("name", "title", "answer", "reader", "result"),
    [
        ("claude", "Claude Code", "y", "claude", "Keep sessions in Redis"),
        ("codex", "Codex", "", "offline", "*None*"),
    ],
)
def test_track_offers_the_installed_program_once(stack, name, title, answer, reader, result):
    install(stack, name)

    first = stack.terminal("track", "chat.json")
    first.expect(f"Have {title} read them?")
    first.sendline(answer)
    assert (exit_code(first), result in first.before) == (0, True)
    second = stack.terminal("track", "chat.json")

    assert (exit_code(second), result in second.before) == (0, True)
    assert json.loads((stack.home / "reader.json").read_text()) == {"reader": reader}


@pytest.mark.parametrize("case", ["an agent", "--json", "no terminal", "nothing installed"])
def test_track_makes_no_offer(stack, case):
    install(stack, "other" if case == "nothing installed" else "claude")
    if case == "an agent":
        stack.env["CLAUDECODE"] = "1"

    if case == "no terminal":
        said = stack.run("track", "chat.json", input="y\n").stderr
    else:
        terminal = stack.terminal("track", "chat.json", *(["--json"] if case == "--json" else []))
        assert exit_code(terminal) == 0
        said = terminal.before

    assert ("read them?" in said, (stack.home / "reader.json").exists()) == (False, False)


def test_naming_the_offline_reader_answers_the_offer(stack):
    stack.run("track", "-", "--reader", "offline", input=CHAT)

    assert json.loads((stack.home / "reader.json").read_text()) == {"reader": "offline"}


def test_a_hook_that_a_readers_program_fires_does_nothing(stack):
    event = json.dumps({"hook_event_name": "SessionStart"})
    hook = f"echo '{event}' | decide hook claude-code > hook.log 2>&1"
    assert "No decide service" in stack.run("hook", "claude-code", input=event).stderr

    stack.run("track", "-", "--reader-command", f"{hook}; echo '{reply()}'", input=CHAT)

    assert (stack.folder / "hook.log").read_text() == ""
