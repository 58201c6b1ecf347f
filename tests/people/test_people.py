"""Onboarding, offboarding, cover and the audit, on a running service with a real mail server."""

import csv
import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from decide.client import BadInput, Conflict, NotAllowed
from decide.store import keys
from support import auditing
from support.processes import eventually
from support.stack import unique

SETTINGS = {
    "contacts": {"carla": {"email": "carla@example.com"}},
    "groups": {"leads": ["carla"]},
    "notify_on_request": {"default": ["mail:human", "*:human"], "low": ["email:leads"]},
}


def logged(team, subject):
    changes = team.stack.json("people", "log", "--limit=0")
    return [(each["type"], each["actor"]) for each in changes if each["subject"] == subject]


def test_adding_a_person_is_all_of_onboarding(team):
    stack, name = team.stack, unique("ana")

    said = stack.run("people", "add", name, "--email", f"x+{name}@example.com", "--group=ops")

    assert "/signin/" in said.stdout and "⚠" not in said.stdout
    browser = stack.http()
    browser.post(team.link_in(f"x+{name}", "You are invited", "signin"))
    asked = stack.ask(assignees=["OPS"])
    assert (asked.assignees, asked.unknown_assignees) == ([name], [])
    assert asked.question in browser.get("/").text
    stack.http().post(team.link_in(name, asked.question) + "/1")
    answered = stack.agent.wait(asked.id, 10)
    assert (answered.resolved_by, answered.channel) == (name, "link")
    assert re.search(rf"{name} +human +x\+.*; in ops", stack.run("people", "list").stdout)
    assert stack.json("people", "add", name.upper(), "--role=admin")["invitation"] is None


def test_removing_a_person_is_all_of_offboarding(team):
    stack, ana, ben, eve = team.stack, *map(team.hire, ("ana", "ben", "eve"))
    hers = stack.ask(assignees=[ana.name])
    vote = stack.ask(
        unique("Drop the table?"), ["Yes", "No"], assignees=[ana.name, eve.name], quorum=2
    )
    decided = ana.resolve(stack.ask().id, 1)
    ana.vote(vote.id, "Yes")
    rule = ana.add_rule("Bash", project=unique("shop"), prefix="ls")
    link, (browser, _) = team.link_in(ana.name, hers.question), team.browser(ana)
    her_agents = stack.http(ana.call("POST", "/v1/login")["token"])

    said = stack.run("people", "remove", ana.name, "--to", ben.name).stdout

    assert hers.id in said and vote.id in said and decided.id not in said
    assert stack.person.get(hers.id).assignees == [ben.name]
    assert eve.vote(vote.id, "Yes").status == "pending"
    assert stack.person.get(decided.id).resolved_by == ana.name
    eventually(lambda: team.mail_to(ben.name, hers.question))
    for comes_back in (False, True):
        if comes_back:
            stack.run("people", "add", ana.name)
        assert stack.http(ana.token).get("/v1/whoami").status_code == 401
        assert her_agents.get("/v1/whoami").status_code == 401
        assert browser.get("/").headers["location"].startswith("/signin")
        assert stack.http().post(f"{link}/1").status_code == 403
        assert stack.person.get_rule(rule["id"])["status"] == "ended"
    assert ben.vote(vote.id, "Yes").decided_by == [eve.name, ben.name]
    assert ("person_removed", "human") in logged(team, ana.name)
    eventually(lambda: auditing.faults_of(stack), equals=[])


def test_a_contact_with_a_plain_address_is_reached_as_a_group_until_revoked(team):
    stack = team.stack
    for_the_group = stack.ask(urgency="low")
    eventually(lambda: team.mail_to("carla", for_the_group.question))
    asked = stack.ask(assignees=["leads"])
    link = team.link_in("carla", asked.question)

    stack.run("token", "revoke", "carla")

    assert stack.http().post(f"{link}/1").status_code == 403
    assert f"Nobody can answer {asked.id}" in stack.run("status", "--check", code=1).stdout
    later = stack.ask(assignees=["leads"])
    assert later.assignees == ["human"]
    told = stack.person.call("GET", f"/v1/decisions/{later.id}/deliveries", wait=10)["deliveries"]
    assert "carla" not in {each["to"] for each in told}
    stack.run("people", "remove", "carla")
    assert stack.person.get(asked.id).assignees == ["human"]
    assert stack.json("status")["stranded"] == []


def test_a_revocation_ends_waits_and_streams(team):
    stack, ana = team.stack, team.hire("ana")
    asked, http = stack.ask(), stack.http(ana.token)
    with ThreadPoolExecutor() as pool, stack.http(ana.token).stream("GET", "/v1/events") as events:
        wait = pool.submit(http.get, f"/v1/decisions/{asked.id}?wait=25")
        stack.run("token", "revoke", ana.name)

        assert wait.result(10).status_code == 401
        stack.person.resolve(asked.id, 1)
        assert "event: resolved" not in events.read().decode()
    assert logged(team, ana.name)[1:] == [
        (each, "human") for each in ("token_created", "person_changed", "token_revoked")
    ]


def test_signing_out_ends_only_that_sign_in_and_a_new_link_comes_by_mail(team):
    stack, name = team.stack, unique("ana")
    phone = stack.http()
    phone.post(stack.json("people", "add", name, "--email", f"{name}@example.com")["invitation"])
    # A link that is asked for while the invitation is on its way is not sent as well.
    eventually(lambda: stack.redis.hexists(keys.OUTBOX_HEALTH, f"sign-in:{name}"))
    asked = stack.ask(assignees=[name])
    csrf = re.search(r'name="csrf" value="(\w+)"', phone.get("/").text)[1]

    phone.post("/signout", data={"csrf": csrf})

    assert stack.http().get(team.link_in(name, asked.question)).status_code == 200
    known, unknown = (
        [phone.post("/signin-by-mail", data={"who": who}) for _ in range(6)]
        for who in (f"{name}@Example.com", "nobody@example.com")
    )
    assert [each.text for each in known] == [each.text for each in unknown]
    assert [each.status_code for each in known] == [200] * 5 + [429]
    phone.post(team.link_in(name, "that you asked for", "signin"))
    assert asked.question in phone.get("/").text


def test_a_hand_over_is_matched_or_refused_with_a_suggestion(team):
    stack, viewer = team.stack, team.hire("vic", "viewer")
    stack.token("benedict", "human")
    asked = stack.ask()

    for written in ("Benedict", "@benedict"):
        assert stack.person.assign(asked.id, [written]).assignees == ["benedict"]
    with pytest.raises(BadInput, match="Did you mean benedict"):
        stack.person.assign(asked.id, ["bneedict"])
    with pytest.raises(BadInput, match="is a viewer"):
        stack.person.assign(asked.id, [viewer.name])
    assert asked.id in [each["id"] for each in stack.json("list", "--assignee=BENEDICT")]


def test_the_asker_is_told_who_is_really_reached(team):
    stack, ana = team.stack, team.hire("ana")
    stack.run("invite", "eve")
    asking = ("request", "--question", unique("Q"), "--option=A", "--option=B", "--urgency=high")

    said = stack.run(*asking, "--assign=eve", "--assign", ana.name, agent=True).stdout

    assert "Only in the inbox of eve" in said and "Mailed eve" not in said
    assert f"email for {ana.name}" in said


def test_a_cover_is_told_and_answers_for_the_person_until_the_cover_ends(team):
    stack, ana, ben = team.stack, team.hire("ana"), team.hire("ben")
    hers = {"DECIDE_TOKEN": ana.token}
    stack.run("people", "cover", ben.name, "--by=human", "--until=1d", env=hers, code=4)
    stack.run("people", "cover", "me", "--by", ben.name, "--until=2001-01-01", env=hers, code=2)

    stack.run("people", "cover", "me", "--by", ben.name, "--until=2099-01-01", env=hers)

    first, second = (stack.ask(assignees=[ana.name]) for _ in range(2))
    assert f"You answer for {ana.name}" in team.browser(ben)[0].get("/").text
    stack.http().post(team.link_in(ben.name, first.question) + "/1")
    assert f"{ben.name} for {ana.name}" in stack.run("show", first.id).stdout
    stack.run("people", "cover", ana.name, "--end")
    with pytest.raises(NotAllowed):
        ben.resolve(second.id, 1)


@pytest.mark.parametrize(
    "address",
    ["json://127.0.0.1/hook", "a@example.com, b@example.com", "a@example.com&cc=b@example.com"],
)
def test_a_person_sets_only_a_plain_address(team, address):
    with pytest.raises(BadInput, match="plain address"):
        team.hire("ana").call("PUT", "/v1/people/me", {"email": address})


def test_nobody_promotes_themselves_and_the_overseer_remains(team):
    ana = team.hire("ana")
    for fields in ({"role": "admin"}, {"groups": ["leads"]}):
        with pytest.raises(NotAllowed):
            ana.call("PUT", "/v1/people/me", fields)
    with pytest.raises(Conflict, match="is the overseer"):
        team.stack.person.call("DELETE", "/v1/people/human")


def test_correcting_an_address_ends_the_invitation_to_the_wrong_one(team):
    stack, name, wrong = team.stack, unique("hal"), unique("stranger")
    stack.run("people", "add", name, "--email", f"{wrong}@example.com")
    link = team.link_in(wrong, "You are invited", "signin")

    stack.run("people", "add", name, "--email", f"{name}@example.com")

    assert stack.http().post(link).status_code == 403
    assert stack.http().post(team.link_in(name, "You are invited", "signin")).status_code == 303
    browser, csrf = team.browser(stack.person)
    assert browser.post("/people", data={"csrf": csrf, "name": name.upper()}).status_code == 409


def test_the_audit_has_a_row_for_each_answer_and_vote(team):
    stack, ana, ben, project = team.stack, team.hire("ana"), team.hire("ben"), unique("shop")
    vote = stack.ask('=HYPERLINK("x") é', assignees=[ana.name, ben.name], quorum=2, project=project)
    ana.vote(vote.id, 1, rationale="@SUM(A1)\nsecond line")
    ben.vote(vote.id, 1)
    refund = stack.agent.request(action={"tool": "refund", "args": {"n": 9}}, project=project)
    ana.resolve(refund.id, "Approve", args={"n": 5})
    stack.ask(project=project)
    browser, _ = team.browser(ben)

    download = browser.get("/history.csv", params={"project": project})

    printed = stack.run("export", "--format=csv", "--project", project).stdout
    assert download.content.decode().replace("\r\n", "\n") == printed
    rows = list(csv.DictReader(io.StringIO(download.content.decode("utf-8-sig"), newline="")))
    assert [(e["type"], e["by"], e["authority"], e["channel"]) for e in rows] == [
        ("vote", ana.name, "person", "api"),
        ("vote", ben.name, "person", "api"),
        ("answer", f"{ana.name}, {ben.name}", "person", "api"),
        ("answer", ana.name, "person", "api"),
        ("pending", "gastown/crew/db_lead", "", ""),
    ]
    assert (rows[0]["question"], rows[0]["rationale"]) == (
        f"'{vote.question}",
        "'@SUM(A1)\nsecond line",
    )
    assert (rows[3]["args_asked"], rows[3]["args_approved"]) == ('{"n": 9}', '{"n": 5}')
    assert {e["id"] for e in stack.json("list", "--resolver", ana.name)} == {vote.id, refund.id}
    assert f"answered by {ana.name}, {ben.name}" in browser.get(f"/history?project={project}").text
    assert len(stack.run("export", "--format=csv", "--until=2001-01-01").stdout.splitlines()) == 1
    archive = browser.get("/history.zip", params={"project": project}).content
    assert len(zipfile.ZipFile(io.BytesIO(archive)).namelist()) == 2


def test_a_saved_transcript_is_credited_to_its_speaker(team):
    talk = team.stack.folder / "talk.txt"
    talk.write_text("Maria: We decided to use PostgreSQL for the ledger.\nOmar: Fine.\n")

    team.stack.run("track", talk, "--save")

    [saved] = team.stack.person.list(search="PostgreSQL ledger")
    assert saved.resolved_by == "maria"
