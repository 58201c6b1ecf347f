"""Reading, editing and approving a tool call in the inbox."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from decide.domain import json_values
from support import frameworks
from support.inbox import PHONE, answer_link, button, press, read
from support.refunds import REFUND, SCHEMA, SMALLER
from support.stack import unique


def ask(site, args=REFUND, schema=None, tool="refund", editable=True, **fields):
    action = {"tool": tool, "args": args, "schema": schema, "editable": editable}
    return site.agent.request(action=action, key=unique("key"), **fields)


def field(page, name):
    return page.locator("label.field", has_text=name).locator("[data-field]")


def confirm(page):
    expect(page.locator(".second-step")).to_be_visible()
    button(page, "Confirm").click()


@pytest.mark.parametrize(
    "run", [frameworks.openai_agents, frameworks.pydantic_ai, frameworks.langchain]
)
def test_a_refund_of_5000_is_edited_to_50_on_a_phone_and_the_tool_runs_with_50(
    site, signed_in, proxy, run
):
    page = signed_in(**PHONE)
    proxy.round_trip = 0.3

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, site.agent, timeout=90)
        page.get_by_role("link", name="refund(order: A-17, amount: 5000)").tap(timeout=60_000)
        page.get_by_text("Edit the arguments").tap()
        field(page, "amount").fill("50")
        button(page, "Review changes…").tap()
        expect(page.locator(".second-step")).to_contain_text("5000 → 50")
        button(page, "Confirm").tap()

    assert running.result()[0] == [SMALLER]


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no-scripts"])
def test_a_bad_edit_is_kept_and_untouched_fields_come_back_exactly(site, signed_in, scripts):
    awkward = {"id": 2**70 + 1, "rate": 0.1, "whole": 5.0, "crlf": "a\r\nb", "lead": "\n x \n"}
    awkward |= {"hidden": "a\u202eb\x00", "none": None, "tags": ["a", ""], "deep": [{"k": "“q”"}]}
    schema = {"properties": {"amount": {"type": "integer", "maximum": 5000}}}
    asked = ask(site, REFUND | awkward, schema)
    page = signed_in(java_script_enabled=scripts)
    page.get_by_text("Edit the arguments").click()

    for typed, cause in (
        ("fifty", "amount: 'fifty' is not a number"),
        ("6000", "args.amount: 6000"),
    ):
        field(page, "amount").fill(typed)
        button(page, "Review changes…").click()
        expect(page.locator("#pane [role=alert]")).to_contain_text(cause)
        expect(field(page, "amount")).to_have_value(typed)
    field(page, "amount").fill("50")
    button(page, "Review changes…").click()
    expect(page.locator(".second-step > .arguments")).to_have_text("amount 5000 → 50")
    confirm(page)

    assert json_values.same(site.agent.wait(asked.id, 15).args, SMALLER | awkward)


def test_approving_after_an_edit_never_sends_the_old_arguments(site, signed_in, latency):
    asked, other = ask(site, schema=SCHEMA), site.ask()
    page = signed_in()

    press(page, "e", "Tab", *"50", "Escape", "1", "Enter")
    expect(page.locator(".second-step")).to_contain_text("5000 → 50")
    page.get_by_role("link", name="Go back").click()
    expect(field(page, "amount")).to_have_value("50")
    read(page)
    field(page, "amount").press("Enter")
    expect(page.locator(".second-step")).to_be_visible()
    read(page)
    press(page, "Enter")

    read(page, other)
    assert site.agent.wait(asked.id, 15).args == SMALLER


def test_a_call_with_no_edit_takes_two_keys_and_a_rejection_ignores_the_fields(site, signed_in):
    approved, rejected = ask(site), ask(site, tool="other")
    page = signed_in()

    press(page, "1", "Enter")
    read(page, rejected)
    press(page, "e", "Tab", *"fifty", "Escape", "2", "r", *"No", "Control+Enter")

    assert site.agent.wait(approved.id, 15).args == REFUND
    assert site.agent.wait(rejected.id, 15).rationale == "No"


def test_an_edit_that_is_destructive_gets_the_second_step(site, signed_in):
    asked, page = ask(site, {"command": "ls"}, tool="Bash"), signed_in()

    press(page, "e")
    field(page, "command").fill("rm -rf /srv")
    press(page, "Enter")
    expect(page.locator(".second-step")).to_contain_text("This edit is destructive")
    read(page)
    press(page, "Enter")
    assert site.agent.get(asked.id).status == "pending"
    press(page, "Space", "Enter")

    assert site.agent.wait(asked.id, 15).kind == "destructive"


def test_a_call_reads_as_a_command_a_diff_and_fields_and_stays_text(site, signed_in):
    markup = "<img src=x onerror=alert(1)>"
    args = {"command": "ls \u202e" + markup, "old_string": "a\nb", "new_string": markup, markup: 1}
    ask(site, args, tool=markup, editable=False)

    page = signed_in()

    expect(page.locator(".call .command pre")).to_have_text(f"ls ⟨U+202E⟩{markup}")
    expect(page.locator(".call mark")).to_have_text("⟨U+202E⟩")
    expect(page.locator(".call .removed")).to_have_text(["-a", "-b"])
    expect(page.locator("main img, .editor")).to_have_count(0)


def test_a_voter_backs_a_colleagues_edit(site, signed_in):
    asked, page = ask(site, quorum=2), signed_in()

    site.colleague(unique("ben")).vote(asked.id, 1, args=SMALLER)
    button(page, "Vote for this edit…").click()
    confirm(page)

    assert site.agent.wait(asked.id, 15).args == SMALLER


def test_an_approval_is_reversed_to_other_arguments(site, signed_in):
    asked = site.person.resolve(ask(site).id, 1)
    page = signed_in(f"/d/{asked.id}")

    page.get_by_text("Reverse this decision").click()
    page.get_by_text("Edit the arguments").click()
    field(page, "amount").fill("50")
    button(page, "Review changes…").click()
    confirm(page)

    expect(page.locator("#pane .notice.good")).to_contain_text("5000 → 50")
    assert site.agent.wait(asked.id).args == SMALLER


def test_a_link_leads_to_sign_in_and_cannot_approve(site):
    asked, stranger = ask(site), site.http()
    link = answer_link(site, asked)

    assert stranger.get(link).headers["Location"] == f"/d/{asked.id}"
    assert [stranger.post(e, data={"choice": "1"}).status_code for e in (link, f"{link}/1")] == [
        403
    ] * 2


@pytest.mark.parametrize("by_link", [False, True], ids=["inbox", "link"])
def test_an_input_has_a_form_that_is_built_from_its_schema(site, signed_in, by_link):
    properties = {"tag": {"type": "string", "pattern": "^v"}, "region": {"enum": ["eu", "us"]}}
    schema = {"type": "object", "properties": properties | {"canary": {"type": "boolean"}}}
    asked = site.agent.request("What to release?", input=schema | {"required": ["tag"]})
    page = signed_in()
    if by_link:
        page.goto(site.url + answer_link(site, asked))

    field(page, "tag").fill("2")
    field(page, "canary").select_option("false")
    button(page, "Answer").click()
    expect(page.locator("article [role=alert]")).to_contain_text("value.tag: '2' does not match")
    field(page, "tag").fill("v2")
    button(page, "Answer").click()

    assert site.agent.wait(asked.id, 15).value == {"tag": "v2", "canary": False}


def test_a_destructive_input_shows_its_value_in_the_second_step(site, signed_in):
    asked = site.agent.request("How many?", input={"type": "integer"}, kind="destructive")
    page = signed_in()

    press(page, "e", "3", "Enter")
    expect(page.locator(".second-step .arguments")).to_have_text("value 3")
    read(page)
    press(page, "Space", "Enter")

    assert site.agent.wait(asked.id, 15).value == 3


def test_an_open_editor_does_not_write_a_redacted_secret_back(site, signed_in):
    asked, page = ask(site, {"note": "hunter22", "amount": 1}), signed_in()
    press(page, "e", "Tab", "2")

    site.run("redact", asked.id, "--text", "hunter22")
    press(page, "Enter")

    expect(page.locator("#pane [role=alert]")).to_contain_text("Text was erased")
    expect(field(page, "note")).to_have_value("[redacted]")
    expect(field(page, "amount")).to_have_value("2")
