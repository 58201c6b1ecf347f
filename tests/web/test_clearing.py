"""Whole inboxes, cleared by keyboard."""

import contextlib
import random
import re

import pytest
from playwright.sync_api import expect

from decide.client import Conflict
from support.inbox import (
    press,
    read,
)
from support.stack import unique


def test_twenty_mixed_questions_are_cleared_by_keyboard_in_ranked_order(site, signed_in, proxy):
    def holding(**fields):
        return site.ask(options=["Yes", "No"], blockers=[unique("w")], **fields)

    plan = [
        (site.ask(urgency="high", recommend=2, low_risk=True, deadline="2h"), ["2"], "Sessions")
    ]
    plan += [(holding(), ["2"], "No") for _ in range(3)]
    plan += [(holding(kind="destructive", approve=1), ["1"], "Yes") for _ in range(2)]
    plan += [(site.ask(multiple=True), ["1", "2"], "JWT, Sessions") for _ in range(3)]
    plan += [(site.ask(), ["0", *"SSO"], "SSO") for _ in range(3)]
    plan += [(site.ask(), ["1", "r", *"why"], "JWT") for _ in range(7)]
    plan += [(site.ask(urgency="low"), ["2"], "Sessions")]
    proxy.round_trip = 0.3
    page = signed_in()

    for asked, keys, _ in plan:
        read(page, asked)
        press(page, *keys, "Control+Enter")
        if asked.kind == "destructive":
            expect(page.locator(".second-step")).to_be_visible()
            read(page)
            press(page, "Space", "Enter")

    assert [site.agent.wait(each.id, 15).answer for each, _, _ in plan] == [e[2] for e in plan]
    expect(page).to_have_title(re.compile(r"^[^(]"))


# It runs before the page's own handler, and so sees the screen as the person did.
WITNESS = """() => {
  window.seen = [];
  addEventListener("keydown", ({ key }) => {
    const ticked = [...document.querySelectorAll("#pane [data-main] [name=choice]:checked")];
    if (key !== "Enter" || !ticked.length) return;
    const own = ticked.some((each) => each.value === "other");
    const text = (name) => document.querySelector(`#pane [data-main] [name=${name}]`).value;
    window.seen.push([
      document.querySelector("#pane h1").textContent,
      ticked.filter((each) => each.value !== "other").map((each) => Number(each.value)),
      own ? text("answer").trim() : null,
      text("rationale"),
    ]);
  }, { capture: true });
}"""
WEIGHTS = [8, 3, 5, 2, 1, 1]
KEYS = [*"1231212jkr0vc", "Escape", "Escape", "Escape", "Enter", "Enter", "Enter", "Control+Enter"]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_keys_record_only_what_was_on_the_screen(site, signed_in, proxy, seed):
    chance, outsider = random.Random(seed), site.colleague(unique("ben"))
    asked = [site.ask(options=list("ABC"), multiple=n % 3 == 0) for n in range(8)]
    page = signed_in()
    page.evaluate(WITNESS)

    for _ in range(150):
        match chance.choices(["key", "answer", "pause", "arrive", "outside", "delay"], WEIGHTS)[0]:
            case "key":
                press(page, chance.choice(KEYS))
            case "answer":
                press(page, "Escape", chance.choice("123"), "Enter", chance.choice(KEYS))
            case "pause":
                page.wait_for_timeout(chance.choice([100, 450, 450]))
            case "arrive":
                asked.append(site.ask(options=list("ABC"), urgency=chance.choice(["high", "low"])))
            case "outside":
                with contextlib.suppress(Conflict):
                    outsider.resolve(chance.choice(asked).id, 3)
            case "delay":
                proxy.round_trip = chance.choice([0, 0.05, 0.3, 0.6])
    page.wait_for_timeout(1500)  # For what is still on its way.

    records = [site.agent.get(each.id) for each in asked]
    recorded = [
        [each.question, each.chosen, own_words(each), each.rationale or ""]
        for each in records
        if each.resolved_by == "human"
    ]
    on_screen = page.evaluate("window.seen")
    assert len(recorded) >= 3
    assert [each for each in recorded if each not in on_screen] == []


def own_words(record):
    labels = ", ".join(record.options[number - 1]["label"] for number in record.chosen)
    return record.answer.removeprefix(labels).removeprefix(", ") or None
