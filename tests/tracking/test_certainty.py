"""The offline reader claims no more than it knows."""

import pytest

from decide.domain.views import checkpoints
from support.offline_reading import CACHES, by_user, said, states


def test_only_what_was_said_outright_picked_or_accepted_is_certain():
    found = said(
        *("We chose Vue", CACHES, "2", "Shall I add an index on the email column?", "yes"),
        "I'll look first, so we can remove the old exporter tables later.",
        *("sure", "Done.", "The board is slow to refresh."),
        *("I replaced the polling loop with one shared subscription.", "Never cache signed links"),
    )

    assert [(each["message_index"], each["certain"]) for each in found] == [
        *((0, True), (2, True), (4, True)),
        *((6, False), (9, False), (10, False)),
    ]


@pytest.mark.parametrize(
    "guess",
    [
        "Replace the dropdown menus with plain text fields",
        "Let's use plain text fields instead of dropdown menus",
        "I want to go back to text fields, so remove the dropdown menus",
    ],
)
def test_a_guess_is_shown_as_a_quotation_and_supersedes_nothing(guess):
    found = by_user("We chose dropdown menus", guess)

    assert [(e["state"], e["supersedes"], e["certain"]) for e in found] == [
        ("CURRENT", None, True),
        ("CURRENT", None, False),
    ]
    assert checkpoints.with_guesses(found, verbose=False, ids=False) == [
        *("## Decisions", "- Use dropdown menus", ""),
        *("## Possibly decided", f'- Message 2: "{guess}"'),
    ]


def test_a_guess_neither_shields_nor_hides_what_is_certain():
    shielded = by_user("We chose MySQL", "Store the sessions in MySQL", "Switching to Postgres")
    [said_outright] = said("Store the sessions in Redis", "We decided to store sessions in Redis.")
    scratched = by_user("We chose Vue", "Never cache the signed links", "Scratch that")

    assert [state for _, state in states(shielded)] == ["S", "C", "C"]
    assert said_outright["certain"]
    assert states(scratched) == [("Use Vue", "C"), ("Never cache the signed links", "S")]


@pytest.mark.parametrize("speaker", [(), ("Fix the spacing",)], ids=["user", "assistant"])
@pytest.mark.parametrize(
    "report",
    [
        "The card no longer has a border.",
        "Done:\n- No longer has a border",
        "Removed the border constant - no longer needed.",
        "Looks right, no longer shows a border.",
    ],
)
def test_a_report_of_work_done_decides_and_reverses_nothing(report, speaker):
    found = said("We decided to give the card a border.", "Noted.", *speaker, report)

    assert states(found) == [("Give the card a border", "C")]


@pytest.mark.parametrize(
    "report", ["That is Redis, which I switched to last turn.", "I've confirmed the Redis version."]
)
def test_an_assistants_account_of_what_it_saw_or_did_before_is_not_certain(report):
    assert not any(each["certain"] for each in said("Which cache is it?", report))


@pytest.mark.parametrize("yes", ["Yup", "Yup.", "yes do it", "Sure, thanks"])
@pytest.mark.parametrize("before", ["I fixed the parser.", "Does it work now?"])
def test_a_yes_with_no_offer_before_it_is_nothing(before, yes):
    found = said("Hi", before, yes, "I'll update the parser module and its config files.")

    assert found == []


@pytest.mark.parametrize(
    "turns",
    [
        ("Chrome decided to cache the old bundle again.",),
        ("Some users will use screen readers.",),
        ("Hi", "I chose the wrong file earlier, sorry."),
        ("Hi", "Next we will use the debugger to step through it."),
        ("Hi", "Which OS are you on?\n1. macOS\n2. Linux", "2"),
        ("Hi", "Shall I add an index or rewrite the query?", "yes"),
    ],
    ids=str,
)
def test_words_of_deciding_that_settle_nothing_of_ours_are_not_certain(turns):
    assert not any(each["certain"] for each in said(*turns))


def test_a_denial_is_no_repetition_of_what_it_denies():
    dropped = by_user("We decided to use Postgres.", "We no longer use Postgres.")
    denied = by_user("We decided to use Postgres.", "We decided not to use Postgres.")

    assert states(dropped) == [("Use Postgres", "S"), ("No longer use Postgres", "C")]
    assert denied[1]["content"] == "Do not use Postgres"


def test_scratch_that_after_a_chore_means_the_chore():
    found = by_user("We decided to use Postgres.", "Run the tests", "scratch that")

    assert states(found) == [("Use Postgres", "C")]
