import re

import httpx
import pytest
from playwright.sync_api import expect

from support.inbox import PHONE, answer_link, button, heading, press
from support.stack import unique


def test_a_link_signs_in_once_with_a_guarded_cookie(site, visit):
    url = re.search(r"http\S+/signin/\S+", site.log)[0]

    page = visit(url)

    expect(page.locator(".empty")).to_contain_text("Nothing is waiting")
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


def test_a_double_tap_on_an_invitation_signs_in(site, visit, proxy, latency):
    name = unique("ana")
    path = site.person.call("POST", "/v1/invitations", {"name": name})["path"]
    page = visit(proxy.url + path, **PHONE)

    # The browser drops the first request's reply, which holds the cookie.
    button(page, "Sign in").evaluate("it => { it.click(); setTimeout(() => it.click(), 220); }")

    expect(button(page, f"Sign out {name}")).to_be_visible()
    assert proxy.requests.count(f"POST {path}") == 2
    assert site.http().post(path, data={"once": "someone else's"}).status_code == 403


@pytest.mark.parametrize("how", ["invitation", "decide open"])
def test_the_question_that_a_link_pointed_to_survives_sign_in(site, visit, how):
    site.ask(urgency="high")
    risky = site.ask(kind="destructive")
    page = visit(site.url + answer_link(site, risky), **PHONE)
    expect(page.get_by_role("heading")).to_have_text("Sign in")

    if how == "invitation":
        page.goto(site.json("invite", unique("ana"))["url"])
        button(page, "Sign in").click()
    else:
        page.goto(site.json("open")["url"])

    expect(heading(page)).to_have_text(risky.question)
    expect(heading(page)).to_be_visible()


def test_drafts_belong_to_a_person_and_outlast_a_closed_tab(site, signed_in, proxy):
    site.ask()
    ben, page = site.colleague(unique("ben")), signed_in()
    press(page, "2", "r")
    page.keyboard.type("My own reasons")
    tab = page.context.new_page()
    page.close()

    def come_back_as(person):
        tab.goto(proxy.url + person.call("POST", "/v1/sign-ins")["path"])

    come_back_as(site.person)
    expect(tab.get_by_label("Rationale")).to_have_value("My own reasons")
    expect(tab.get_by_label("Sessions")).to_be_checked()
    button(tab, "Sign out human").click()
    with tab.expect_request("**/live?*"):
        come_back_as(ben)
    expect(tab.get_by_label("Rationale")).to_have_value("")
    expect(tab.get_by_label("Sessions")).not_to_be_checked()


def test_an_open_page_leaves_when_its_sign_in_is_revoked(site, signed_in):
    page = signed_in(person=site.colleague(name := unique("ben")))

    site.run("token", "revoke", name)

    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
