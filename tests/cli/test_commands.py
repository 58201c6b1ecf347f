import subprocess
import sys

import pexpect
import pytest
import yaml

from support.stack import exit_code, unique

TWO = ("--options", "A,B")
AWKWARD = '- "quoted" `code`\n\n  ## Resolution\nمرحبا 你好 👩‍👩‍👧 \x1b[2J\x1b]0;title\x07 $(id)'


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (("request", "--question", "Q", "--option", "A"), 2, "at least 2 options"),
        (("request", "--question", "Q", "--options", "A,a"), 2, "Duplicate option"),
        (("request", "--question", "Q" * 2001, *TWO), 2, "limit is 2,000"),
        (("request", "--question", "Q", *TWO, "--context-file", "absent"), 2, "No such file"),
        (("request", "--question", "Q", *TWO, "--wait", "--timeout", "soon"), 2, "not a duration"),
        (("show", "hq-dec-uuuuuu"), 3, "no decision"),
        (("show", "../x?y"), 3, ""),
        (("list", "--since", "whenever"), 2, "not a duration"),
        (("reslove",), 2, "'resolve'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(service, args, code, cause):
    before = service.redis.xlen("decide:events")

    result = service.run(*args, code=code)

    assert cause in result.stderr
    assert (result.stdout, service.redis.xlen("decide:events")) == ("", before)


def test_exit_codes_follow_a_decisions_life(service):
    asked, dropped = service.ask(), service.ask()

    assert "out of range" in service.run("resolve", asked.id, "--choice", "3", code=2).stderr
    service.run("resolve", asked.id, code=2)
    service.run("resolve", asked.id, "--choice", "1", agent=True, code=4)
    service.run("wait", asked.id, "--timeout", "0.1s", code=7)
    service.run("resolve", asked.id[-6:], "--choice", "jwt")
    assert "by human: JWT" in service.run("resolve", asked.id, "--choice", "2", code=5).stderr
    service.run("cancel", dropped.id, agent=True)
    service.run("wait", dropped.id, code=8)


def test_with_no_service_the_fix_is_named(stack):
    assert "decide up" in stack.run("list", code=6).stderr


def test_text_survives_whole_and_never_drives_the_terminal(service):
    asked = service.json(
        *("request", "--question", AWKWARD, "--option", "https://a.example: docs"),
        *("--option", "9:30", "--urgency", "HIGH", "--context-file", "-"),
        input=AWKWARD,
        agent=True,
    )
    done = service.json("resolve", asked["id"], "--choice", "9:30", f"--rationale={AWKWARD}")

    assert [done[name] for name in ("question", "context", "rationale")] == [AWKWARD] * 3
    assert [each["label"] for each in done["options"]] == ["https://a.example", "9:30"]
    assert (done["urgency"], done["chosen_index"]) == ("high", 2)
    one = done["id"]
    for args in (["show", one], ["history", one], ["list", "--all"], ["dashboard"], ["mail"]):
        shown = service.run(*args).stdout
        assert "你好" in shown
        assert not {"\x1b", "\x07"} & set(shown)
    bead = yaml.safe_load(service.run("show", one, "--format", "bead").stdout)
    assert bead["description"].count("\n## Resolution") == 1
    assert {"decision:resolved", "chosen:2", "resolved_by:human"} <= set(bead["labels"])


def test_list_and_show_have_the_specified_layout(service):
    project, work = unique("project"), unique("work")
    options = ["JWT: Stateless", "Sessions"]
    asked = service.ask("Auth?", options, recommend=1, blockers=[work], project=project)

    listed = service.run("list", "--project", project).stdout.splitlines()
    shown = service.run("show", asked.id).stdout

    assert listed[:3] == ["📋 Pending Decisions (1)", "", f"  ● {asked.id} [MEDIUM] Auth?"]
    assert listed[3].startswith("    Requested by: gastown/crew/db_lead · Age: ")
    assert listed[4:] == [
        "    Options: JWT*, Sessions",
        f"    Blocking: {work}",
        "",
        "(* = recommended)",
    ]
    assert shown.startswith(f"📋 Decision: {asked.id} [PENDING]\n\nQuestion: Auth?\n")
    assert "Options:\n  1. JWT (Recommended)\n     Stateless\n\n  2. Sessions\n" in shown


def test_a_cut_list_says_so(service):
    service.ask(), service.ask()
    assert "--limit 0" in service.run("list", "--limit", "1", "--json").stderr


@pytest.mark.parametrize("mark", ["CLAUDECODE", "GT_ROLE", "BD_ACTOR"])
def test_a_marked_process_is_an_agent_and_refuses_an_inherited_persons_token(service, mark):
    assert service.json("whoami", env={mark: "x"})["role"] == "agent"
    service.run("whoami", env={mark: "x", "DECIDE_TOKEN": service.stored["person_token"]}, code=4)


def test_a_stored_credential_answers_a_destructive_question_only_at_a_terminal(service):
    work = unique("work")
    asked = service.ask(unique("Drop the orders table"), ["Yes", "No"], blockers=[work])
    service.run("resolve", asked.id, "--choice", "1", code=4)

    terminal = service.terminal("resolve", asked.id, "--choice", "2")
    terminal.expect("go ahead")
    terminal.sendline("")

    assert exit_code(terminal) == 0
    assert service.json("blocked", work)[0]["held_by"] == [asked.id]
    assert exit_code(service.terminal("release", asked.id)) == 0
    assert service.json("blocked", work) == []


def test_the_picker_answers_with_the_arrow_keys(service):
    asked = service.ask()

    terminal = service.terminal("resolve", asked.id)
    terminal.expect("None of these")
    terminal.send("\x1b[B\r")
    terminal.expect("Rationale")
    terminal.send("Simpler\r")
    terminal.expect(pexpect.EOF)

    done = service.agent.get(asked.id)
    assert (done.answer, done.rationale) == ("Sessions", "Simpler")


def test_login_stores_a_person_and_an_agent_that_are_revoked_together(service, stack):
    name = unique("ana")
    token = service.json("token", "create", name, "--role", "human")["token"]

    stack.run("login", service.url, input=token)

    assert stack.json("whoami")["name"] == name
    assert stack.json("whoami", agent="crew/z")["role"] == "agent"
    assert (stack.home / "login.json").stat().st_mode & 0o777 == 0o600
    assert token not in service.run("token", "list").stdout
    service.run("token", "revoke", name)
    stack.run("whoami", code=4)
    stack.run("whoami", agent="crew/z", code=4)


def test_the_shell_completes_commands_and_ids(service):
    def completed(words):
        env = {"_DECIDE_COMPLETE": "bash_complete", "COMP_WORDS": words}
        return service.run(env=env | {"COMP_CWORD": str(words.count(" "))}).stdout

    assert "plain,dashboard" in completed("decide dash")
    assert service.person.list()[0].id in completed("decide resolve hq")


def test_the_common_path_imports_no_heavy_library(service):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "decide.cli", "request", "--question=Q", *TWO],
        env=service.env,
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pydantic", "redis", "httpx", "rich", "asyncio"}
