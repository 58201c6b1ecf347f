"""A lost file opens no project, and a wrong address or a lost phone keeps no way in."""

import re

import pytest

from decide.client import Conflict, NotFound
from support.processes import eventually
from support.stack import Stack, unique


def is_signed_in(browser):
    return browser.get("/").status_code == 200


def test_a_private_project_stays_closed_without_its_settings_until_it_is_opened(stack, tmp_path):
    private = {name: {"members": ["hr"]} for name in ("payroll", "legal")}
    stack.settings(groups={"hr": ["ana"]}, projects=private).up()
    tokens = {name: stack.token(name, "human") for name in ("ana", "ben")}
    asked = [stack.ask(project=name).id for name in private]

    def seen(service, name):
        return [each.id for each in service.client(tokens[name]).list()]

    def check_closed(service):
        eventually(lambda: str(service.json("status")["problems"]), contains="open-project payroll")
        assert (seen(service, "ana"), seen(service, "ben")) == (asked, [])
        assert service.client(tokens["ben"]).call("GET", "/v1/status")["problems"] == []

    with pytest.raises(Conflict, match="The settings make legal private"):
        stack.person.call("DELETE", "/v1/private-projects/legal")
    stack.run("backup", backup := tmp_path / "backup")
    (stack.home / "settings/decisions.json").rename(stack.home / "settings/old.json")
    check_closed(stack)

    (tmp_path / "new").mkdir()
    with Stack(tmp_path / "new") as new:
        new.run("restore", backup)
        check_closed(new.up())
        assert "no longer name the private project legal" in new.log

        new.run("people", "open-project", "Payroll")
        assert seen(new, "ben") == asked[:1]
        new.settings(projects={"legal": {}})
        eventually(lambda: seen(new, "ben"), equals=asked)
        assert new.json("status")["problems"] == []
        with pytest.raises(NotFound):
            new.person.call("DELETE", "/v1/private-projects/legal")


def test_correcting_an_address_ends_all_that_the_wrong_mailbox_got(team):
    stack, name, wrong = team.stack, unique("ana"), unique("stranger")
    stack.person.call("PUT", f"/v1/people/{name}", {"email": f"{wrong}@example.com"})
    stranger = stack.http()
    stranger.post(team.link_in(wrong, "You are invited", "signin"))
    hers, _ = team.browser(stack.client(stack.token(name, "human")))
    asked = stack.ask(assignees=[name])
    link = team.link_in(wrong, asked.question)
    assert is_signed_in(stranger) and asked.question in stack.http().get(link).text

    stack.person.call("PUT", f"/v1/people/{name}", {"email": f"{name}@example.com"})

    assert (is_signed_in(stranger), is_signed_in(hers)) == (False, True)
    assert (stack.http().get(link).status_code, stack.http().post(f"{link}/1").status_code) == (
        403,
        403,
    )
    later = stack.ask(assignees=[name])
    stack.http().post(team.link_in(name, later.question) + "/1")
    assert [stack.agent.get(each.id).status for each in (asked, later)] == ["pending", "resolved"]


def test_correcting_a_contact_in_the_settings_ends_its_links_and_sign_ins(team):
    stack, wrong = team.stack, unique("stranger")
    team.settings(contacts={"carla": {"email": f"{wrong}@example.com"}})
    # Each process reads the edit in its own time, so the first questions may miss the contact.
    eventually(lambda: stack.ask(assignees=["carla"]) and team.mail_to(wrong, "Which one"))
    link = team.link_in(wrong, "Which one")
    eventually(lambda: stack.http().get(link).status_code, equals=200)
    stack.run("people", "add", "carla")
    stranger = stack.http()
    stranger.post(team.link_in(wrong, "You are invited", "signin"))
    stack.http().post("/signin-by-mail", data={"who": "carla"})
    unused = team.link_in(wrong, "that you asked for", "signin")
    assert is_signed_in(stranger)

    team.settings(contacts={"carla": {"email": "carla@example.com"}})

    eventually(lambda: stack.http().get(link).status_code, equals=403)
    assert (is_signed_in(stranger), stack.http().post(unused).status_code) == (False, 403)


def test_signing_a_lost_phone_out_ends_the_links_on_it(team):
    stack, ana = team.stack, team.hire("ana")
    (phone, _), (laptop, csrf) = team.browser(ana), team.browser(ana)
    link = team.link_in(ana.name, stack.ask(assignees=[ana.name]).question)
    *_, oldest = re.findall(r'name="id" value="(\w+)"', laptop.get("/person").text)

    laptop.post("/person", data={"csrf": csrf, "do": "end-sign-in", "id": oldest})

    assert (is_signed_in(phone), is_signed_in(laptop)) == (False, True)
    assert stack.http().get(link).status_code == 403


def test_the_invitation_that_the_admin_saw_is_used_up_with_the_mailed_one(team):
    stack, name = team.stack, unique("ana")
    shown = stack.json("people", "add", name, "--email", f"{name}@example.com")["invitation"]
    ana, admin = stack.http(), stack.http()

    ana.post(team.link_in(name, "You are invited", "signin"))

    assert "has been used" in admin.post(shown).text
    assert (is_signed_in(ana), is_signed_in(admin)) == (True, False)


def test_removing_a_person_lists_their_denials_which_stay(team):
    stack, ana, project = team.stack, team.hire("ana"), unique("shop")
    stack.person.add_rule("Bash", project=project, prefix="npm")
    denial = ana.add_rule("Bash", project=project, prefix="npm publish", deny=True)

    said = stack.run("people", "remove", ana.name).stdout

    assert f"{denial['id']}  Bash commands that start with “npm publish”" in said
    call = {"tool": "Bash", "args": {"command": "npm publish"}}
    assert stack.agent.request(action=call, project=project).rule == denial["id"]
    assert stack.person.get_rule(denial["id"])["status"] == "active"
