"""Which questions a person is shown, and how they find others."""

import re

import pytest
from playwright.sync_api import expect

from support.inbox import button, fetched_ahead, heading, press, read, row
from support.stack import unique


def tabs(page):
    return page.locator("#views a")


def test_each_view_has_its_count_and_mine_holds_what_i_can_answer_now(site, signed_in):
    ben = site.colleague(name := unique("ben"))
    mine = [site.ask(project="Shop"), site.ask(assignees=["human", name], project="shop")]
    mine.append(site.ask(quorum=2, project="a b"))
    ben.vote(mine[-1].id, 1)
    site.ask(assignees=[name], project="x")
    site.person.vote(site.ask(quorum=2, project="x").id, 1)
    site.ask(after=[mine[0].id])

    page = signed_in()

    held = re.compile(r"Held work \d+")
    expect(tabs(page)).to_have_text(["Mine 3", "All 5", held, "a b 1", "shop 2", "x 2"])
    expect(page.locator("#rows .question")).to_have_text([each.question for each in mine])
    expect(page).to_have_title("(3) Inbox · decide")
    expect(tabs(signed_in(person=ben)).first).to_have_text("Mine 4")
    viewer = signed_in(person=site.colleague(unique("vi"), "viewer"))
    expect(viewer.locator("#views [aria-current]")).to_have_text("All 5")
    expect(viewer.locator("#pane")).to_contain_text("you can read this but not answer it")


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no-scripts"])
def test_a_view_lasts_through_answering(site, signed_in, scripts):
    first, _, second = (site.ask(project=name) for name in ("shop", "other", "shop"))
    page = signed_in("/?project=SHOP", java_script_enabled=scripts)

    page.get_by_label("JWT").check()
    button(page, "Answer").click()

    page.wait_for_url(f"**/d/{(second if scripts else first).id}?project=shop")
    expect(page.locator("#views [aria-current]")).to_have_text("shop 1")
    expect(page.locator("#rows .mine .question")).to_have_text([second.question])


def test_someone_elses_question_says_why_and_is_skipped(site, signed_in, latency):
    site.colleague(name := unique("ben"))
    first, theirs, last = site.ask(), site.ask(assignees=[name]), site.ask()
    page = signed_in("/?view=all")

    press(page, "1", "Enter")
    read(page, last)
    press(page, "k")

    read(page, theirs)
    expect(page.locator("#pane")).to_contain_text(f"assigned to {name}, so you cannot answer")
    assert site.agent.wait(first.id, 15).answer == "JWT"


def test_held_work_is_said_and_listed(site, signed_in):
    work = [unique("w") for _ in range(5)]
    asked = site.ask(options=["Drop it", "Keep it"], approve=1, blockers=work)
    page = signed_in()

    press(page, "2", "Enter")
    expect(page.locator("#toast")).to_contain_text("Keep it · 5 tasks held")
    page.get_by_role("link", name="Held work").click()

    expect(row(page, asked)).to_contain_text(f"holds 5 tasks ({', '.join(work)})")
    row(page, asked).click()
    button(page, "Release the held work").click()
    expect(page.locator("#toast")).to_contain_text("The work is released")


def test_search_finds_projects_topics_and_people_in_any_case(site, signed_in):
    project, topic, name = unique("shop"), unique("runner"), unique("Ben")
    ben = site.colleague(name)
    asked = site.as_agent(agent := unique("crew/a")).request(
        "Which?", ["A", "B"], project=project, topic=topic
    )
    ben.resolve(asked.id, 1)
    page = signed_in()

    searches = [f"search={each.swapcase()}" for each in (project, topic, name, agent)]
    for query in (*searches, f"project={project.title()}"):
        page.goto(f"{site.url}/history?{query}")
        expect(page.locator(".found a")).to_have_text(["Which?"])


def test_history_filters_and_pages_have_linkable_urls(site, signed_in):
    project = unique("project")
    for number in range(55):
        site.person.resolve(site.ask(f"Old {number}?", project=project).id, 1)
    page = signed_in()

    page.keyboard.press("/")
    page.keyboard.type("old")
    page.keyboard.press("Enter")
    page.get_by_label("Project").fill(project)
    page.get_by_label("To (UTC)").fill(site.ask().created_at[:10])
    page.get_by_role("button", name="Find").click()
    page.wait_for_url(re.compile(f"project={project}"))
    page.get_by_role("link", name="Older").click()
    page.wait_for_url(re.compile("cursor="))
    page.reload()

    expect(page.locator(".found a")).to_have_text([f"Old {n}?" for n in range(4, -1, -1)])


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no-scripts"])
def test_several_questions_are_answered_together_each_with_its_own_result(site, signed_in, scripts):
    plain, reordered, late = site.ask(), site.ask(options=["Sessions", "JWT"]), site.ask()
    unlike, risky = site.ask(options=["A", "B"]), site.ask(kind="destructive")
    page = signed_in(java_script_enabled=scripts)
    expect(row(page, risky).get_by_role("checkbox")).to_have_count(0)
    for each in (plain, reordered, late, unlike):
        page.get_by_label(f"Select {each.id}").check()

    button(page, "Answer together…").click()
    page.wait_for_url("**/batch?*")
    page.goto(f"{page.url}&id={risky.id}")
    expect(page.locator(".notice li")).to_contain_text(["options differ", "destructive"])
    site.person.resolve(late.id, "JWT")
    page.get_by_label("Sessions").check()
    page.get_by_label("Rationale").fill("All alike")
    button(page, "Answer 3 questions").click()

    results = page.get_by_label("Results").locator("p")
    expect(results).to_contain_text(["✓ Sessions", "✓ Sessions", "already answered"])
    found = [site.agent.get(each.id) for each in (plain, reordered, late, unlike, risky)]
    assert [each.answer for each in found] == ["Sessions", "Sessions", "JWT", None, None]
    assert found[1].rationale == "All alike"


def test_questions_are_selected_by_keyboard(site, signed_in):
    asked, page = [site.ask(), site.ask()], signed_in()
    fetched_ahead(page, asked[1])

    press(page, "x", "j", "x", "X")

    expect(page.locator(".member > h2")).to_have_text([each.question for each in asked])


def test_a_person_asks_from_a_template(site, signed_in):
    page = signed_in()
    page.get_by_role("link", name="Ask", exact=True).click()
    page.get_by_role("link", name="deploy-approval").click()
    page.get_by_label("service").fill("shop")
    page.get_by_label("version").fill("v2")
    page.get_by_label("Project").fill("p" * 201)

    button(page, "Ask").click()
    expect(page.locator("main [role=alert]")).to_contain_text("The project has 201 characters")
    page.get_by_label("Project").fill("shop")
    button(page, "Ask").click()

    expect(heading(page)).to_have_text("Deploy shop v2 to production?")
    [asked] = site.person.list()
    assert (asked.kind, asked.project, asked.requested_by) == ("destructive", "shop", "human")
