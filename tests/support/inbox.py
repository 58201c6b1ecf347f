"""What a person does in the inbox, and what they see there."""

import re
import time
from unittest import mock

from playwright.sync_api import expect

from decide.store.access.answer_links import AnswerLinks, Link

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


def heading(page):
    return page.locator("#pane h1")


def read(page, asked=None):
    """Waits until the pane shows this question, and a person could have taken it in."""
    if asked:
        expect(heading(page)).to_have_text(asked.question)
    expect(page.locator("#pane")).not_to_have_class("just-appeared")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def burst(page, *keys):
    """Presses keys with no gap between them, however busy the machine is."""
    script = """(keys) => keys.forEach((key) => document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", {key, bubbles: true, cancelable: true})))"""
    page.evaluate(script, list(keys))


def row(page, asked):
    return page.locator(f"#row-{asked.id}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def all_sent(page):
    """Waits until the service has replied to everything that the page sent."""
    expect(page.locator("#toast")).not_to_contain_text("Sending")


def fetched_ahead(page, asked):
    """Waits until the page has this question ready to open."""
    page.wait_for_function(
        "id => performance.getEntriesByType('resource').some(e => e.name.includes(`/d/${id}`))",
        arg=asked.id,
    )
    page.wait_for_timeout(100)  # The browser lists a reply before the script has read it.


def plain_browser(site):
    """An HTTP client that is signed in, and the token that its forms need."""
    browser = site.http()
    inbox = browser.get(site.json("open")["url"], follow_redirects=True)
    return browser, re.search(r'name="csrf" value="(\w+)"', inbox.text)[1]


def answer_link(site, asked, name="human", age=0):
    """The path of the link that a person's e-mail would hold, if it was sent this long ago."""
    plain_browser(site)  # The key that signs links is made on first use.
    with mock.patch("itsdangerous.TimestampSigner.get_timestamp", lambda _: int(time.time() - age)):
        return "/a/" + AnswerLinks(site.redis.get("decide:secret")).sign(Link(asked.id, name))
