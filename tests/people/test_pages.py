"""The pages for people and teams, read and sent as a browser without scripts does."""

import html
import re

import pytest

from decide.client import Conflict
from support.processes import eventually
from support.stack import unique

SETTINGS = {"projects": {"vault": {"members": ["human", "keyholders"], "agents": ["*"]}}}


class Browser:
    def __init__(self, team, person):
        self.http, self.csrf = team.browser(person)
        self.http.follow_redirects = True

    def get(self, path, **query):
        return text_of(self.http.get(path, params=query or None))

    def post(self, path, status=200, **fields):
        self.reply = self.http.post(path, data={"csrf": self.csrf, **fields})
        assert self.reply.status_code == status, text_of(self.reply)
        return text_of(self.reply)

    def confirm(self, **more):
        """Sends the form that the last reply holds."""
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.reply.text)
        fields = {name: html.unescape(value) for name, value in hidden if name != "next"}
        return self.post(str(self.reply.url), **fields | {"confirmed": "1"} | more)


def text_of(reply):
    main = reply.text[reply.text.index("<main") :]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", main)).split())


@pytest.fixture
def admin(team):
    return Browser(team, team.stack.person)


def person_page(name):
    return f"/person?name={name}"


@pytest.mark.parametrize("name", ["zoe", "Dee Smith", "{address}"])
def test_people_are_picked_from_a_list_and_an_unknown_name_is_refused(team, admin, name):
    ana = team.hire("ana", groups=["leads"])
    name = name.format(address=f"{ana.name}@example.com")
    asked = team.stack.ask()
    template = {"variable:service": "shop", "variable:environment": "prod", "assignees": name}

    for path in (f"/d/{asked.id}", "/ask/deploy-approval"):
        offered = re.findall(r'name="(?:names|assignees)" value="(.*?)"', admin.http.get(path).text)
        assert {"leads", ana.name} <= set(offered)
    assert "Nobody is called" in admin.post(f"/d/{asked.id}/assign", 422, names=name)
    assert "Nobody is called" in admin.post("/ask/deploy-approval", 422, **template)

    admin.post(f"/d/{asked.id}/assign", names=[ana.name, "human"])
    assert team.stack.agent.get(asked.id).assignees == [ana.name, "human"]


def test_a_corrected_address_is_announced_and_gets_an_invitation_that_can_be_resent(team, admin):
    name, right = unique("ana"), unique("right")
    assert "is queued for" in admin.post("/people", name=name, email=f"{name}@example.com")
    team.link_in(name, "invited", "signin")

    before = admin.post(person_page(name), do="save", email=f"{right}@example.com")

    assert "stop working" in before and f"An invitation is mailed to {right}@" in before
    assert team.mail_to(right) == []
    assert "Saved." in admin.confirm()
    team.link_in(right, "invited", "signin")
    admin.post(person_page(name), do="invite")
    eventually(lambda: len(team.mail_to(right)), equals=2)


@pytest.mark.parametrize("change", [{"role": "viewer", "groups": "keyholders"}, {"role": "human"}])
def test_questions_that_a_change_would_strand_are_named_first_and_handed_on(team, admin, change):
    ana, ben = (team.hire(name, groups=["keyholders"]) for name in ("ana", "ben"))
    stranded = team.stack.ask(project="vault", assignees=[ana.name])
    shared = team.stack.ask(project="vault", assignees=[ana.name, ben.name])

    before = admin.post(person_page(ana.name), do="save", email=f"{ana.name}@example.com", **change)

    assert stranded.question in before and shared.question not in before
    assert ana.get(stranded.id).assignees == [ana.name]
    assert f"{stranded.question} is now for {ben.name}" in admin.confirm(to=ben.name)
    assert ben.resolve(stranded.id, 1).status == "resolved"


def test_a_cover_gets_what_is_waiting_and_a_closed_project_is_named(team):
    ana, ben = team.hire("ana", groups=["keyholders"]), team.hire("ben")
    waiting = team.stack.ask(assignees=[ana.name])
    private = team.stack.ask(assignees=[ana.name], project="vault")
    team.link_in(ana.name, private.question)
    page = Browser(team, ana)

    before = page.post("/person", do="cover", by=ben.name, until="2099-01-31")

    assert waiting.question in before and private.question not in before
    assert "stay uncovered" in before and "vault" in before
    assert "are uncovered" in page.confirm()
    team.link_in(ben.name, waiting.question)
    assert team.mail_to(ben.name, private.question) == []
    assert len(team.mail_to(ana.name, waiting.question)) == 1
    assert f"hand-over,{ana.name},{ana.name}" in ana.export(search=waiting.question).decode()


def test_the_preview_of_a_cover_names_no_question_of_a_project_that_was_lost(team):
    ana, ben = (team.hire(name, groups=["keyholders"]) for name in ("ana", "ben"))
    private = team.stack.ask(assignees=[ana.name, "human"], project="vault")
    team.stack.person.call("PUT", f"/v1/people/{ana.name}", {"groups": []})

    before = Browser(team, ana).post("/person", do="cover", by=ben.name, until="2099-01-31")

    assert private.question not in before and "0 waiting questions" in before


def test_a_mailed_sign_in_link_opens_the_question_in_any_browser(team):
    ana, asked = team.hire("ana"), team.stack.ask()
    team.stack.http().post("/signin-by-mail", data={"who": ana.name, "next": f"/d/{asked.id}"})
    [letter] = eventually(lambda: team.mail_to(ana.name, "sign-in link"))
    link = re.search(r"/signin/\S+", letter)[0]
    elsewhere = team.stack.http()

    then = re.search(r'name="next" value="(.*?)"', elsewhere.get(link).text)[1]

    assert elsewhere.post(link, data={"next": then}).headers["location"] == f"/d/{asked.id}"


def test_a_removal_is_reported_once_and_a_reload_repeats_nothing(team, admin):
    ana = team.hire("ana")

    assert f"{ana.name} is removed" in admin.post(person_page(ana.name), do="remove", to="human")

    assert admin.reply.request.method == "GET"
    again = admin.get(str(admin.reply.url))
    assert "is removed" not in again and again.count(f"Person removed: {ana.name}") == 1
    assert "Remove human" not in admin.get("/person")


def test_no_person_is_added_under_a_working_agents_address(team, admin):
    address = unique("mayor")
    agent = team.stack.as_agent(address)
    agent.request("Which?", ["A", "B"])

    assert "An agent has been asking" in admin.post("/people", 409, name=address.upper())
    with pytest.raises(Conflict, match="An agent has been asking"):
        team.stack.token(address, "human")

    assert agent.request("And now?", ["A", "B"]).status == "pending"


@pytest.mark.parametrize("refusal", ["550 No such user", "451 Try later"])
def test_an_invitation_that_is_refused_is_said_on_the_page_and_in_the_status(team, admin, refusal):
    name = unique("ana")
    team.smtp.refusing = refusal

    admin.post("/people", name=name, email=f"{name}@example.com")

    eventually(
        lambda: admin.get(person_page(name)), contains=f"the mail server answered {refusal[:3]}"
    )
    assert not team.stack.json("status")["ok"]
    ops = admin.get("/ops")
    assert "Retry deliveries now" in ops and "`" not in ops and "--retry" not in ops
    team.smtp.refusing = False
    assert "Trying again" in admin.post("/ops/retry")
    eventually(lambda: admin.get(person_page(name)), contains="An invitation was mailed")


def test_sign_ins_are_told_apart_by_device_and_last_use(team):
    ana = team.hire("ana")
    phone = team.stack.http(follow_redirects=True)
    phone.headers["User-Agent"] = (
        "Mozilla/5.0 (Android 14; Mobile; rv:130.0) Gecko/130.0 Firefox/130.0"
    )
    phone.get(ana.call("POST", "/v1/sign-ins")["path"])

    assert re.search(
        r"Firefox Mobile on Android, last used \d+s ago", Browser(team, ana).get("/person")
    )


def test_one_malformed_template_leaves_the_others_working(team, admin):
    broken = team.stack.home / "settings" / "templates" / "broken.json"
    broken.parent.mkdir()
    broken.write_text("{")

    listing = admin.get("/ask")

    assert "deploy-approval" in listing and "mends them: broken" in listing
    assert "The template broken cannot be used" in team.stack.run("status").stdout
    assert "Ask" in admin.get("/ask/deploy-approval")
    broken.unlink()


def test_a_reversal_is_said_at_the_top_and_each_voter_sees_what_it_touches(team, admin):
    ana, ben, cy = (team.hire(name) for name in ("ana", "ben", "cy"))
    panel = {"assignees": [ana.name, ben.name, cy.name], "quorum": 2}
    old = team.stack.ask(options=["A", "B", "C"], blockers=[unique("w")], **panel)
    follower = team.stack.ask(after=[old.id], blockers=[unique("w")])
    team.link_in(cy.name, old.question)
    for voter in (ana, ben):
        voter.vote(old.id, "A")

    new = ana.reverse(old.id, "B")

    assert "has proposed a reversal" in admin.get(f"/d/{old.id}").partition("✓")[0]
    for page in (Browser(team, ben).get(f"/d/{new.id}"), linked_page(team, cy, new)):
        assert "it stands: A" in page
        assert all(each in page for each in (follower.question, *old.blockers, *follower.blockers))
    ben.vote(new.id, "A")
    cy.vote(new.id, "C")
    assert "The vote is tied" in admin.get(f"/d/{new.id}").partition("Choose one")[0]
    cy.vote(new.id, "A")
    assert "which was outvoted" in admin.get(f"/d/{old.id}").partition("✓")[0]


def linked_page(team, person, decision):
    eventually(lambda: len(team.mail_to(person.name, decision.question)), until=lambda n: n > 1)
    link = team.link_in(person.name, decision.question)
    return text_of(team.stack.http().get(link))


def test_the_second_of_two_corrections_is_a_conflict(team):
    ana, ben = Browser(team, team.hire("ana")), Browser(team, team.hire("ben"))
    project = unique("shop")
    body = {"transcript": "User: We chose MySQL", "save": True, "project": project}
    team.stack.agent.call("POST", "/v1/track", body)
    [seen] = team.stack.person.list(status="all", project=project)
    form = {"state": "current", "revision": seen.revision}

    ana.post(f"/tracked/{seen.id}", content="Use MariaDB", **form)
    ana.post(f"/tracked/{seen.id}", content="Use MariaDB 11", **form)

    assert "Use MariaDB 11" in ben.post(f"/tracked/{seen.id}", 409, content="Use Oracle", **form)
    assert team.stack.person.get(seen.id).question == "Use MariaDB 11"


def test_history_matches_groups_ignores_case_names_mistakes_and_shows_dates(team, admin):
    group, address = unique("leads"), unique("Shop/Backend")
    ana = team.hire("ana", groups=[group])
    asked = team.stack.as_agent(address).request(unique("Which"), ["A", "B"], assignees=[group])
    done = ana.resolve(asked.id, "A")

    for query in ({"assignee": group}, {"resolver": group.upper()}, {"requestor": address.lower()}):
        listed = admin.get("/history", **query)
        assert "1 decision," in listed and done.resolved_at[:10] in listed

    assert "starts after it ends" in admin.get("/history", since="2030-02-01", until="2030-01-01")
    assert f"Did you mean {group}" in admin.get("/history", assignee=group[:-1])


def test_decided_without_you_has_agents_answers_and_marks_what_is_new(team):
    page, helper = (
        Browser(team, team.hire("ana")),
        team.stack.client(team.stack.token("crew/lead", "agent")),
    )
    helper.resolve(team.stack.ask(assignees=["crew/lead"], low_risk=True).id, 1)

    assert "new since your last visit 1 question by the agent crew/lead" in page.get("/history")
    assert "new since" not in page.get("/history")


def test_a_refusal_gives_advice_that_works_on_a_page(team):
    ana, ben = team.hire("ana"), team.hire("ben")
    asked = team.stack.ask(assignees=[ana.name])
    page = Browser(team, ben)

    refusals = page.post(f"/d/{asked.id}/answer", 403, choice=1) + page.get("/d/zzzzzz")

    assert "“Hand it over”" in refusals and "See the History page." in refusals
    assert "`" not in refusals and "decide " not in refusals


def test_an_address_without_a_mail_account_is_said_on_the_page_and_in_the_status(team, admin):
    ana = team.hire("ana")

    team.stack.settings(**SETTINGS)

    eventually(lambda: admin.get(person_page(ana.name)), contains="No e-mail reaches")
    assert "Add `smtp`" in team.stack.run("status", "--check", code=1).stdout
    team.settings(**SETTINGS)
