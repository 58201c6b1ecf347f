"""Restored ticks, scrolling keys, untouched defaults and dropped edits send nothing."""

import pytest
from playwright.sync_api import expect

from support.inbox import PHONE, all_sent, answer_link, button, heading, press, read, row
from support.stack import unique

LONG = "\n\n".join(f"Line {number}" for number in range(80))


def call(site, tool="refund", project=None, **args):
    action = {"tool": tool, "args": args}
    return site.agent.request(action=action, key=unique("key"), project=project)


def answers(site, *asked):
    return [site.agent.wait(each.id, 15).answer for each in asked]


def tick(page, *asked):
    for each in asked:
        page.get_by_label(f"Select {each.id}").check()


def test_back_from_a_batch_ticks_no_other_rows_and_chooses_no_option(site, signed_in):
    first, second, _ = site.ask(), site.ask(), site.ask()
    page = signed_in()
    page.evaluate("document.querySelector('#pane [name=choice]').checked = true")
    tick(page, first, second)
    button(page, "Answer together…").click()
    expect(page.get_by_role("heading", name="Answer 2 questions")).to_be_visible()
    urgent = site.ask(urgency="high")

    page.go_back()

    expect(heading(page)).to_have_text(urgent.question)
    page.wait_for_timeout(300)  # A browser restores a form after the page has loaded.
    expect(page.locator("main :checked")).to_have_count(0)


@pytest.mark.parametrize(
    "schema",
    [{"type": "string", "default": "v1"}, {"properties": {"note": {"type": "string"}}}],
    ids=["a default", "only optional fields"],
)
def test_a_second_enter_sends_no_value_that_was_not_touched(site, signed_in, schema):
    first, wanted = site.ask(urgency="high"), site.agent.request(unique("Which"), input=schema)
    last = site.ask(urgency="low")
    page = signed_in()
    press(page, "1", "Enter")
    read(page, wanted)

    press(page, "Enter")

    expect(page.locator("#toast")).to_contain_text("Not sent")
    assert answers(site, first) == ["JWT"] and site.agent.get(wanted.id).status == "pending"
    press(page, "e", "Enter")
    read(page, last)
    assert site.agent.wait(wanted.id, 15).value == schema.get("default", {})


@pytest.mark.parametrize("how", ["key", "click"])
def test_scrolling_keys_scroll_and_leave_the_choice(site, signed_in, how):
    asked = site.agent.request(action={"tool": "refund", "args": {}}, context=LONG)
    page = signed_in()
    press(page, "2") if how == "key" else page.get_by_label("Reject").click()
    scrolled = page.locator("#pane").evaluate("pane => pane.scrollTop")

    press(page, "ArrowUp", "ArrowLeft", "ArrowUp", "ArrowUp")

    assert page.locator("#pane").evaluate("pane => pane.scrollTop") < scrolled
    press(page, "Enter")
    assert answers(site, asked) == ["Reject"]


def test_arrows_still_choose_for_someone_who_came_by_tab(site, signed_in):
    asked = site.ask()
    page = signed_in()

    press(page, "1", "Tab", "Shift+Tab", "ArrowDown", "Enter")

    assert answers(site, asked) == ["Sessions"]


def test_a_batch_leaves_out_an_edited_call_and_answers_every_identical_one(site, signed_in):
    edited = call(site, amount=5000)
    identical = [call(site, "ship", order=1) for _ in range(3)]
    page = signed_in(f"/d/{edited.id}")
    press(page, "e", "Control+a", "5", "Escape")
    expect(row(page, identical[0])).to_contain_text("3 identical")
    tick(page, edited, identical[0])

    button(page, "Answer together…").click()

    expect(page.locator("main")).to_contain_text("You have edited its arguments")
    page.get_by_label("Approve approves").check()
    button(page, "Answer 3 questions").click()
    assert answers(site, *identical) == ["Approve"] * 3
    assert site.agent.get(edited.id).status == "pending"
    expect(page.get_by_label("Results").get_by_role("listitem")).to_have_count(3)
    assert "/batch/results" in page.url


def test_a_batch_answers_the_largest_group(site, signed_in):
    odd, *alike = site.ask(options=["Red", "Blue"], urgency="high"), site.ask(), site.ask()
    page = signed_in()
    tick(page, odd, *alike)
    button(page, "Answer together…").click()

    page.get_by_label("JWT").check()
    button(page, "Answer 2 questions").click()

    assert answers(site, *alike) == ["JWT", "JWT"]
    assert site.agent.get(odd.id).status == "pending"


def test_enter_leads_through_identical_calls_to_the_last_question(site, signed_in, latency):
    asked = [call(site, order=1) for _ in range(3)] + [site.ask(urgency="low")]
    page = signed_in()
    seen = []

    for _ in asked:
        article = page.locator("#pane article[data-answerable]")
        for earlier in seen:
            expect(article).not_to_have_attribute("data-id", earlier)
        read(page)
        seen.append(article.get_attribute("data-id"))
        press(page, "1", "Enter")

    assert answers(site, *asked) == ["Approve"] * 3 + ["JWT"]


def test_a_schema_becomes_fields_that_show_what_is_allowed(site, signed_in):
    properties = {
        "plan": {"oneOf": [{"const": 1, "title": "Basic"}, {"const": 2, "title": "Gold"}]},
        "regions": {"type": "array", "items": {"enum": ["eu", "us", "asia"]}, "minItems": 1},
        "seats": {"type": "integer", "minimum": 1, "maximum": 50},
        "start": {"type": "string", "format": "date"},
        "at": {"type": "string", "format": "date-time"},
        "notes": {"type": "string"},
        "contact": {"properties": {"mail": {"type": "string", "format": "email"}}},
        "billing": {"properties": {"city": {"type": "string"}}, "required": ["city"]},
    }
    asked = site.agent.request(unique("Which"), input={"properties": properties})
    page = signed_in(f"/d/{asked.id}", permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator("[data-main]")).not_to_contain_text("JSON")
    expect(page.get_by_label("at least 1, at most 50")).to_have_attribute("max", "50")

    page.get_by_label("plan").select_option(label="Gold")
    for region in ("asia", "eu"):
        page.get_by_role("checkbox", name=region).check()
    page.get_by_label("seats").fill("7")
    press(page, "ArrowUp")
    page.get_by_label("start").fill("2030-01-31")
    press(page, "ArrowDown")
    page.get_by_label("plan").dispatch_event("pointerdown")
    page.get_by_label("plan").focus()
    press(page, "ArrowUp", "PageUp", "Home")
    page.get_by_label("date and time").fill("2030-01-31T09:30")
    page.get_by_label("contact.mail").fill("ana@example.com")
    page.get_by_label("notes").focus()
    page.evaluate("navigator.clipboard.writeText('one\\ntwo\\nthree')")
    press(page, "Control+v", "Control+Enter")

    assert site.agent.wait(asked.id, 15).value == {
        "plan": 2,
        "regions": ["eu", "asia"],
        "seats": 7,
        "start": "2030-01-31",
        "at": "2030-01-31T09:30:00Z",
        "notes": "one\ntwo\nthree",
        "contact": {"mail": "ana@example.com"},
    }


def test_answers_that_were_cut_off_share_one_strip_and_lose_nothing(site, signed_in, proxy):
    project = unique("shop")
    asked = [call(site, "Bash", project, command="npm test"), *(site.ask() for _ in range(4))]
    page = signed_in(f"/d/{asked[0].id}", **PHONE)
    for each in asked[1:] + asked[:1]:  # So that the page has each of them.
        press(page, "j") if each is not asked[0] else press(page, *"kkkk")
        read(page, each)
    proxy.down = True

    for each in asked:
        read(page, each)
        press(page, "a" if each.action else "2", "Enter")
        expect(page.locator("#failures")).to_contain_text(each.question)

    expect(page.locator("#failures summary")).to_have_text("5 answers did not go through")
    assert page.locator("#strip").bounding_box()["height"] < 50
    # A page that is left within two seconds of a failure sends that form again by itself.
    page.wait_for_function("() => sessionStorage.getItem('sending human') === '[]'")
    proxy.down = False
    page.goto(f"{proxy.url}/d/{asked[0].id}")
    expect(page.get_by_label("and always allow")).to_be_checked()
    page.locator("#failures summary").click()
    for each in asked:
        expect(page.locator("#failures").get_by_text(each.question)).to_be_visible()
    button(page, "Send again").click()
    assert answers(site, *asked) == ["Approve"] + ["Sessions"] * 4
    assert site.agent.get(asked[0].id).made_rules


def test_the_offers_follow_an_edit(site, signed_in):
    project = unique("shop")
    asked = call(site, "Bash", project, command="mytool check")
    page = signed_in()
    press(page, "a", "e", "Control+a")
    page.keyboard.type("othertool check")
    press(page, "Enter")

    expect(page.get_by_label("The rules that it makes")).to_contain_text("othertool check")
    read(page)
    button(page, "Confirm").click()
    all_sent(page)

    assert site.agent.wait(asked.id, 15).args == {"command": "othertool check"}
    assert call(site, "Bash", project, command="othertool check -v").authority == "rule"
    assert call(site, "Bash", project, command="mytool check").status == "pending"


def test_a_comment_on_an_answer_links_page_keeps_the_choice_and_the_rationale(site, visit):
    asked = site.ask()
    page = visit(site.url + answer_link(site, asked), **PHONE)
    page.get_by_label("Sessions").check()
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was sent")
    page.get_by_label("Rationale").fill("Simpler")
    page.get_by_label("Write to the agent").fill("How many users?")

    button(page, "Send comment").click()

    expect(page.locator("#comments")).to_contain_text("How many users?")
    page.reload()
    button(page, "Answer").click()
    done = site.agent.wait(asked.id, 15)
    assert (done.answer, done.rationale, len(done.comments)) == ("Sessions", "Simpler", 1)


def test_the_current_project_and_every_page_are_in_view_on_a_phone(site, signed_in):
    for number in range(15):
        site.ask(project=f"project-{number:02}")

    page = signed_in("/?project=project-13", **PHONE)

    expect(page.locator("#views [aria-current]")).to_be_in_viewport(ratio=0.99)
    for link in page.get_by_label("Main").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=0.99)


def test_an_offer_that_was_unticked_stays_so_after_an_edit(site, signed_in):
    asked = call(site, "Bash", unique("shop"), command="ls a > log")
    page = signed_in()
    press(page, "a")
    page.get_by_label("edit (changing").uncheck()
    press(page, "e", "End", "2", "Enter")

    expect(page.locator(".second-step").get_by_label("edit (changing")).not_to_be_checked()
    read(page)
    button(page, "Confirm").click()

    assert len(site.agent.wait(asked.id, 15).made_rules) == 1


def test_a_reversal_that_would_drop_an_edit_is_reviewed_first(site, signed_in):
    asked = site.person.resolve(call(site, amount=5000).id, "Approve", args={"amount": 50})
    page = signed_in(f"/d/{asked.id}?reverse")
    page.locator("#reverse-form [name=choice]").first.check()

    button(page, "Reverse").click()

    expect(page.locator(".second-step")).to_contain_text("approved an edit")
    assert site.agent.get(asked.id).status == "resolved"
