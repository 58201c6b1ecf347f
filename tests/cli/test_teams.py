import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.processes import eventually
from support.stack import unique


def test_fifty_agents_on_one_topic_give_one_decision_one_notice_and_fifty_wake_ups(stack, smtp):
    stack.settings(group_wait=0, contacts={"human": {"email": smtp.url()}}).up()
    stack.spawn("worker", "beads", env={"DECIDE_LOG_LEVEL": "error"})
    eventually(lambda: len(stack.json("status")["workers"]), equals=5)

    def ask_and_wait(number):
        agent = stack.as_agent(f"crew/{number}")
        asked = agent.request("Which database?", ["A", "B"], topic="db", blockers=[f"w{number}"])
        return agent.wait(asked.id, 60).answer

    with ThreadPoolExecutor(50) as pool:
        answers = pool.map(ask_and_wait, range(50))
        eventually(lambda: len(stack.person.blocked()), equals=50)
        smtp.wait_for("Which database?")
        [shared] = stack.person.list()
        stack.person.resolve(shared.id, 2)
        assert list(answers) == ["B"] * 50

    later = stack.run(
        "request",
        "--question=Q",
        "--options=A,B",
        "--topic=db",
        "--low-risk",
        "--project",
        shared.project or "",
    )
    assert f"precedent from {shared.id}" in later.stdout
    eventually(lambda: stack.as_agent("crew/49").mail()[-1]["event"], equals="resolved")
    assert (len(smtp.messages), len(stack.person.ready())) == (1, 50)
    assert [each["event"] for each in stack.person.mail()].count("requested") == 1


def test_reminders_go_only_to_those_who_have_not_voted_and_a_follower_tells_nobody(stack):
    stack.settings(groups={"leads": ["ana", "ben"]}, stale_threshold="1.5s", max_reminders=1).up()
    tokens = {name: {"DECIDE_TOKEN": stack.token(name, "human")} for name in ("ana", "ben")}
    ana, ben = (stack.client(each["DECIDE_TOKEN"]) for each in tokens.values())
    asked = stack.ask(assignees=["leads"], quorum=2)
    ana.vote(asked.id, 1)
    follower = stack.ask(after=[asked.id[-6:]])

    eventually(lambda: [each["event"] for each in ben.mail()], equals=["requested", "reminded"])
    assert ([each["event"] for each in ana.mail()], stack.person.mail()) == (["requested"], [])
    assert follower.id not in [each["id"] for each in stack.json("dashboard")["stale"]]
    assert "Resolved" in stack.run("vote", asked.id, "--choice", "JWT", env=tokens["ben"]).stdout

    assert f"After {asked.id}" in eventually(stack.person.mail)[0]["body"]


def test_reverse_shows_the_impact_tells_the_agents_and_leads_waits_to_the_new_answer(
    service, tmp_path
):
    work, project, name = unique("work"), unique("project"), unique("crew/x")
    agent = service.as_agent(name)
    old = agent.request(
        "# Auth?",
        ["JWT", "Sessions"],
        blockers=[work],
        recommend=1,
        low_risk=True,
        deadline=0.1,
        project=project,
    )
    agent.wait(old.id, 20)
    follower = service.ask(after=[old.id])

    said = service.run("reverse", old.id, "--choice", "2", "--rationale", "Simpler").stdout

    new = agent.wait(old.id)
    assert all(each in said.partition("✓")[0] for each in (work, name, follower.id))
    assert "Still blocked" not in said
    assert (new.answer, new.supersedes) == ("Sessions", old.id)
    assert f"Chain: JWT ({old.id}) → Sessions ({new.id})" in service.run("show", old.id).stdout
    assert agent.mail()[-1]["subject"].startswith("Decision reversed")
    eventually(lambda: service.agent.mail()[-1]["event"], equals="premise_reversed")

    def exported():
        service.run("export", "--format", "adr", "--project", project, tmp_path / "adr")
        return {path.name: path.read_text() for path in (tmp_path / "adr").iterdir()}

    files = exported()
    [before, after] = (next(name for name in files if each.id in name) for each in (old, new))
    assert f"Superseded by: [{new.id}]({after})" in files[before]
    assert f"Supersedes: [{old.id}]({before})" in files[after]
    assert exported() == files


DEPLOY = ("request", "--template", "deploy-approval", "--var", "service=shop: {{version}}")


def test_a_template_fills_in_its_variables_as_text(service):
    asked = service.json(
        *DEPLOY, "--var", "version={{7*7}}", "--blocker=w", "--quorum=2", agent=True
    )
    assert asked["question"] == "Deploy shop: {{version}} {{7*7}} to production?"
    assert (asked["kind"], asked["approve"], asked["quorum"]) == ("destructive", [1], 2)
    assert "database-choice --var service=..." in service.run("templates").stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--var=nmae=x"], "did you mean 'name'"),
        (["--template=../decisions"], "unknown template"),
        (["--template=deploy-approval"], "unknown variable 'name'"),
        (["--kind=informational"], "informational"),
        (["--kind=configuration"], "its kind"),
        (["--assign=crew/me"], "its assignees"),
        (["--quorum=1"], "its quorum"),
        (["--low-risk"], "fixes low_risk"),
        (["--options=X,Y"], "fixes options"),
        (["--deadline=1s", "--recommend=1"], "its deadline"),
    ],
)
def test_flags_cannot_weaken_a_template(service, flags, cause):
    own = {"question": "Hire {{name}}?", "options": ["Yes", "No"], "kind": "confirmation"}
    (folder := service.home / "settings/templates").mkdir(parents=True, exist_ok=True)
    text = json.dumps(own | {"assignees": ["ana", "ben"], "quorum": 2})
    (folder / "hire.json").write_text(text, encoding="utf-8-sig")

    assert "--var name=" in service.run("request", "--template=hire", code=2).stderr
    assert cause in service.run("request", "--template=hire", "--var=name=Z", *flags, code=2).stderr


def test_several_questions_take_one_choice_and_each_gets_its_own_result(service):
    plain = service.ask(options=["Yes", "No"], blockers=[work := unique("w")])
    reordered, vote = (
        service.ask(options=["no", "yes"]),
        service.ask(options=["Yes", "No"], quorum=2),
    )
    unlike, risky = service.ask(), service.ask(options=["Yes", "No"], kind="destructive")
    ids = [each.id for each in (unlike, plain, reordered, vote, risky)]

    said = service.run("resolve", *ids, plain.id[-6:], "nothing", "--choice", "Yes", code=2)

    assert said.stdout.splitlines() == [
        f"✗ {unlike.id}: Its options differ from those of {plain.id}.",
        f"✓ Resolved {plain.id}: Yes",
        f"  → Unblocked: {work}",
        f"✓ Resolved {reordered.id}: yes",
        f"✓ Voted on {vote.id}. It takes 2 votes for one option.",
        f"✗ {risky.id}: It is destructive, so it has to be answered by itself.",
        "✗ nothing: There is no decision 'nothing'. See `decide list --all`.",
    ]
    assert "3 of 6 could not be answered" in said.stderr
    assert [service.agent.get(each.id).status for each in (unlike, risky)] == ["pending"] * 2


def test_a_batch_with_a_choice_that_nothing_offers_changes_nothing(service):
    ids = [service.ask().id, service.ask().id]

    assert "not an option" in service.run("resolve", *ids, "--choice", "SSO", code=2).stderr
    service.run("resolve", *ids, "--answer", "SSO", code=2)
    service.run("resolve", *ids, "--choice", "1", agent=True, code=4)

    found = service.json("resolve", *ids, "--choice", "2")
    assert [(each["error"], each["decision"]["answer"]) for each in found] == [
        (None, "Sessions")
    ] * 2
