"""Standing rules on a running service, through the CLI and the client."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from decide.client import NotAllowed
from decide.domain.handlers.rule_making import AddRule
from decide.domain.model.rule_bodies import NewRule
from support import world
from support.processes import eventually
from support.stack import Stack, unique


class Project:
    def __init__(self, service):
        self.service, self.name = service, unique("shop")

    def run(self, command, **fields):
        action = {"tool": "Bash", "args": {"command": command}}
        return self.service.agent.request(
            action=action, project=self.name, key=unique("k"), **fields
        )

    def rule(self, *flags, **options):
        return self.service.json(
            "rules",
            "add",
            "--tool=Bash",
            "--project",
            self.name,
            *flags,
            **{"env": None if "agent" in options else self.service.passing_the_token} | options,
        )

    def suggested(self):
        return [
            each for each in self.service.person.suggest_rules() if each["project"] == self.name
        ]


@pytest.fixture
def shop(service):
    return Project(service)


def test_a_rule_answers_what_waits_and_what_follows_until_it_is_revoked(service, shop):
    waiting, other = shop.run("npm test -- a"), shop.run("npm publish")

    rule = shop.rule("--prefix", "npm test", "--for", "8h")
    later = service.agent.approve("Bash", {"command": "npm test"}, project=shop.name)

    assert [service.person.get(e.id).rule for e in (waiting, other)] == [rule["id"], None]
    assert (later.args, later.decision.authority) == ({"command": "npm test"}, "rule")
    listed = service.run("rules", "list", "--project", shop.name).stdout
    assert "start with “npm test”" in listed
    assert "By human · until 20" in listed and "2 uses" in listed
    assert len(service.json("list", "--rule", rule["id"])) == 2
    assert f"2 by {rule['id']}" in service.run("dashboard").stdout
    service.run("rules", "revoke", rule["id"], agent=True, code=4)
    service.run("rules", "revoke", rule["id"])
    assert shop.run("npm test").status == "pending"
    assert service.json("rules", "list", "--project", shop.name) == []
    assert service.json("rules", "list", "--all", "--project", shop.name)[0]["status"] == "revoked"


def test_always_makes_a_rule_for_exactly_that_call(service, shop):
    first, same, longer = (shop.run(each) for each in ("make a", "make a", "make a b"))
    service.run("resolve", first.id, "--choice=Approve", "--for=1h", code=2)
    service.run("resolve", first.id, same.id, "--choice=Approve", "--always", code=2)

    said = service.run(
        "resolve",
        first.id,
        "--choice=Approve",
        "--always",
        "--for=1h",
        env=service.passing_the_token,
    ).stdout

    assert "Allow exactly Bash(command: make a)" in said
    assert [service.person.get(e.id).authority for e in (first, same, longer)] == [
        "person",
        "rule",
        None,
    ]


def test_a_denial_reaches_the_model_with_its_rule(service, shop):
    rule = shop.rule("--prefix=npm publish", "--deny")

    refused = service.agent.approve("Bash", {"command": "npm publish"}, project=shop.name)

    assert (refused.approved, rule["id"] in refused.reason) == (False, True)


def test_a_use_notifies_nobody_and_stays_out_of_what_is_remembered(stack, smtp):
    stack.settings(
        group_wait=0, contacts={"human": {"email": smtp.url()}}, notify_on_resolve=["email:human"]
    )
    shop = Project(stack.up())
    shop.rule("--prefix=ls")
    used = [shop.run("ls") for _ in range(101)][-1]
    plain_yes, with_a_reason = shop.run("make routine"), shop.run("make lasting")
    stack.person.resolve(plain_yes.id, 1)
    stack.person.resolve(with_a_reason.id, 1, rationale="We build with make")

    smtp.wait_for("We build with make")

    assert not any("Bash: ls" in each["Subject"] for each in smtp.messages)
    assert stack.events(used.id) == ["requested", "resolved"]
    assert [e["id"] for e in stack.json("checkpoint", "--all")["decisions"]] == [with_a_reason.id]
    assert len(stack.json("export", "--format=adr", stack.folder / "adr")) == 1
    stack.agent.get(plain_yes.id)
    assert [e["id"] for e in stack.agent.call("GET", "/v1/agenda")["settled"]] == [with_a_reason.id]


def test_rules_end_for_good_with_their_makers_access(service, shop):
    ana = service.colleague(name := unique("ana"))
    rule = ana.add_rule("Bash", prefix="ls", project=shop.name)
    assert shop.run("ls").resolved_by == name

    service.run("token", "revoke", name)
    service.colleague(name)

    assert shop.run("ls").status == "pending"
    assert service.person.get_rule(rule["id"])["status"] == "ended"


def test_no_call_that_is_asked_after_a_revocation_uses_the_rule(stack):
    shop = Project(stack.up())
    stack.spawn("worker", "beads")
    eventually(lambda: sum(e["role"] == "beads" for e in stack.json("status")["workers"]), equals=2)

    with ThreadPoolExecutor(6) as pool:
        for _ in range(8):
            rule = stack.person.add_rule("Bash", prefix="ls", project=shop.name)
            under_way = [pool.submit(shop.run, "ls") for _ in range(12)]
            uses = stack.person.revoke_rule(rule["id"])["uses"]
            under_way += [pool.submit(shop.run, "ls") for _ in range(6)]
            for each in under_way:
                each.result()
            assert stack.person.get_rule(rule["id"])["uses"] == uses


def test_five_approvals_and_no_rejection_earn_a_suggestion_that_only_a_person_accepts(
    service, shop
):
    def answer(command, choice="Approve", **more):
        service.person.resolve(shop.run(command).id, choice, **more)

    commands = ("report list", "npm run dev", "make docs", "bd ready")
    for number in range(4):
        for command in commands:
            answer(f"{command} A={number}")
    assert shop.suggested() == []
    answer("npm run dev", "Reject")
    answer("make docs", args={"command": "make some"})
    for command in commands:
        answer(command)
    ids = {each["prefix"]: each["id"] for each in shop.suggested()}
    service.run("rules", "suggest", "--dismiss", ids["bd ready"])

    [found] = shop.suggested()

    assert (found["prefix"], found["approvals"], len(found["evidence"])) == ("report list", 5, 5)
    assert f"rules suggest --accept {found['id']}" in service.run("rules", "suggest").stdout
    assert shop.run("report list").status == "pending"
    with pytest.raises(NotAllowed):
        service.agent.accept_suggestion(found["id"])
    wider = shop.rule("--prefix=report")
    assert shop.suggested() == []
    service.person.revoke_rule(wider["id"])
    for _ in range(4):
        answer("report list")
    rule = service.person.accept_suggestion(found["id"])
    assert shop.run("report list").rule == rule["id"]
    service.person.revoke_rule(rule["id"])
    assert shop.suggested() == []


def test_offers_are_shown_and_accepted_by_number_and_answer_calls_to_other_tools(service, shop):
    asked = shop.run("npm test > a.log; ls")
    edit = {"tool": "Edit", "args": {"file_path": "a.py"}}
    waiting = service.agent.request(action=edit, project=shop.name)
    shown = service.run("show", asked.id).stdout
    service.run("resolve", asked.id, "--choice=1", "--offer=first", code=2)

    flags = ("--choice=Approve", "--offer=1", "--offer=3")
    said = service.run("resolve", asked.id, *flags, env=service.passing_the_token).stdout

    assert "covers this): writes “a.log” in the project; runs the tests; reads the project" in shown
    assert "  2. build (the project's tests" in shown
    assert ("Allow edit" in said, "Allow read" in said, "Allow build" in said) == (
        True,
        True,
        False,
    )
    assert service.person.get(waiting.id).authority == "rule"


def test_rules_test_explains_a_call_and_tries_a_rule_on_the_past_and_changes_nothing(service, shop):
    def verdict(command):
        call = ("--tool=Bash", "--args", json.dumps({"command": command}))
        return service.json("rules", "test", *call, "--project", shop.name)

    reading, denial = shop.rule("--preset=read"), shop.rule("--prefix=make", "--deny")
    approved = service.person.resolve(shop.run("npm test").id, "Approve")
    rejected = service.person.resolve(shop.run("pytest").id, "Reject")
    shop.run("ls"), shop.run("npm publish")

    tried = service.run("rules", "test", "--since=7d", "--preset=build", "--project", shop.name)

    assert tried.stdout.splitlines() == [
        "This rule would change the verdict on 2 of 4 calls.",
        "⚠ It would have allowed 1 that a person rejected.",
        f"  {rejected.id} Bash pytest: was rejected, and would be allowed",
        f"  {approved.id} Bash npm test: was approved, and would be allowed",
    ]
    found = [verdict(each) for each in ("cat a", "make", "npm test")]
    assert [(each["verdict"], [rule["id"] for rule in each["by"]]) for each in found] == [
        ("allow", [reading["id"]]),
        ("deny", [denial["id"]]),
        ("ask", []),
    ]
    assert found[2]["effects"] == [{"kind": "run", "target": "npm test"}]
    assert service.person.list(project=shop.name, status="all").total == 4
    assert service.person.get_rule(reading["id"])["uses"] == 1
    service.run("rules", "test", "--preset=build", code=2)


def test_a_rule_that_would_silently_do_less_than_was_asked_is_refused_or_warned_of(service, shop):
    def adding(*flags, code):
        adding = ("rules", "add", "--project", shop.name, *flags)
        return service.run(*adding, env=service.passing_the_token, code=code).stderr

    assert "one --preset" in adding("--preset=read", "--preset=edit", code=2)
    assert "may install a new package" in adding("--prefix=uv add", code=0)
    assert adding("--prefix=uv run", code=0) == ""


def test_rules_and_their_uses_survive_a_backup(stack, tmp_path_factory):
    shop = Project(stack.up())
    shop.rule("--prefix=ls")
    shop.run("ls")
    stack.run("backup", backup := stack.folder / "backup.gz")

    with Stack(tmp_path_factory.mktemp("restored")) as shop.service:
        shop.service.up().run("restore", backup)

        assert shop.run("ls").authority == "rule"
        assert [each["uses"] for each in shop.service.person.list_rules()] == [2]


def test_the_picker_approves_a_call_and_accepts_its_offers(service, shop):
    terminal = service.terminal("resolve", shop.run("npm test").id)

    terminal.expect("Approve, and make the rules above")
    terminal.send("4\r")
    terminal.expect("Rationale")
    terminal.send("\r")

    terminal.expect("Allow build")
    assert shop.run("pytest").authority == "rule"


def test_a_rule_answers_the_waiting_calls_although_its_makers_process_died(service):
    project = unique("shop")
    waiting = service.agent.request(action={"tool": "note", "args": {}}, project=project)
    rule = NewRule(tool="note", any_args=True, project=project)

    sent = world.command(AddRule(rule=rule), world.HUMAN).but(reply_to=None)
    service.redis.xadd("decide:commands", {"json": sent.model_dump_json()})

    assert service.agent.wait(waiting.id, 20).authority == "rule"
