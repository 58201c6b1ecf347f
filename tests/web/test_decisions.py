"""One decision in the pane, or behind a link: what it shows, and what its forms do."""

import json

from playwright.sync_api import expect

from support.inbox import (
    answer_link,
    button,
    heading,
    plain_browser,
    press,
    read,
)
from support.processes import eventually
from support.stack import unique

HOSTILE = (
    '<script>alert(1)</script><img src=x onerror=alert(2)>"><b>x</b> '
    "![i](http://127.0.0.1:9/i.png) [j](javascript:alert(3)) {{7*7}}"
)


def test_each_option_says_what_it_does_and_a_tick_counts_only_for_its_own_option(
    site, signed_in, latency
):
    held, released = (site.ask(options=["Yes", "No"], blockers=[unique("w")]) for _ in "ab")
    page = signed_in()
    tick = page.get_by_role("checkbox", name="Let the work go ahead anyway")
    expect(page.locator("label.option .effect")).to_have_text(
        ["lets the work go ahead", "keeps the work held", "keeps the work held"]
    )

    page.get_by_label("None of these").check()
    tick.check()
    page.get_by_role("radio", name="No keeps").check()
    expect(tick).not_to_be_checked()
    button(page, "Answer").click()
    read(page, released)
    page.get_by_role("radio", name="No keeps").check()
    tick.check()
    button(page, "Answer").click()

    states = [site.agent.wait(each.id, 15).blocks[0]["state"] for each in (held, released)]
    assert states == ["held", "released"]


def test_the_page_shows_every_wording_and_every_word_and_records_a_numeric_label(site, signed_in):
    shared = {"options": ["2", "3", "5"], "topic": unique("t"), "low_risk": True}
    asked = site.ask("How many?", context="|a|b|\n|-|-|\n|1|`ls | wc -l`|", **shared)
    site.as_agent("crew/b").request("What size of pool?", **shared)
    page = signed_in()

    expect(page.locator("#pane")).to_contain_text("`ls | wc -l`")
    expect(page.locator("#pane")).to_contain_text("What size of pool?")
    page.get_by_role("radio", name="5").check()
    page.keyboard.press("Enter")

    assert site.agent.wait(asked.id, 15).answer == "5"


def test_a_person_asks_the_waiting_agent_something_and_then_answers_freely(site, signed_in):
    asked = site.ask()
    model = site.spawn("wait", asked.id, agent=True, env={"CLAUDECODE": "1"})
    script = site.spawn("wait", asked.id, agent=True)
    page = signed_in()

    page.get_by_label("Ask the agent").fill("How many users?")
    page.keyboard.press("Control+Enter")

    assert "How many users?" in model.communicate(timeout=30)[1]
    assert (model.returncode, "How many users?" in script.stderr.readline()) == (7, True)
    eventually(lambda: site.agent.mail()[-1]["body"], contains="How many users?")
    site.run("comment", asked.id, "- about 1,000", agent=True)
    expect(page.locator("#comments")).to_contain_text("- about 1,000")
    expect(page.get_by_label("Ask the agent")).to_have_value("")
    press(page, "Escape", "0")
    expect(page.get_by_label("Your answer")).to_be_focused()
    page.keyboard.type("Use SSO")
    page.keyboard.press("Control+Enter")
    assert script.communicate(timeout=30)[0] == "Use SSO\n"
    assert site.json("list", "--search", "1,000 about")[0]["id"] == asked.id


def test_script_and_markup_in_every_field_stay_text(site, signed_in):
    word = "<svg/onload=alert(4)>"
    asked = site.as_agent(word).request(
        HOSTILE,
        [{"label": HOSTILE, "description": HOSTILE}, "B"],
        context=f"{HOSTILE}\n\n[hidden]: words\n\n|a|\n|-:|\n|b|",
        project=HOSTILE,
        labels=[HOSTILE],
        blockers=[word],
    )
    site.person.comment(asked.id, HOSTILE)
    site.redis.xadd("decide:requests", {"json": json.dumps({HOSTILE: 1, "requested_by": word})})
    page = signed_in()
    expect(heading(page)).to_have_text(HOSTILE)
    expect(page.locator(".context")).to_contain_text("[hidden]: words")
    site.person.resolve(asked.id, answer=HOSTILE, rationale=HOSTILE)

    for path in (f"/d/{asked.id}", "/ops", f"/history?search={HOSTILE[:25]}&label={HOSTILE}"):
        page.goto(site.url + path)
        expect(page.locator("main")).to_contain_text("<script>alert(1)")
        assert page.locator("main :is(script, img, b, [onload], a[href^=javascript])").count() == 0


def test_dead_letters_are_handled_on_the_ops_page(site, signed_in):
    site.redis.delete("decide:dead-letters")
    site.redis.xadd("decide:requests", {"json": "garbage"})
    [first] = eventually(lambda: site.json("dead-letters"))
    page = signed_in()

    site.run("dead-letters", "retry", first["id"])
    eventually(lambda: [each for each in site.json("dead-letters") if each["id"] != first["id"]])
    page.goto(f"{site.url}/ops")
    page.get_by_text("not JSON").click()
    page.get_by_role("button", name="Discard").click()

    eventually(lambda: site.json("dead-letters"), equals=[])


def test_votes_reversals_chains_and_similar_decisions_work_from_the_page(site, signed_in):
    ben = site.colleague(name := unique("ben"))
    site.person.resolve(site.ask("Which queue broker for billing?", ["Kafka", "NATS"]).id, 1)
    panel = {"assignees": ["human", name], "quorum": 2}
    asked = site.ask("Which queue broker for search?", ["Kafka", "NATS"], **panel)
    page = signed_in()
    expect(page.locator("#pane")).to_contain_text("broker for billing? → Kafka")

    page.get_by_label("NATS").check()
    page.get_by_role("button", name="Vote").click()
    expect(page.locator("#votes")).to_contain_text("human: NATS")
    ben.vote(asked.id, 2)
    page.reload()
    page.get_by_text("Reverse this decision").click()
    expect(page.locator("#pane")).to_contain_text("Agents: gastown/crew/db_lead")
    page.get_by_label("Kafka").check()
    page.get_by_role("button", name="Reverse").click()
    expect(page.locator("#pane")).to_contain_text("proposes to reverse")
    ben.vote(site.person.list()[0].id, 1)

    page.reload()
    expect(page.locator("#pane")).to_contain_text("Chain of reversals")
    assert site.agent.wait(asked.id).answer == "Kafka"


def test_a_vote_shows_where_it_stands_and_counts_from_any_tab(site, signed_in, latency):
    asked, _ = site.ask(options=["EU", "US"], quorum=2), site.ask()
    first, second = signed_in(), signed_in()

    for page, key, label in ((first, "1", "EU"), (first, "2", "US"), (second, "1", "EU")):
        read(page, asked)
        press(page, key, "Enter")
        expect(page.locator("#toast")).to_contain_text(f"You voted {label}: 1 of the 2 votes")
        expect(page.locator(".option", has_text="Your vote")).to_contain_text(label)

    assert [each["choice"] for each in site.agent.get(asked.id).votes] == [1]


def test_a_form_that_is_posted_twice_counts_once(site):
    asked, (browser, csrf) = site.ask(quorum=2), plain_browser(site)
    form = {"choice": "1", "csrf": csrf, "once": "from the page"}

    replies = [browser.post(f"/d/{asked.id}/answer", data=form) for _ in range(2)]

    assert [each.status_code for each in replies] == [303, 303]
    assert site.events(asked.id).count("voted") == 1


def test_a_superseded_decision_shows_the_answer_that_stands_first(site, signed_in):
    asked = site.person.resolve(site.ask().id, "JWT")
    site.person.reverse(asked.id, "Sessions")
    page = signed_in()

    for path in (f"/d/{asked.id}", answer_link(site, asked)):
        page.goto(site.url + path)
        expect(page.locator("article .notice").first).to_contain_text("stands: ✓ Sessions")
        expect(page.locator("article")).not_to_contain_text("✓ JWT")
        expect(page.locator("article")).not_to_contain_text("✓ Chosen")


def test_an_answer_by_deadline_says_so_and_delivery_lines_are_folded(site, signed_in):
    asked = site.agent.wait(site.ask(recommend=1, low_risk=True, deadline="1s").id, 30)

    page = signed_in(f"/d/{asked.id}")

    expect(page.locator("#pane .notice")).to_contain_text("the deadline passed")
    expect(page.locator(".timeline .notified").first).to_be_hidden()
    page.locator("#deliveries summary").click()
    expect(page.locator(".timeline .notified").first).to_be_visible()


def test_each_dead_end_is_a_page_that_says_what_to_do(site, signed_in):
    site.colleague(name := unique("ben"))
    asked, page = site.ask(), signed_in()
    site.person.assign(asked.id, [name])
    expected = {
        answer_link(site, asked): f"assigned to {name}, so you cannot answer it",
        "/no/such/page": "There is no page at this address. Go to the inbox",
        "/away": "Go to the inbox",
        "/?view=foo": "It has Mine, All",
        "/history?status=foo": "Choose one from the list",
        answer_link(site, asked, age=8 * 86400): "This link has expired",
    }

    for path, text in expected.items():
        page.goto(site.url + path)
        expect(page.locator("main")).to_contain_text(text)

    page.get_by_role("link", name="Sign in and open the question").click()
    expect(heading(page)).to_have_text(asked.question)
    assert site.http().get("/v1/nothing").json()["code"] == "not-found"


def test_only_an_agents_recommendation_counts_on_the_ops_page(site, signed_in):
    def counted():
        return signed_in("/ops").locator(".share", has_text="as recommended").inner_text()

    asked = site.person.resolve(site.ask(recommend=1).id, 1)
    before = counted()

    site.person.reverse(asked.id, 2)

    assert counted() == before


def test_the_ops_page_stays_true_with_a_table_in_focus_and_with_the_service_gone(site, signed_in):
    site.redis.delete("decide:dead-letters")
    page = signed_in()
    page.goto(f"{site.url}/ops")
    page.locator(".scrolls").first.focus()

    site.redis.xadd("decide:requests", {"json": "garbage"})
    page.get_by_text("1 dead letter could not be applied").wait_for()
    site.redis.delete("decide:dead-letters")
    page.get_by_text("1 dead letter could not be applied").wait_for(state="detached")
    page.context.set_offline(True)

    page.get_by_text("may no longer be true").wait_for()
    assert "All is well" not in page.inner_text("main")
