"""Draws the card for a draft: an answer that a person has begun in chat and not yet sent.

The card asks them to compose the answer, to confirm it, or to choose an "always allow" rule.
"""

from decide.chat.bot import Button, Card
from decide.chat.buttons import Action, Press, option_label
from decide.chat.cards import Canvas, fits_in_full
from decide.domain.masking import masked
from decide.domain.model import previews
from decide.domain.model.bodies import Reply
from decide.domain.model.chat_messages import Draft
from decide.domain.model.decision import Decision
from decide.domain.text import indented, shorten
from decide.domain.views import calls, effects, letters, notices, standing_rules
from decide.domain.views.letters import Block, Passage, Remark

Rows = list[list[Button]]

_RUNS_AS_ASKED = Remark("An approved call runs exactly as it was asked, whatever your words say.")


def closed(decision: Decision) -> Card:
    said = calls.title_of(decision, 200)
    if decision.status in ("resolved", "cancelled"):
        said += f" → {shorten(letters.outcome(decision), 200)} (by {decision.ended_by})"
    return Card("This step is over", [Passage(said)], [])


def step(decision: Decision, draft: Draft, canvas: Canvas, *, may_answer: bool) -> Card:
    """Draws the draft's step. Without `may_answer`, it offers no approval."""
    if draft.reply:
        title = "Confirm: this is destructive"
        blocks, rows = _draw_confirmation(decision, draft, draft.reply)
    elif draft.step == "rule":
        title = "Approve this, and always allow…"
        blocks, rows = _draw_rule_choice(decision, draft)
    else:
        title = "Not sent yet: choose what it is" if draft.text else "Pick any number, then send"
        blocks, rows = _draw_composer(decision, draft, may_answer=may_answer)
    about = Passage(
        f"{calls.title_of(decision, 300)}\nOnly {draft.person} can finish this step",
        style="question",
    )
    rows.append([_button(decision, draft, Action.DROP, "Never mind")])
    start: list[Block] = [about]
    if draft.repeats_the_question and fits_in_full(decision, canvas):
        start = [
            letters.question(decision),
            *letters.particulars(decision, canvas.zone, whole=True),
        ]
        start.append(Passage(f"Only {draft.person} can finish this step"))
    return Card(title, canvas.truncate(title, start + blocks), rows)


def _button(
    decision: Decision, draft: Draft, action: Action, label: str, number: int = 0
) -> Button:
    return Press(action, decision.id, number, draft=draft.id).button(label)


def _quote(text: str, caption: str) -> Passage:
    return Passage(indented(masked(text), 2), caption)


def _draw_confirmation(decision: Decision, draft: Draft, reply: Reply) -> tuple[list[Block], Rows]:
    chosen = tuple(int(each) for each in reply.choices)
    said = [decision.option_labels[number - 1] for number in chosen]
    said += [reply.answer] if reply.answer else []
    blocks: list[Block] = [
        Remark("This lets it go ahead." if draft.goes_ahead else "This does not let it go ahead."),
        _quote(", ".join(said), "Your vote" if decision.quorum else "Your answer"),
    ]
    if decision.action:
        blocks.append(Passage(notices.call_line(decision), style="code"))
    if reply.rationale:
        blocks.append(_quote(reply.rationale, "Rationale"))
    if reply.rationale and decision.action and draft.goes_ahead:
        blocks.append(_RUNS_AS_ASKED)
    label = f"Confirm: {shorten(masked(', '.join(said)), 50)}"
    return blocks, [[_button(decision, draft, Action.CONFIRM, label)]]


def _draw_rule_choice(decision: Decision, draft: Draft) -> tuple[list[Block], Rows]:
    def row(number: int, label: str) -> list[Button]:
        return [
            _button(decision, draft, Action.LASTING_OFFER, f"{label} until revoked", number),
            _button(decision, draft, Action.OFFER_FOR_A_DAY, f"{label} for a day", number),
        ]

    offers = effects.offers_json(decision)
    rows = [row(0, "Allow all" if len(offers) > 1 else "Allow")]
    if len(offers) > 1:
        rows += [row(number, f"Only {number}") for number in range(1, len(offers) + 1)]
    return [Passage("\n".join(standing_rules.offer_lines(offers)))], rows


def _draw_composer(
    decision: Decision, draft: Draft, *, may_answer: bool
) -> tuple[list[Block], Rows]:
    buttons = _answer_buttons(decision, draft) if may_answer else []
    if not may_answer and (number := decision.rejecting_option):
        label = option_label(decision, number)
        buttons.append(_button(decision, draft, Action.WITH_RATIONALE, label, number))
    if draft.text:
        denies = decision.routine and decision.action
        label = "Deny it, with this as a comment" if denies else "Send as a comment"
        buttons.insert(0, _button(decision, draft, Action.COMMENT, label))
    blocks: list[Block] = [_quote(draft.text, "You wrote")] if draft.text else []
    if draft.text and may_answer and decision.options:
        blocks.append(Remark("An option is sent with your words as its rationale."))
    if draft.text and may_answer and decision.action:
        blocks.append(_RUNS_AS_ASKED)
    if draft.not_a_value:
        blocks.append(_quote(draft.not_a_value, "It cannot be the value"))
    return blocks, [[each] for each in buttons]


def _answer_buttons(decision: Decision, draft: Draft) -> list[Button]:
    if decision.input is not None:
        send = _button(decision, draft, Action.OWN_WORDS, "Send as the value")
        return [] if draft.not_a_value else [send]
    buttons = []
    for number in range(1, len(decision.options) + 1):
        action = Action.WITH_RATIONALE
        label = option_label(decision, number)
        if decision.multiple and number in draft.ticked:
            action = Action.UNTICK
            label = f"☑ {label}"
        elif decision.multiple:
            action = Action.TICK
            label = f"☐ {label}"
        buttons.append(_button(decision, draft, action, label, number))
    if draft.ticked:
        buttons.append(_button(decision, draft, Action.SEND, "Send what is ticked"))
    if draft.text and not (decision.quorum or decision.action):
        buttons += _free_text_buttons(decision, draft)
    return buttons


def _free_text_buttons(decision: Decision, draft: Draft) -> list[Button]:
    affected = previews.of_own_words(decision).affects
    if not affected:
        return [_button(decision, draft, Action.OWN_WORDS, "Send as my answer")]
    holds, releases = ("the work is held", "the work goes ahead")
    if affected == "agent":
        holds, releases = ("it does not approve", "it approves")
    return [
        _button(decision, draft, Action.OWN_WORDS, f"Send as my answer; {holds}"),
        _button(decision, draft, Action.OWN_WORDS, f"Send as my answer; {releases}", 1),
    ]
