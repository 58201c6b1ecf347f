"""Only what the person meant is recorded, however slow the network is."""

import re

import pytest
from playwright.sync_api import expect

from support.inbox import PHONE, all_sent, burst, button, fetched_ahead, press, read
from support.processes import eventually
from support.stack import unique


def test_a_question_that_arrives_during_a_search_takes_no_key(site, signed_in, latency):
    page = signed_in()
    page.keyboard.type("/billing-")

    asked = site.ask()
    read(page, asked)
    page.keyboard.type("42")

    expect(page.get_by_role("searchbox")).to_have_value("billing-42")
    press(page, "Enter")
    page.wait_for_url(re.compile("search=billing-42"))
    assert site.agent.get(asked.id).status == "pending"


def test_keys_that_were_on_their_way_do_not_answer_an_arrival(site, signed_in, latency):
    page = signed_in()
    # The keys come as the placeholder appears, and again with the question itself.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (document.querySelector("#answer-form")) observer.disconnect();
        for (const key of ["2", "Enter"]) {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        }
    }).observe(document.querySelector("#pane"), {childList: true, subtree: true})""")

    read(page, asked := site.ask())
    page.wait_for_timeout(1500)  # For an answer, had one been sent.

    expect(page.get_by_label("Sessions")).not_to_be_checked()
    assert site.agent.get(asked.id).status == "pending"


@pytest.mark.parametrize("alone", [True, False], ids=["alone", "before-another"])
def test_an_answer_is_fixed_when_enter_is_pressed(site, signed_in, latency, alone):
    asked, others = site.ask(), [] if alone else [site.ask()]
    page = signed_in()
    site.agent.comment(asked.id, "This starts a refresh.")

    burst(page, "1", "Enter", "2", "Enter")

    assert site.agent.wait(asked.id, 15).answer == "JWT"
    all_sent(page)
    assert [each.id for each in site.person.list()] == [each.id for each in others]


def test_words_typed_after_r_are_all_the_rationale(site, signed_in, latency):
    asked, other = site.ask(), site.ask()
    page = signed_in()
    site.agent.comment(asked.id, "This starts a refresh.")

    page.keyboard.type("1rjust for v2", delay=90)
    expect(page.locator("#comments")).to_contain_text("starts a refresh")
    page.keyboard.type(", ok")
    press(page, "Control+Enter")

    done = site.agent.wait(asked.id, 15)
    assert (done.answer, done.rationale) == ("JWT", "just for v2, ok")
    assert site.agent.get(other.id).status == "pending"


def test_words_typed_before_a_question_has_loaded_do_nothing(site, signed_in, proxy):
    asked = [site.ask() for _ in range(8)]
    page = signed_in()
    proxy.stalled = True

    press(page, *"jjjjj")
    expect(page.locator("#pane")).to_contain_text(f"Loading “{asked[5].question}”")
    burst(page, *"rkeep v2", "Enter")
    proxy.stalled = False

    read(page, asked[5])
    assert len(site.person.list()) == 8


@pytest.mark.parametrize("pause_ms", [0, 900])
def test_a_second_enter_does_not_send_the_next_questions_draft(site, signed_in, latency, pause_ms):
    first, second = site.ask(), site.ask()
    page = signed_in()
    press(page, "j")
    read(page, second)
    press(page, "2", "k")
    read(page, first)

    press(page, "1", "Enter")
    page.wait_for_timeout(pause_ms)
    press(page, "Enter")

    assert site.agent.wait(first.id, 15).answer == "JWT"
    all_sent(page)
    assert site.agent.get(second.id).status == "pending"
    read(page, second)
    press(page, "2", "Enter")
    assert site.agent.wait(second.id, 15).answer == "Sessions"


def test_keys_do_not_wait_for_a_network_that_hangs(site, signed_in, proxy):
    first, second = site.ask(), site.ask()
    page = signed_in()
    fetched_ahead(page, second)
    proxy.stalled = True

    press(page, "1", "Enter")
    assert page.locator("#toast").text_content().startswith("Sending")
    read(page, second)
    press(page, "2", "Enter")
    assert page.locator("#answer-form").get_attribute("aria-busy") == "true"

    proxy.stalled = False
    assert [site.agent.wait(each.id, 15).answer for each in (first, second)] == ["JWT", "Sessions"]


def test_an_answer_that_did_not_arrive_is_reported_and_kept(site, signed_in, proxy):
    first, second = site.ask(), site.ask()
    page = signed_in()
    fetched_ahead(page, second)
    proxy.down = True

    page.keyboard.type("2rMy reasons")
    press(page, "Control+Enter")
    expect(page.locator("#failures")).to_contain_text("Not confirmed")
    proxy.down = False
    page.locator("#failures a").click()
    read(page, first)
    press(page, "Enter")

    done = site.agent.wait(first.id, 15)
    assert (done.answer, done.rationale) == ("Sessions", "My reasons")


def test_a_destructive_answer_needs_a_deliberate_step(site, signed_in, latency):
    work, command = unique("w"), "x" * 3000 + " THE-END"
    asked = site.ask("Run rm -rf?", ["Yes", "No"], context=f"```\n{command}\n```", blockers=[work])
    page = signed_in()

    press(page, "1", "Enter")
    expect(page.locator(".second-step")).to_contain_text("This answer lets the work go ahead")
    read(page)
    press(page, "Enter", "Enter")

    expect(page.locator("#pane pre")).to_contain_text("THE-END")
    assert page.locator("#pane pre").evaluate("each => each.scrollWidth <= each.clientWidth")
    assert site.agent.get(asked.id).status == "pending"
    press(page, "Space", "Enter")
    assert site.agent.wait(asked.id, 15).blocks[0]["state"] == "released"


def test_going_back_and_choosing_again_clears_a_release(site, signed_in, latency):
    asked = site.ask(options=["Maybe", "No"], kind=None, context="rm -rf /", blockers=[unique("w")])
    page = signed_in()
    tick = page.get_by_role("checkbox", name="Let the work go ahead anyway")
    press(page, "1")
    tick.check()
    press(page, "Enter")
    expect(page.locator(".second-step")).to_contain_text("lets the work go ahead")

    page.get_by_role("link", name="Go back").click()
    read(page)
    press(page, "2")
    expect(tick).not_to_be_checked()
    press(page, "1")
    expect(tick).not_to_be_checked()
    press(page, "2", "Enter")
    expect(page.locator(".second-step")).to_contain_text("keeps the work held")
    read(page)
    press(page, "Space", "Enter")
    assert site.agent.wait(asked.id, 15).blocks[0]["state"] == "held"

    button(page, "Release the held work").click()
    expect(page.locator(".second-step")).to_contain_text("Let this work go ahead")
    read(page)
    press(page, "Space", "Enter")
    eventually(lambda: site.agent.get(asked.id).blocks[0]["state"], equals="released")


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no-scripts"])
def test_own_words_that_were_unticked_are_not_sent(site, signed_in, scripts):
    asked = site.ask(multiple=True)
    page = signed_in(java_script_enabled=scripts)

    page.get_by_label("Something else").check()
    page.get_by_label("Your answer").fill("Hidden words")
    page.get_by_label("Something else").uncheck()
    press(page, "Enter")

    expect(page.locator("main")).to_contain_text("Choose an option")
    assert site.agent.get(asked.id).status == "pending"


def test_every_option_has_a_key_and_page_down_scrolls_the_context(site, signed_in):
    asked = site.ask(options=[f"Choice {n}" for n in range(1, 21)], context="line\n\n" * 200)
    page = signed_in()

    def has_scrolled():
        press(page, "PageDown")  # On a busy machine, an early press can have no effect.
        return page.evaluate("document.querySelector('#pane').scrollTop > 100")

    read(page, asked)
    eventually(has_scrolled)
    keys = page.locator(".option kbd").all_text_contents()[:20]
    for number, key in enumerate(keys, 1):
        press(page, key)
        expect(page.get_by_role("radio", name=f"Choice {number}", exact=True)).to_be_checked()
    press(page, "Enter")

    assert site.agent.wait(asked.id, 15).answer == "Choice 20"


def test_keys_do_not_answer_a_question_that_the_list_hides(site, signed_in):
    asked, page = site.ask(), signed_in(**PHONE)

    press(page, "1", "Enter", "j")
    read(page, asked)

    expect(page.get_by_label("JWT")).not_to_be_checked()
    assert site.agent.get(asked.id).status == "pending"


def with_a_draft_on_the_second(site, signed_in, **fields):
    first, second = site.ask(), site.ask(**fields)
    page = signed_in()
    press(page, "j")
    read(page, second)
    press(page, "1", "k")
    read(page, first)
    return page, first, second


def test_repeated_clicks_do_not_send_the_next_questions_draft(site, signed_in):
    page, _, second = with_a_draft_on_the_second(site, signed_in)
    press(page, "2")
    box = button(page, "Answer").bounding_box()

    for pause_ms in (220, 220, 450, 450):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        page.wait_for_timeout(pause_ms)

    assert [each.id for each in site.person.list()] == [second.id]


def test_a_draft_is_not_sent_by_the_enter_that_loaded_its_page(site, signed_in):
    asked, page = site.ask(multiple=True), signed_in()
    press(page, "1", "2")
    with page.expect_request("**/live?*"):
        page.reload()

    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("what you chose earlier")
    press(page, "1", "Enter")

    assert site.agent.wait(asked.id, 15).answer == "JWT, Sessions"


def test_a_comment_stays_a_comment_when_a_second_step_arrives(site, signed_in, latency):
    site.ask(urgency="high")
    risky = site.ask(kind="destructive")
    page = signed_in(f"/d/{risky.id}")

    press(page, "1", "Enter", "c")
    page.keyboard.type("is a backup 2 hours old ok", delay=60)

    expect(page.locator(".second-step")).to_be_visible()
    expect(page.get_by_label("Ask the agent")).to_have_value("is a backup 2 hours old ok")


def test_a_second_step_shows_its_own_tabs_words(site, signed_in):
    site.ask(kind="destructive")
    page = signed_in()
    page.keyboard.type("2rMine")
    tab = page.context.new_page()
    with tab.expect_request("**/live?*"):
        tab.goto(page.url)
    tab.get_by_label("Rationale").fill("The other tab's")

    press(page, "Control+Enter")

    expect(page.locator(".second-step textarea")).to_have_value("Mine")


def test_a_key_does_not_change_a_vote_that_is_on_its_way(site, signed_in, proxy):
    site.ask(quorum=2)
    page = signed_in()
    proxy.stalled = True

    press(page, "1", "Enter", "2")

    assert page.get_by_label("JWT").is_checked()
    assert "already on its way" in page.locator("#toast").text_content()
    proxy.stalled = False
    expect(page.locator("#toast")).to_contain_text("You voted JWT")


def test_a_refusal_is_told_even_if_the_person_has_left_the_page(site, signed_in, proxy):
    asked, page = site.ask(), signed_in()
    proxy.stalled = True
    site.person.resolve(asked.id, 1)
    press(page, "2", "Enter")

    page.goto("about:blank")
    proxy.stalled = False
    page.goto(proxy.url)
    expect(page.locator("#failures")).to_contain_text("Not recorded")
    page.reload()
    page.locator("#failures a").click()

    expect(page.locator("#failures")).to_be_empty()
