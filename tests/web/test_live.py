"""What an open page shows of things that happen elsewhere."""

import pytest
from playwright.sync_api import expect

from support.inbox import button, fetched_ahead, heading, plain_browser, press, read, row
from support.processes import eventually
from support.stack import unique


def answered(site, asked, ben):
    ben.resolve(asked.id, 1)


def cancelled(site, asked, ben):
    ben.cancel(asked.id)


def handed_over(site, asked, ben):
    ben.assign(asked.id, [ben.call("GET", "/v1/whoami")["name"]])


def replied(site, asked, ben):
    site.agent.comment(asked.id, "About 1,000")


@pytest.mark.parametrize(
    ("happens", "told", "may_answer"),
    [
        (answered, "Answered by ben-", False),
        (cancelled, "Cancelled by ben-", False),
        (handed_over, "Handed to ben-", False),
        (replied, "wrote: About 1,000", True),
    ],
)
def test_news_shows_in_view_and_moves_nothing(site, signed_in, proxy, happens, told, may_answer):
    asked, ben = site.ask(context="line\n\n" * 60), site.colleague(unique("ben"))
    page = signed_in()
    proxy.round_trip = 0.3
    page.keyboard.type("2rMy reasons")
    rationale = page.get_by_label("Rationale")
    place = rationale.bounding_box()

    happens(site, asked, ben)

    expect(page.locator("#news")).to_contain_text(told)
    expect(page.locator("#news")).to_be_in_viewport()
    assert rationale.bounding_box() == place
    expect(rationale).to_be_focused()
    expect(rationale).to_have_value("My reasons")
    expect(button(page, "Answer")).to_be_enabled(enabled=may_answer)


def test_a_tie_and_a_reversal_are_announced(site, signed_in, latency):
    names = [unique("ana"), unique("ben")]
    ana, ben = map(site.colleague, names)
    asked = site.ask(assignees=names, quorum=2)
    page = signed_in(f"/d/{asked.id}")

    ana.vote(asked.id, 1)
    ben.vote(asked.id, 2)
    page.get_by_role("link", name="The vote is tied", exact=True).click()
    expect(page.get_by_label("Break the tie")).to_be_visible()
    ben.vote(asked.id, 1)
    page.get_by_role("link", name="Answered by").click()
    ben.vote(ana.reverse(asked.id, 2).id, 2)

    page.get_by_role("link", name="no longer stands").click()
    expect(page.locator("#pane .notice").first).to_contain_text("✓ Sessions")


def test_the_away_switch_and_the_count_follow_on_every_page(site, signed_in):
    page = signed_in("/history")

    site.run("away", "off")
    site.ask()
    expect(page.get_by_role("switch")).not_to_be_checked()
    expect(page).to_have_title("(1) History · decide")
    page.get_by_role("switch").click()

    eventually(lambda: site.json("away"), equals={"away": True})


@pytest.mark.parametrize("second_page", [False, True])
def test_an_urgent_question_is_announced(site, signed_in, second_page):
    for _ in range(52 if second_page else 14):
        site.ask()
    page = signed_in()
    if second_page:
        page.get_by_role("link", name="Next page").click()
        expect(page.locator("#rows li")).to_have_count(2)
    first = page.locator("#rows li").first.bounding_box()

    urgent = site.ask(urgency="high")

    expect(page.locator("#urgent")).to_have_text(f"Urgent: {urgent.question}")
    expect(page.locator("#urgent")).to_be_in_viewport()
    assert page.locator("#rows li").first.bounding_box() == first
    page.locator("#urgent a").click()
    read(page, urgent)
    press(page, "1", "Enter")
    expect(page.locator("#urgent")).to_be_empty()


def test_when_a_later_page_is_settled_the_rest_are_shown(site, signed_in):
    asked = [site.ask() for _ in range(51)]
    page = signed_in()
    page.get_by_role("link", name="Next page").click()
    read(page, asked[-1])
    address = page.url

    site.person.resolve(asked[-1].id, 1)

    expect(page.locator("#rows .mine")).to_have_count(50)
    page.goto(address)
    expect(heading(page)).to_have_text(asked[0].question)


def test_a_row_follows_its_agent_and_marks_a_new_reply(site, signed_in):
    site.ask(urgency="high")
    asked, page = site.ask(blockers=[unique("w"), unique("w")]), signed_in()
    page.get_by_label(f"Select {asked.id}").check()

    site.spawn("wait", asked.id, agent=True)
    site.agent.comment(asked.id, "One more thing")

    expect(row(page, asked)).to_contain_text("holds up 2 tasks, 1 agent waiting")
    expect(row(page, asked)).to_contain_text("new reply")
    expect(page.get_by_label(f"Select {asked.id}")).to_be_checked()
    site.person.resolve(asked.id, 2)
    expect(row(page, asked)).to_contain_text("Sessions: collected by its agent")


@pytest.mark.parametrize("fault", ["down", "stalled"])
def test_a_lost_connection_is_shown_and_nothing_is_missed(site, signed_in, proxy, fault):
    site.ask()
    page = signed_in()

    setattr(proxy, fault, True)
    expect(page.locator("#connection")).to_contain_text("Connection lost")
    meanwhile = site.ask()
    setattr(proxy, fault, False)

    expect(row(page, meanwhile)).to_be_visible()
    expect(page.locator("#connection")).to_be_empty()


def test_an_update_holds_only_what_changed(site):
    old, (browser, _) = site.ask(), plain_browser(site)

    with browser.stream("GET", "/live?shown=") as stream:
        messages = stream.iter_text()
        assert old.id in next(messages)
        new = site.ask()
        update = next(each for each in messages if new.id in each)

    assert old.id not in update
    assert len(update) < 3000


def test_someone_who_answers_too_late_sees_the_outcome_and_keeps_their_words(site, signed_in):
    asked, late = site.ask(), signed_in(java_script_enabled=False)
    late.get_by_label("Sessions").check()
    late.get_by_label("Rationale").fill("My reasons")
    site.person.resolve(asked.id, 1)

    button(late, "Answer").click()

    expect(late.locator("#pane .notice.bad")).to_contain_text("already answered by human: JWT")
    expect(late.locator("#pane")).to_contain_text("My reasons")


def test_an_answer_that_is_refused_after_moving_on_is_reported(site, signed_in, proxy):
    first, second = site.ask(), site.ask()
    page = signed_in()
    fetched_ahead(page, second)
    proxy.stalled = True
    site.person.resolve(first.id, 1)

    press(page, "2", "Enter")
    proxy.stalled = False

    expect(page.locator("#failures")).to_contain_text("Not recorded")
    expect(heading(page)).to_have_text(second.question)
