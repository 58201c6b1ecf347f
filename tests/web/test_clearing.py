"""Whole inboxes, cleared by keyboard."""

import contextlib
import json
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


# It runs before the page's own handlers, and so sees the screen as the person did. A choice counts
# as theirs only if their last key that chose anything left it so, which rules out scrolling keys.
WITNESS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const chosen = () => all("[data-main] [name=choice]:checked, #together [name=choice]:checked");
const note = (entry) => {
  sessionStorage.seen = JSON.stringify([...JSON.parse(sessionStorage.seen ?? "[]"), entry]);
};
const touched = new Set();
addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-value] :is(input, textarea)")) touched.add(target.form.action);
});
addEventListener("keydown", ({ key }) => {
  const before = chosen().map((each) => each.value).join();
  if (/^(Arrow| )/.test(key)) {
    const form = document.querySelector("[data-main], #together");
    setTimeout(() => {
      const isSame = form === document.querySelector("[data-main], #together");
      if (isSame && chosen().map((each) => each.value).join() !== before) note(["changed by", key]);
    });
  }
  const form = document.querySelector("[data-main]");
  if (key !== "Enter" || !form) return;
  const text = (name) => form.querySelector(`[name="${name}"]`)?.value ?? "";
  const values = form.querySelector(".second-step") ? ["1"] : chosen().map((each) => each.value);
  if (!values.length && !touched.has(form.action)) return;
  const reviewed = JSON.parse(text("reviewed") || "{}");
  note([
    form.closest("article").dataset.id,
    values.filter((each) => each !== "other").map(Number),
    values.includes("other") ? text("answer").trim() : null,
    text("rationale"),
    reviewed.note ?? (values[0] === "2" ? "" : text("field:0")),
  ]);
}, { capture: true });
addEventListener("submit", ({ target }) => {
  if (!target.matches("#together")) return;
  for (const { value: id } of all("#together [name=id]")) {
    const draft = localStorage.getItem(`draft human ${id} answer`) ?? "";
    const numbers = chosen().map((each) => Number(each.value.split(":")[1]));
    const isCall = target.textContent.includes("Approve") && numbers[0] === 1;
    if (!draft.includes("field:")) note([id, numbers, null, "", isCall ? "as asked" : ""]);
  }
}, { capture: true });
"""
STEPS = {"key": 8, "answer": 4, "pause": 5, "arrive": 2, "outside": 0.5, "delay": 1}
STEPS |= {"edit": 1.5, "batch": 0.7}
KEYS = [*"1231212jkr0vce", "Escape", "Escape", "Escape", "Enter", "Enter", "Enter", "Control+Enter"]
SCROLLING_KEYS = ["ArrowUp", "ArrowDown", "ArrowLeft", "Space", "Shift"]


def ask_anything(site, chance):
    urgency = chance.choice(["high", "low"])
    match chance.choice(["one", "one", "several", "call", "call", "value"]):
        case "call":
            action = {"tool": unique("tool"), "args": {"note": "as asked"}}
            return site.agent.request(action=action, urgency=urgency)
        case "value":
            return site.agent.request(unique("Which"), input={"type": "string", "default": "v1"})
        case kind:
            return site.ask(options=list("ABC"), multiple=kind == "several", urgency=urgency)


def go_to_a_batch(page, chance, meanwhile):
    """Ticks some rows, and then either answers them or goes back."""
    boxes = page.locator(".mine .select input")
    if boxes.count() < 2:
        return
    ids = chance.sample(boxes.evaluate_all("boxes => boxes.map((box) => box.value)"), 2)
    page.evaluate(
        "ids => ids.forEach((id) => document.querySelector(`[value=${id}]`)?.click())", ids
    )
    page.evaluate("document.querySelector('#batch').requestSubmit()")
    expect(page.get_by_role("heading", name="together")).to_be_visible()
    page.wait_for_load_state()
    meanwhile()
    if chance.random() < 0.6 and page.locator("#together").count():
        page.locator("#together [name=choice]").nth(chance.choice([0, 1])).click()
        press(page, chance.choice(SCROLLING_KEYS))
        page.locator("#together button").click()
        page.get_by_role("link", name="Back to the inbox").click()
    else:
        page.go_back()
    expect(page.locator("#rows")).to_be_attached()
    page.wait_for_load_state()
    assert page.locator(".select :checked").count() == 0


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_keys_record_only_what_was_on_the_screen(site, signed_in, proxy, seed):
    chance, outsider = random.Random(seed), site.colleague(unique("ben"))
    asked = [ask_anything(site, chance) for _ in range(10)]
    page = signed_in()
    page.add_init_script(f"{{{WITNESS}}}")
    page.reload()

    for _ in range(150):
        match chance.choices(list(STEPS), list(STEPS.values()))[0]:
            case "key":
                press(page, chance.choice(KEYS))
            case "answer":
                press(page, "Escape", chance.choice("123"), chance.choice(SCROLLING_KEYS))
                page.wait_for_timeout(20)  # For the witness to see what that key did.
                press(page, "Enter", chance.choice(KEYS))
            case "edit":
                press(page, "Escape", "e", "End", "z", chance.choice(["Enter", "Escape"]))
            case "batch":
                go_to_a_batch(page, chance, lambda: asked.append(ask_anything(site, chance)))
            case "pause":
                page.wait_for_timeout(chance.choice([100, 450, 450]))
            case "arrive":
                asked.append(ask_anything(site, chance))
            case "outside":
                with contextlib.suppress(Conflict):
                    outsider.resolve(chance.choice([each for each in asked if each.options]).id, 2)
            case "delay":
                proxy.round_trip = chance.choice([0, 0.05, 0.3, 0.6])
    page.wait_for_timeout(1500)  # For what is still on its way.

    records = [site.agent.get(each.id) for each in asked]
    recorded = [
        [each.id, each.chosen, each.free_text, each.rationale or "", entered(each)]
        for each in records
        if each.resolved_by == "human"
    ]
    on_screen = json.loads(page.evaluate("sessionStorage.seen"))
    assert len(recorded) >= 3
    assert [each for each in recorded if each not in on_screen] == []
    assert [each for each in on_screen if each[0] == "changed by"] == []


def entered(record):
    """The value that was given, or the argument with which the call was approved."""
    return record.value or (record.args or {}).get("note", "")
