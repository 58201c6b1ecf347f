"""Reviewing a call in the inbox, and steering its agent from there."""

import pytest
from playwright.sync_api import expect

from support import ROOT
from support.inbox import PHONE, button, heading, read, row
from support.processes import eventually
from support.stack import unique

BEFORE = "".join(f"price_{n} = round({n})\n" for n in range(1, 151))
AFTER = BEFORE.replace("(10)", "(11)").replace("(75)", "(7)").replace("(140)", "('<b>')")


def test_an_edit_shows_its_changed_words_and_folds_the_rest(site, signed_in):
    args = {"file_path": "/shop/src/pricing.py", "old_string": BEFORE, "new_string": AFTER}
    where = {"root": "/shop", "branch": "prices", "session": unique("s"), "task": "Fix the prices"}
    asked = site.post(action={"tool": "Edit", "args": args}, **where)

    page = signed_in()

    expect(heading(page)).to_have_text("Allow Edit src/pricing.py +3 −3?")
    expect(row(page, asked)).to_contain_text("prices: Fix the prices")
    assert page.locator(".removed .changed").all_inner_texts() == ["10", "75", "140"]
    assert "".join(page.locator(".added .changed").all_inner_texts()) == "117'<b>'"
    assert page.locator(".diff .line:visible").count() == 3 * 8
    assert page.locator(".diff .line").count() == 153
    assert page.locator(".added .string").count() > 0
    expect(page.locator("#pane")).not_to_contain_text("refuses")

    read(page)
    page.get_by_label("Reject").first.check()
    page.get_by_label("And stop the agent").check()
    button(page, "Answer").click()
    assert site.agent.wait(asked.id, 30).stop


def test_code_keeps_its_order_in_hebrew_and_an_option_follows_its_script(site, signed_in):
    text = "להריץ את `./deploy.sh --env prod` עכשיו?"
    site.ask(text, ["כן, להריץ", "Not now"], context=text)
    left_edges = """(code) => [0, code.textContent.length - 1].map((at) => {
        const range = new Range();
        range.setStart(code.firstChild, at);
        range.setEnd(code.firstChild, at + 1);
        return range.getBoundingClientRect().left;
    })"""

    page = signed_in()

    for code in (heading(page).locator("bdi"), page.locator(".context code")):
        first, last = code.evaluate(left_edges)
        assert first < last
    words = page.locator("#pane .option .words")
    assert [words.nth(n).get_attribute("dir") for n in (0, 1)] == ["rtl", "ltr"]


@pytest.mark.parametrize("columns", [2, 6])
def test_on_a_phone_every_cell_of_a_table_is_on_the_screen(site, signed_in, columns):
    cells = ["/very_long_path" * 12, *["$12,480.50"] * (columns - 1)]
    asked = site.ask(context="|a" * columns + "|\n" + "|-" * columns + "|\n|" + "|".join(cells))

    page = signed_in(f"/d/{asked.id}", **PHONE)

    boxes = [each.bounding_box() for each in page.locator(".context td").all()]
    assert [box["x"] + box["width"] <= 390 for box in boxes] == [True] * columns


def test_a_call_shows_its_rejections_its_files_and_only_like_calls_of_its_tool(site, signed_in):
    project = unique("shop")

    def call(tool, customer, **more):
        action = {"tool": tool, "args": {"customer": customer, "reason": "damaged parcel"}}
        return site.agent.request(action=action, project=project, **more)

    site.person.resolve(call("send_mail", 7).id, "Approve")
    site.person.resolve(call("credit", 7).id, "Reject", rationale="Ask for a photo")
    call("credit", 7, attach=[ROOT / "docs/guides/inbox.png"])

    pane = signed_in().locator("#pane")

    expect(pane.locator(".notice")).to_contain_text("Ask for a photo")
    expect(pane).to_contain_text("Similar earlier decisions")
    expect(pane).not_to_contain_text("send_mail")
    eventually(lambda: pane.locator(".attachments img").evaluate("image => image.naturalWidth"))


def test_a_session_is_listed_told_and_stopped_and_has_a_timeline(site, signed_in, latency):
    name = unique("s")
    site.agent.report_session(name, state="working", task=f"Task {name}")
    call = site.agent.request(action={"tool": "Bash", "args": {"command": "make"}}, session=name)
    site.person.resolve(call.id, "Approve")
    site.agent.use(call.id)
    site.agent.call("POST", f"/v1/decisions/{call.id}/outcome", {"ok": False})
    page = signed_in("/agents")

    page.get_by_role("link", name=f"Task {name}").click()
    expect(page.locator(f"#entry-{call.id}")).to_contain_text("failed")
    page.get_by_label("Tell it something").fill("Use <b>ninja</b>")
    button(page, "Send").click()
    expect(page.locator("#session-timeline")).to_contain_text("Use <b>ninja</b>")
    assert [each.answer for each in site.agent.report_session(name)] == ["Use <b>ninja</b>"]
    button(page, "Stop the agent").click()
    expect(page.get_by_text("It stops at its next step")).to_be_visible()

    assert [each.stop for each in site.agent.report_session(name)] == [True]
    site.agent.report_session(name, state="ended")
    expect(page.get_by_text("It has ended")).to_be_visible()
