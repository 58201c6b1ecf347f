"""Reviewing tracked decisions on the Tracked page."""

import pytest
from playwright.sync_api import expect

from support.inbox import press
from support.processes import eventually
from support.stack import unique

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def project(site):
    """A project with four tracked decisions, the newest first: a, b, c and d."""
    name = unique("shop")
    rows = [{"id": e, "content": f"Use {e}", "quote": f"{MARKUP} {e}"} for e in "dcba"]
    rows[2]["certain"] = rows[3]["certain"] = False
    site.agent.call("POST", "/v1/tracked", {"decisions": rows, "source": "chat", "project": name})
    return name


def stored(site, project):
    return {e.question: e.status for e in site.agent.list(status="all", project=project)}


def states(page):
    return page.locator(".review .tags .badge")


@pytest.mark.parametrize("round_trip", [0, 0.6], ids=["at once", "600ms"])
def test_each_is_kept_dismissed_or_corrected_with_one_key(
    site, signed_in, proxy, project, round_trip
):
    page = signed_in(f"/tracked?project={project}")
    expect(states(page)).to_have_text(["guess", "guess", "to review", "to review"])
    expect(page.locator("blockquote").first).to_have_text(f"{MARKUP} a")
    proxy.round_trip = round_trip

    press(page, "n", "k", "y", "n", "e")
    page.keyboard.type("Use yarn, not npm", delay=60)
    press(page, "Enter", "s")

    expect(states(page)).to_have_text(["kept", "dismissed", "corrected", "superseded"])
    assert stored(site, project) == {
        "Use a": "resolved",
        "Use yarn, not npm": "resolved",
        "Use d": "superseded",
    }
    page.reload()
    expect(page.get_by_text("Nothing is left to review.")).to_be_visible()
    page.get_by_role("link", name="Show all").click()
    expect(states(page)).to_have_count(4)


def test_a_change_that_is_not_saved_says_so_and_keeps_what_was_typed(site, signed_in, project):
    page = signed_in(f"/tracked?project={project}")
    page.route("**/tracked/*", lambda route: route.abort(), times=1)

    press(page, "e")
    page.keyboard.type("Use tabs")
    press(page, "Enter")
    expect(page.locator("#not-saved")).to_contain_text("Not saved: Use a")
    press(page, "y")
    expect(states(page).nth(1)).to_have_text("kept")

    expect(page.locator("#not-saved")).to_be_visible()
    page.get_by_role("button", name="Save").first.click()
    eventually(lambda: stored(site, project), contains="Use tabs")
    expect(page.locator("#not-saved")).to_be_hidden()


def test_it_works_with_no_scripts_and_a_viewer_can_only_read(site, signed_in, project):
    page = signed_in(f"/tracked?project={project}", java_script_enabled=False)
    viewer = signed_in(f"/tracked?project={project}", site.colleague(unique("v"), "viewer"))

    page.get_by_role("button", name="Keep").first.click()

    expect(states(page)).to_have_count(3)
    assert "Use a" in stored(site, project)
    expect(viewer.locator(".review article")).to_have_count(4)
    expect(viewer.locator(".review button")).to_have_count(0)


def test_a_long_list_is_paged(site, signed_in):
    name = unique("shop")
    for start in (0, 50, 100):
        rows = [{"id": str(n), "content": f"Use tool {n}"} for n in range(start, start + 50)]
        site.agent.call("POST", "/v1/tracked", {"decisions": rows, "source": "x", "project": name})
    page = signed_in(f"/tracked?project={name}")

    expect(page.locator("#views [aria-current]")).to_have_text(f"{name} 150")
    page.get_by_role("link", name="Older").click()

    expect(page.locator(".review strong")).to_have_text([f"Use tool {49 - n}" for n in range(50)])
