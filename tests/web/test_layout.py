"""Every page on a wide screen and on a phone."""

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support import ROOT
from support.inbox import PHONE, answer_link, button, heading, read
from support.stack import unique

CODE = "def f():\n    return 1  # One\n" + "pass\n" * 20
FIELDS = {
    "version": {"type": "string", "pattern": "^v"},
    "regions": {"type": "array", "items": {"enum": ["eu", "us"]}},
    "start": {"type": "string", "format": "date"},
}
SMALL_TARGETS = """() =>
  [...document.querySelectorAll("a, button, summary, input, select, textarea")]
  .filter((each) => each.checkVisibility() && !each.closest(".context"))
  .map((each) => [each, (each.closest("label") ?? each).getBoundingClientRect()])
  .filter(([, box]) => box.width < 43.9 || box.height < 43.9)
  .map(([each]) => each.outerHTML.slice(0, 120))"""


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


# The scheme changes only colours and the screen only the layout, so each is seen once.
@pytest.mark.parametrize(
    ("scheme", "screen"), [("light", {}), ("dark", PHONE)], ids=["desktop", "phone"]
)
def test_every_page_fits_its_screen_and_passes_axe(site, signed_in, scheme, screen):
    context = "# Title\n```diff\n@@ x\n-old\n+new\n```\n" + "long" * 100 + "\n\n|a|\n|-|\n|b|"
    asked = site.ask(
        "W" * 300, context=context, recommend=1, low_risk=True, deadline="1h", urgency="high"
    )
    site.agent.comment(asked.id, "A reply")
    risky = site.ask(kind="destructive", project="shop", blockers=["w"], approve=[1])
    old = site.person.resolve(site.ask().id, 1)
    site.person.reverse(old.id, 2)
    contested = site.ask(assignees=[unique("b" * 40)])
    contested = site.colleague(contested.assignees[0]).resolve(contested.id, 1)
    reversal = site.person.reverse(contested.id, 2)
    args = {
        "command": "x" * 200 + "\u202e",
        "old": "a",
        "new": "b",
        "n": 1,
        "on": True,
        "k" * 99: [],
    }
    call = site.agent.request(action={"tool": "Bash", "args": args}, quorum=2, key=unique("k"))
    site.person.vote(call.id, 1, args=args | {"n": 2})
    wanted = site.agent.request(unique("Which"), input={"properties": FIELDS})
    project = unique("shop")

    def run(command):
        action = {"tool": "Bash", "args": {"command": command}}
        return site.agent.request(action=action, project=project, session=unique("s" * 30))

    for number in range(5):
        site.person.resolve(run(f"make all V={number}").id, 1)
    site.person.resolve(run("y" * 200).id, 1, always=True)
    ruled, offering = run("y" * 200), run("make all > log")
    chat = f"User: We chose MySQL\nUser: Switching to {'z' * 150}\nUser: Never cache signed links"
    site.agent.call("POST", "/v1/track", {"transcript": chat, "save": True, "project": project})
    edit = {"file_path": "/" + "p" * 99 + ".py", "old_string": CODE, "new_string": CODE + "x" * 99}
    edit["new_string"] = edit["new_string"].replace("1", "'one'")
    told = {"session": unique("s"), "task": "t" * 300, "last_words": "Next:\n\n- `x`"}
    [picture] = site.agent.upload([ROOT / "docs/guides/inbox.png"])
    editing = site.post(action={"tool": "Edit", "args": edit}, attachments=[picture["id"]], **told)
    site.person.tell(told["session"], "w" * 300)
    admin = site.colleague(unique("a" * 42), "admin")
    page = signed_in(person=admin, color_scheme=scheme, **screen)

    def check():
        found = Axe().run(page).response["violations"]
        assert [(page.url, each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert fits(page), page.url
        if screen:
            assert page.evaluate(SMALL_TARGETS) == []

    paths = ["/", "/?view=held", "/?project=none", "/history", "/ops", "/signin", "/nothing"]
    paths += [
        "/rules",
        f"/d/{contested.id}",
        f"/d/{reversal.id}",
        f"/tracked?project={project}&view=all",
        "/agents",
        f"/agents/{site.person.get_session(told['session'])['key']}",
        f"/d/{editing.id}",
        "/people",
        "/person?name=human",
        f"/d/{ruled.id}",
        "/ask",
        "/ask/deploy-approval",
        f"/batch?id={asked.id}&id={risky.id}",
    ]
    paths += [answer_link(site, asked), *(f"/d/{each.id}" for each in (asked, old, wanted, call))]
    for path in paths:
        assert page.goto(site.url + path).ok or path == "/nothing"
        check()
    page.get_by_text("Edit the arguments").click()
    check()
    page.goto(f"{site.url}/person")
    page.get_by_label("Last day").fill("2099-01-31")
    button(page, "Start the cover").click()
    expect(button(page, "Confirm")).to_be_visible()
    check()
    page.goto(f"{site.url}/d/{offering.id}")
    page.get_by_text("and always allow").click()
    check()
    page.goto(f"{site.url}/d/{risky.id}")
    check()
    page.get_by_label("JWT").check()
    page.get_by_role("button", name="Review answer").click()
    expect(page.locator(".second-step")).to_be_visible()
    read(page)
    page.wait_for_function("() => document.getAnimations().length === 0")
    check()


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_figures_stay_whole_and_only_the_table_scrolls(site, signed_in, screen):
    cells = ["$12,480.50", "a long explanation " * 20, *(f"Column{n}wide" for n in range(5))]
    asked = site.ask(context="|a" * 7 + "|\n" + "|-" * 7 + "|\n|" + "|".join(cells) + "|")

    page = signed_in(f"/d/{asked.id}", **screen)

    lines = """(cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    }"""
    assert page.get_by_role("cell", name="$12,480.50").evaluate(lines) == 1
    assert fits(page)
    assert page.locator("#pane").evaluate("each => each.scrollWidth <= each.clientWidth")


def test_each_block_of_a_context_has_its_own_direction(site, signed_in):
    blocks = ["PostgreSQL هو الخيار الأفضل لهذا المشروع", "Plain English.", "- نستخدم Redis هنا"]
    site.ask(context="\n\n".join(blocks))

    found = signed_in().locator(".context > :is(p, ul)")

    directions = found.evaluate_all("all => all.map((each) => getComputedStyle(each).direction)")
    assert directions == ["rtl", "ltr", "rtl"]


def test_on_a_phone_an_answer_takes_two_taps_and_covers_nothing(site, signed_in, latency):
    asked, second, third = site.ask(), site.ask(), site.ask()
    page = signed_in(f"/d/{asked.id}", **PHONE)

    page.get_by_label("Sessions").tap()
    button(page, "Answer").tap()
    read(page, second)
    page.get_by_text("None of these").tap()
    page.get_by_label("Your answer").fill("word " * 380)
    button(page, "Answer").tap()

    read(page, third)
    expect(page.locator("#toast")).to_contain_text("✓ word")
    toast, question = (each.bounding_box() for each in (page.locator("#toast"), heading(page)))
    assert 0 <= toast["y"] < toast["y"] + toast["height"] <= question["y"]
    assert fits(page)
    assert site.agent.get(asked.id).answer == "Sessions"


def test_the_browser_reads_the_manifest_and_its_icons(site, signed_in):
    page = signed_in()

    found = page.context.new_cdp_session(page).send("Page.getAppManifest")

    assert (found["errors"], found["manifest"]["display"]) == ([], "kStandalone")
    icons = [httpx.get(each["url"]) for each in found["manifest"]["icons"]]
    assert [each.headers["content-type"] for each in icons] == ["image/png"] * 2
