import json

import pytest

from decide.client import NotAllowed
from support.processes import eventually
from support.refunds import REFUND, SCHEMA, SMALLER
from support.stack import exit_code, unique


def ask(service, args=REFUND, *more):
    return service.json(
        "request", "--tool", unique("t"), "--args", json.dumps(args), *more, agent=True
    )


def pending(service, words):
    return eventually(lambda: service.person.list(search=words, status="pending"))[0]


def test_a_call_is_shown_edited_and_collected(service):
    (service.folder / "schema.json").write_bytes(json.dumps(SCHEMA, indent=2).encode("utf-16"))
    asked = ask(service, REFUND, "--schema", "@schema.json", "--blocker", work := unique("w"))
    approve = ("resolve", asked["id"], "--choice", "Approve", "--args")

    assert "amount: 5000" in service.run("show", asked["id"]).stdout
    assert (
        "args.amount" in service.run(*approve, '{"order": "A", "amount": "fifty"}', code=2).stderr
    )
    assert "curly" in service.run(*approve, "{“amount”: 50}", code=2).stderr
    said = service.run(*approve, "@-", input=json.dumps(SMALLER), env=service.passing_the_token)
    assert "amount: 5000 → 50" in said.stdout

    # A script that goes by the exit code would run the call as it was asked.
    assert "amount: 5000 → 50" in service.run("wait", asked["id"], agent=True, code=8).stderr
    assert service.json("wait", asked["id"], agent=True)["args"] == SMALLER
    [row] = [each for each in service.person.ready(limit=0) if each["id"] == work]
    assert row["answers"][0]["args"] == SMALLER


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tool", "t", "--args", "[1]"], "--args must be a JSON object"),
        (["--tool", "t", "--args", "@absent.json"], "absent.json"),
        (["--question", "Q", "--args", "{}"], "Add --tool"),
        (["--question", "Q", "--input", "number", "--pattern", "a"], "--input text"),
        (["--question", "Q", "--input", "text", "--pattern", "("], "pattern"),
        (["--question", "Q", "--input", "text", "--options", "A,B"], "no options"),
    ],
)
def test_bad_flags_are_refused_by_name(service, flags, cause):
    assert cause in service.run("request", *flags, code=2).stderr


def test_an_input_is_asked_voted_on_and_printed(service):
    flags = ("--input", "text", "--pattern", r"^v\d+$", "--quorum", "2")
    asked = service.json("request", "--question", unique("Which tag"), *flags, agent=True)["id"]

    assert "does not match" in service.run("vote", asked, "--answer", "2", code=2).stderr
    assert "human: v2" in service.run("vote", asked, "--answer", "v2").stdout
    service.colleague(unique("ben")).vote(asked, value="v2")

    assert service.run("wait", asked, agent=True).stdout == "v2\n"


def test_an_edit_that_is_destructive_needs_a_person_at_the_terminal(service):
    asked = ask(service, {"command": "ls"})["id"]
    edit = ("resolve", asked, "--choice", "1", "--args", '{"command": "rm -rf /srv"}')

    assert "only at a terminal" in service.run(*edit, code=4).stderr
    terminal = service.terminal(*edit)
    terminal.expect("Do you mean it")
    terminal.sendline("y")

    assert exit_code(terminal) == 0
    assert service.agent.get(asked).kind == "destructive"


def test_the_picker_edits_a_call_and_asks_again_for_a_bad_value(service):
    asked = ask(service, REFUND | {"id": 2**70})["id"]
    terminal = service.terminal("resolve", asked)

    def reply(prompt, keys):
        terminal.expect(prompt)
        terminal.send(keys)

    reply("Edit the arguments", "3\r")
    for amount in ("fifty", "50"):
        reply(r"order:\W", "\r")
        reply(r" amount:\W", f"\x15{amount}\r")
        reply(r" id:\W", "\r")
        if amount == "fifty":
            terminal.expect("'fifty' is not a number")
    terminal.expect("amount: 5000 → 50")
    reply("Approve it with these changes", "y\r")
    reply("Rationale", "\r")

    assert exit_code(terminal) == 0
    assert service.agent.get(asked).args == SMALLER | {"id": 2**70}


def test_the_picker_asks_for_an_inputs_value(service):
    asked = service.agent.request(unique("How many"), input={"type": "integer"})
    terminal = service.terminal("resolve", asked.id, "--rationale", "Enough")

    terminal.expect("value:")
    terminal.send("3\r")

    assert (exit_code(terminal), service.agent.get(asked.id).value) == (0, 3)


def test_the_stream_takes_an_action_and_mails_back_the_arguments(service):
    sender, tool = unique("stream/a"), unique("t")
    body = {"requested_by": sender, "action": {"tool": tool, "args": REFUND}, "metadata": {"n": 1}}
    service.redis.xadd("decide:requests", {"json": json.dumps(body)})

    service.person.resolve(pending(service, tool).id, 1, args=SMALLER)

    def last_mail():
        return json.loads(service.redis.xrange(f"decide:mail:{sender}")[-1][1]["json"])

    eventually(lambda: last_mail()["args"], errors=(IndexError,), equals=SMALLER)
    assert last_mail()["metadata"] == {"n": 1}
    service.run("redact", last_mail()["decision_id"], "--text", "A-17")
    assert "A-17" not in str(service.redis.xrange(f"decide:mail:{sender}"))


def test_whoever_started_a_deploy_cannot_open_its_gate(service):
    names = [unique("ana"), unique("ben"), unique("cai")]
    ana, ben, cai = map(service.colleague, names)
    flags = ["--template", "deploy-approval", "--var", "version=v2", "--var", f"service={names[0]}"]
    flags += [f"--assign={each}" for each in names]
    flags += ["--quorum", "2", "--not-by", names[0].upper(), "--key", unique("run")]
    gate = service.spawn("confirm", *flags)
    asked = pending(service, f"Deploy {names[0]}")

    with pytest.raises(NotAllowed, match="may not approve"):
        ana.vote(asked.id, "Deploy")
    ben.vote(asked.id, "Deploy")
    cai.vote(asked.id, "Deploy")

    assert gate.wait(30) == 0
    service.run("confirm", *flags)


def test_a_gate_with_terms_is_not_put_to_the_terminal_that_started_it(service):
    terminal = service.terminal("confirm", question := unique("Deploy"), "--not-by", "nobody")

    terminal.expect("bars nobody as nobody")
    service.person.resolve(pending(service, question).id, "No")

    assert exit_code(terminal) == 8


@pytest.mark.parametrize("as_json", [False, True])
def test_a_gates_call_may_be_edited_only_if_the_script_reads_the_record(service, as_json):
    call = ["--tool", tool := unique("t"), "--args", json.dumps(REFUND)]
    gate = service.spawn("confirm", *call, *["--json"] * as_json)
    asked = pending(service, tool)

    service.person.resolve(asked.id, 1, args=SMALLER if as_json else None)

    printed = gate.communicate(timeout=30)[0]
    assert (gate.returncode, asked.action.get("editable", True)) == (0, as_json)
    assert not as_json or json.loads(printed)["args"] == SMALLER
