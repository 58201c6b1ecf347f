import json
import re

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.processes import eventually
from support.stack import unique

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
HOSTILE = (
    '<script>alert(1)</script><img src=x onerror=alert(2)>"><b>x</b> '
    "![i](http://127.0.0.1:9/i.png) [j](javascript:alert(3)) {{7*7}}"
)


def heading(page):
    return page.locator("#pane h1")


def test_a_link_signs_in_once_with_a_guarded_cookie(site, visit):
    url = re.search(r"http\S+/signin/\S+", site.log)[0]

    page = visit(url)

    expect(page.locator(".empty")).to_contain_text("decide request")
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    expect(visit(url).get_by_role("alert")).to_contain_text("has been used")
    assert "/signin?next=" in visit(f"{site.url}/d/{site.ask().id}").url
    site.run("open", agent=True, code=4)


def test_an_invitation_survives_a_scanner_and_can_be_revoked(site, visit):
    name = unique("ana")
    url = site.json("invite", name)["url"]
    httpx.get(url)

    page = visit(url, **PHONE)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name=f"Sign out {name}")).to_be_visible()

    site.run("token", "revoke", name)
    # The open page notices and goes to the sign-in page itself, which would cut a `goto` short.
    tab = page.context.new_page()
    tab.goto(site.url)
    expect(tab.get_by_role("heading")).to_have_text("Sign in")


def test_a_form_without_its_token_changes_nothing(site):
    asked, browser = site.ask(), site.http(follow_redirects=True)
    inbox = browser.get(site.json("open")["url"])
    form = {"choice": "1", "csrf": re.search(r'name="csrf" value="(\w+)"', inbox.text)[1]}

    refused = [
        browser.post(f"/d/{asked.id}/answer", data={"choice": "1"}),
        browser.post(f"/d/{asked.id}/answer", data=form, headers={"Sec-Fetch-Site": "same-site"}),
        browser.post(f"/v1/decisions/{asked.id}/resolve", json={"choice": 1}),
    ]

    assert [each.status_code for each in refused] == [403, 403, 401]
    assert "default-src 'none'" in inbox.headers["Content-Security-Policy"]
    assert site.agent.get(asked.id).status == "pending"


def test_twenty_decisions_are_cleared_with_two_keys_each_in_ranked_order(site, signed_in):
    plain = [site.ask() for _ in range(17)]
    low, costly = site.ask(urgency="low"), site.ask(blockers=[unique("w"), unique("w")])
    urgent = site.ask(urgency="high", recommend=2, low_risk=True, deadline="2h")
    site.spawn("wait", costly.id, agent=True)
    page = signed_in()
    expect(page.locator("#rows li").nth(1)).to_contain_text("holds up 2 tasks, 1 agent waiting")
    expect(page.locator("#rows li").first).to_contain_text("“Sessions” is chosen in 1h")
    page.keyboard.press("j")
    expect(heading(page)).to_have_text(costly.question)
    page.keyboard.press("k")

    for asked in (urgent, costly, *plain, low):
        expect(heading(page)).to_have_text(asked.question)
        page.keyboard.press("2")
        page.keyboard.press("Enter")

    eventually(lambda: site.person.list(), equals=[])
    assert site.agent.get(low.id).answer == "Sessions"
    expect(page.locator("#rows li").nth(1)).to_contain_text("Sessions: collected by its agent")


def test_an_arrival_moves_nothing_and_the_rationale_goes_to_the_open_decision(site, signed_in):
    opened, page = site.ask(), signed_in()
    page.keyboard.press("1")
    page.keyboard.press("r")
    expect(page.get_by_label("Rationale")).to_be_focused()
    page.keyboard.type("just 2 ")
    place = page.get_by_label("Rationale").bounding_box()

    newer = site.ask(urgency="high")
    expect(page.locator("#rows li").nth(1)).to_contain_text(newer.question)
    page.keyboard.type("keys")
    assert page.get_by_label("Rationale").bounding_box() == place
    for key, question in (("j", newer.question), ("k", opened.question)):
        page.keyboard.press("Escape")
        page.keyboard.press(key)
        expect(heading(page)).to_have_text(question)
    page.keyboard.press("Enter")

    done = site.agent.wait(opened.id, 15)
    assert (done.answer, done.rationale) == ("JWT", "just 2 keys")
    assert site.agent.get(newer.id).status == "pending"


def test_when_two_people_race_the_other_sees_the_outcome_and_keeps_their_words(site, signed_in):
    asked = site.ask()
    first, live, late = signed_in(), signed_in(), signed_in(java_script_enabled=False)
    for page in (live, late):
        page.get_by_label("Sessions").check()
        page.get_by_label("Rationale").fill("My reasons")

    first.get_by_label("JWT").check()
    first.get_by_role("button", name="Answer", exact=True).click()

    expect(live.locator("#overtaken")).to_contain_text("✓ JWT")
    expect(live.get_by_label("Rationale")).to_have_value("My reasons")
    late.get_by_role("button", name="Answer", exact=True).click()
    expect(late.get_by_role("alert")).to_contain_text("already answered by human: JWT")
    expect(late.locator("#pane")).to_contain_text("My reasons")
    assert site.agent.get(asked.id).answer == "JWT"


def test_a_destructive_answer_shows_everything_and_needs_a_deliberate_step(site, signed_in):
    work, command = unique("w"), "x" * 3000 + " THE-END"
    asked = site.ask("Run rm -rf?", ["Yes", "No"], context=f"```\n{command}\n```", blockers=[work])
    page = signed_in()

    page.keyboard.press("1")
    page.keyboard.press("Enter")
    expect(page.locator(".second-step")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")

    expect(page.locator("#pane pre")).to_contain_text("THE-END")
    assert page.locator("#pane pre").evaluate("each => each.scrollWidth <= each.clientWidth")
    assert site.agent.get(asked.id).status == "pending"
    expect(page.locator(".second-step")).to_contain_text("This answer lets the work go ahead")
    page.get_by_label("I have read all of it").check()
    page.keyboard.press("Enter")
    assert site.agent.wait(asked.id, 15).blocks[0]["state"] == "released"


@pytest.mark.parametrize("latency_ms", [0, 400])
def test_each_option_says_what_it_does_and_a_tick_counts_only_for_its_own_option(
    site, signed_in, latency_ms
):
    held, released = (site.ask(options=["Yes", "No"], blockers=[unique("w")]) for _ in "ab")
    page = signed_in()
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    unthrottled = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", unthrottled | {"latency": latency_ms})
    tick = page.get_by_role("checkbox", name="Let the work go ahead anyway")
    expect(page.locator("label.option .effect")).to_have_text(
        ["lets the work go ahead", "keeps the work held", "keeps the work held"]
    )

    page.get_by_label("None of these").check()
    tick.check()
    page.get_by_role("radio", name="No keeps").check()
    expect(tick).not_to_be_checked()
    page.get_by_role("button", name="Answer", exact=True).click()
    expect(heading(page)).to_have_text(released.question)
    page.get_by_role("radio", name="No keeps").check()
    tick.check()
    page.get_by_role("button", name="Answer", exact=True).click()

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
    expect(page.locator(".timeline")).to_contain_text("- about 1,000")
    page.keyboard.press("0")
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


def test_the_away_switch_and_dead_letters_work_from_the_pages(site, signed_in):
    site.redis.delete("decide:dead-letters")
    site.redis.xadd("decide:requests", {"json": "garbage"})
    [first] = eventually(lambda: site.json("dead-letters"))
    page = signed_in()

    page.get_by_role("switch").click()
    eventually(lambda: site.json("away"), equals={"away": False})
    site.run("dead-letters", "retry", first["id"])
    eventually(lambda: [each for each in site.json("dead-letters") if each["id"] != first["id"]])
    page.goto(f"{site.url}/ops")
    page.get_by_text("not JSON").click()
    page.get_by_role("button", name="Discard").click()

    eventually(lambda: site.json("dead-letters"), equals=[])


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_every_page_fits_its_screen_and_passes_axe(site, signed_in, scheme, screen):
    context = "# Title\n```diff\n@@ x\n-old\n+new\n```\n" + "long" * 100
    asked = site.ask(
        "W" * 300, context=context, recommend=1, low_risk=True, deadline="1h", urgency="high"
    )
    risky = site.ask(kind="destructive", project="shop", blockers=["w"], approve=[1])
    page = signed_in(color_scheme=scheme, **screen)

    def check():
        found = Axe().run(page).response["violations"]
        assert [(e["id"], e["nodes"][0]["html"]) for e in found if e["impact"] != "minor"] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    for path in ("/", f"/d/{asked.id}", "/history", "/ops", "/signin", f"/d/{risky.id}"):
        page.goto(site.url + path)
        check()
    page.get_by_label("JWT").check()
    page.get_by_role("button", name="Review answer").click()
    expect(page.locator(".second-step")).to_be_visible()
    check()


def test_votes_reversals_chains_and_similar_decisions_work_from_the_page(site, signed_in):
    ben = site.colleague(name := unique("ben"))
    site.person.resolve(site.ask("Which queue broker for billing?", ["Kafka", "NATS"]).id, 1)
    panel = {"assignees": ["human", name], "quorum": 2}
    asked = site.ask("Which queue broker for search?", ["Kafka", "NATS"], **panel)
    page = signed_in()
    expect(page.locator("#pane")).to_contain_text("broker for billing? → Kafka")

    page.get_by_label("NATS").check()
    page.get_by_role("button", name="Vote").click()
    expect(page.locator("[data-live=votes]")).to_contain_text("human: NATS")
    ben.vote(asked.id, 2)
    page.reload()
    page.get_by_text("Reverse this decision").click()
    expect(page.locator("#pane")).to_contain_text("Agents: gastown/crew/db_lead")
    page.get_by_label("Kafka").check()
    page.get_by_role("button", name="Reverse").click()
    expect(page.locator("#pane")).to_contain_text("would reverse")
    ben.vote(site.person.list()[0].id, 1)

    page.reload()
    expect(page.locator("#pane")).to_contain_text("Chain of reversals")
    assert site.agent.wait(asked.id).answer == "Kafka"


def test_a_vote_that_is_posted_twice_counts_once(site):
    asked, browser = site.ask(quorum=2), site.http()
    inbox = browser.get(site.json("open")["url"], follow_redirects=True)
    form = {"choice": "1", "csrf": re.search(r'name="csrf" value="(\w+)"', inbox.text)[1]}

    replies = [browser.post(f"/d/{asked.id}/answer", data=form | {"revision": 1}) for _ in range(2)]

    assert [each.status_code for each in replies] == [303, 303]
    assert site.events(asked.id).count("voted") == 1
