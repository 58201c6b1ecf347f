"""Allowing a call from then on, in the inbox."""

import pytest
from playwright.sync_api import expect

from support.inbox import PHONE, button, press, read, row
from support.processes import eventually
from support.stack import unique


@pytest.fixture
def run(site):
    """Asks to run a command, in a project of the test's own."""
    project = unique("shop")

    def asked(command, **fields):
        action = {"tool": "Bash", "args": {"command": command}}
        return site.agent.request(action=action, project=project, key=unique("k"), **fields)

    return asked


def test_sixty_like_calls_are_one_row_and_take_one_answer(site, signed_in, proxy, run):
    first = run("npm test")
    page = signed_in()
    proxy.round_trip = 0.3
    others = [run("npm test") for _ in range(58)] + [run("npm test -- -u")]
    uncovered = run("npm test && npm publish")
    expect(row(page, first)).to_contain_text("59 identical")
    expect(page.locator("#rows > li")).to_have_count(3)
    expect(page.get_by_role("link", name="Answer 59 identical calls together…")).to_be_visible()

    expect(page.locator(".effects dd").first).to_have_text("runs the tests")
    expect(page.locator(".always")).to_contain_text("Also answers 59 other waiting calls.")
    press(page, "a", "Enter")

    expect(page.locator("#toast")).to_contain_text("1 rule made, and 59 other calls answered")
    assert {site.person.get(each.id).authority for each in others} == {"rule"}
    assert [each.id for each in site.person.list()] == [uncovered.id]
    [rule] = site.person.list_rules(project=first.project)
    assert (rule["preset"], rule["expires_at"]) == ("build", None)


def test_identical_calls_push_no_other_question_off_the_page_and_each_needs_its_yes(
    site, signed_in, run
):
    first, second, *_ = (run("make") for _ in range(210))
    other = site.ask()
    page = signed_in()
    expect(page.locator("#rows > li")).to_have_count(2)
    expect(row(page, other)).to_be_visible()

    press(page, "1", "Enter")

    expect(row(page, second)).to_contain_text("209 identical")
    assert site.person.get(first.id).made_rule is None


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no-scripts"])
def test_two_taps_accept_the_offers_that_are_ticked_and_only_with_a_plain_approval(
    site, signed_in, run, scripts
):
    def choosing_the_offers(command):
        asked = run(command)
        page = signed_in(f"/d/{asked.id}", java_script_enabled=scripts, **PHONE)
        page.get_by_text("and always allow").tap()
        return asked, page

    def rules_after(asked):
        eventually(lambda: site.person.get(asked.id).answer)
        return sorted(each["preset"] for each in site.person.list_rules(project=asked.project))

    asked, page = choosing_the_offers("ls")
    page.locator("[name=choice][value='2']").check()
    button(page, "Answer").tap()
    assert rules_after(asked) == []

    asked, page = choosing_the_offers("ls a")
    page.get_by_text("Edit the arguments").tap()
    page.locator("[data-field]").fill("cat .env")
    button(page, "Review changes…").tap()
    expect(page.locator(".second-step")).to_contain_text("No rule is made")
    button(page, "Confirm").tap()
    assert rules_after(asked) == []

    asked, page = choosing_the_offers("ls c > log")
    page.get_by_label("edit (changing").uncheck()
    button(page, "Answer").tap()
    assert rules_after(asked) == ["read"]

    asked, page = choosing_the_offers("npm test > log")
    button(page, "Answer").tap()
    assert rules_after(asked) == ["build", "edit", "read"]


def test_no_rule_is_offered_for_a_destructive_call_and_a_plan_is_markdown(site, signed_in, run):
    plan = {"tool": "ExitPlanMode", "args": {"plan": "# Steps\n\n1. Drop <b>it</b>\n"}}
    planned, destructive = site.agent.request(action=plan), run("rm -rf src")

    page = signed_in(f"/d/{planned.id}")
    expect(page.locator(".arguments li")).to_have_text("Drop <b>it</b>")
    row(page, destructive).click()

    read(page, destructive)
    expect(page.locator(".always")).to_have_count(0)


def test_a_suggestion_is_dismissed_or_accepted_and_its_rule_revoked_from_history(
    site, signed_in, run
):
    for number in range(5):
        asked = site.person.resolve(run(f"cargo check -F '<i>{number}'; report list").id, "Approve")
    by_deadline = site.agent.wait(site.ask(low_risk=True, recommend=1, deadline=0.1).id)
    page = signed_in()

    page.get_by_role("link", name="See the suggested rule").first.click()
    expect(page.get_by_role("link", name="cargo check -F '<i>")).to_have_count(10)
    page.locator("li", has_text="start with “report list”").get_by_text("Dismiss").click()
    expect(page.get_by_role("link", name="cargo check -F '<i>")).to_have_count(5)
    button(page, "Make this rule").click()
    expect(page.get_by_role("status")).to_contain_text("In force")
    used = run("cargo check")
    page.get_by_role("link", name="History").click()
    button(page, f"Revoke {used.rule}").click()

    expect(page.get_by_role("status")).to_contain_text("No longer in force")
    assert site.person.list_rules(project=asked.project) == []
    page.get_by_role("link", name="History").click()
    page.locator(f"a[href='/d/{by_deadline.id}?reverse']").click()
    expect(button(page, "Reverse")).to_be_visible()
