"""The History page: its overview, and that its downloads hold the same decisions."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from support.inbox import PHONE, button, heading, plain_browser, row
from support.stack import unique


def run(site, project, command):
    action = {"tool": "Bash", "args": {"command": command}}
    return site.agent.request(action=action, project=project, key=unique("key"))


@pytest.fixture(scope="module")
def browsers(_site):
    """An admin and an outsider of a private project, with decisions that ended in every way."""
    site = _site.settings(projects={"vault": {"members": ["human"], "agents": ["*"]}})
    ana = site.colleague("ana")
    for project in ("shop", "vault"):
        for number in range(9):
            fields = {"project": project, "urgency": ("high", "low")[number % 2], "labels": ["a"]}
            answered, cancelled, _ = (site.ask(blockers=[unique("w")], **fields) for _ in range(3))
            site.person.resolve(answered.id, 1)
            site.person.cancel(cancelled.id, release=number % 2 == 0)
        site.person.reverse(answered.id, 2)
        site.person.resolve(run(site, project, "mytool check").id, 1, always=True)
        run(site, project, "mytool check")
        chat = "User: We chose MySQL\nUser: We decided to use Redis\nUser: Never cache links"
        site.agent.call("POST", "/v1/track", {"transcript": chat, "save": True, "project": project})
        tracked = site.person.list(status="all", project=project, labels=["decision:tracked"])[0]
        site.person.call("POST", f"/v1/decisions/{tracked.id}/mark", {"state": "not-a-decision"})
    vote = site.ask(assignees=["human", "ana"], quorum=2)
    for voter in (site.person, ana):
        voter.vote(vote.id, 1)
    outsider = site.http(follow_redirects=True)
    outsider.get(ana.call("POST", "/v1/sign-ins")["path"])
    return plain_browser(site)[0], outsider


FILTERS = {
    "status": ["pending", "resolved", "cancelled", "superseded"],
    "project": ["shop", "VAULT"],
    "authority": ["person", "rule", "reported"],
    "resolver": ["human", "Ana"],
    "requestor": ["GASTOWN/crew/db_lead", "human"],
    "assignee": ["ana"],
    "urgency": ["high", "low"],
    "label": ["a"],
    "search": ["which", "mysql", "mytool"],
    "since": ["2020-01-01", "1h"],
    "until": ["2999-01-01"],
}
PAIRS = [(name, value) for name, values in FILTERS.items() for value in values]


@settings(max_examples=40)
@given(filters=st.lists(st.sampled_from(PAIRS), max_size=3).map(dict), who=st.sampled_from([0, 1]))
def test_the_page_and_the_csv_have_the_same_decisions_for_any_filter(browsers, filters, who):
    on_the_page = []
    page = browsers[who].get("/history", params=filters).text
    download = re.search(r'href="(/history.csv.*?)"', page)[1].replace("&amp;", "&")
    while page:
        listing = page.partition('aria-label="Decisions"')[2]
        on_the_page += re.findall(r'<a href="/d/([\w-]+)"', listing)
        older = re.search(r'href="([^"]+)" rel="next"', listing)
        page = older and browsers[who].get(older[1].replace("&amp;", "&")).text

    rows = csv.DictReader(io.StringIO(browsers[who].get(download).text.removeprefix("\ufeff")))

    assert list(dict.fromkeys(row["decision_id"] for row in rows)) == on_the_page[::-1]
    assert filters or len(on_the_page) > 25


def test_the_overview_counts_a_projects_calls_and_offers_a_rule(site, signed_in):
    project = unique("shop")
    for number in range(3):
        site.person.resolve(run(site, project, f"mytool check {number}").id, 1 + (number == 2))
    site.person.resolve(run(site, project, "othertool lint").id, 1, always=True)
    for _ in range(4):
        run(site, project, "othertool lint")
    page = signed_in(f"/history?project={project}", **PHONE)

    def figures(title):
        return " ".join(page.get_by_role("table", name=title).inner_text().split())

    assert figures("Who or what decided").endswith("human 4 50% Rules 4 50%")
    assert figures("Interrupted a person").endswith("Yes 4 50% No 4 50%")
    assert "≤10s 4 100%" in figures("Time to answer")
    most = page.get_by_label("What interrupts most").get_by_role("listitem")
    expect(most).to_contain_text(["3 calls (1 rejected)", "A rule now answers these"])

    page.get_by_text("Make this rule…").click()
    button(page, "Make this rule").click()

    expect(page.get_by_role("status")).to_contain_text("mytool check")
    assert run(site, project, "mytool check 9").authority == "rule"
    page.goto(f"{site.url}/history?project={project}&until=2020-01-01")
    expect(page.get_by_role("table")).to_have_count(0)


def test_the_rows_of_a_project_go_when_its_membership_does(site, signed_in):
    name, project = unique("ana"), unique("secret")
    ana = site.colleague(name)
    site.settings(projects={project: {"members": ["inner"], "agents": ["*"]}})
    site.run("people", "add", name, "--group", "inner")
    opened, listed = (site.ask(project=project, urgency="high") for _ in range(2))
    public = site.ask()
    reading_it, elsewhere = (signed_in(f"/d/{each.id}", ana) for each in (opened, public))
    expect(row(elsewhere, listed)).to_be_visible()

    site.person.call("PUT", f"/v1/people/{name}", {"groups": []})

    for page in (reading_it, elsewhere):
        expect(row(page, listed)).to_have_count(0)
        expect(heading(page)).to_have_text(public.question)
