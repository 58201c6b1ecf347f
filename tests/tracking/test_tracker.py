"""What the offline reader finds, and how it links a reversal."""

import pytest

from decide.domain.views import checkpoints
from support.offline_reading import CACHES, by_user, said, states


@pytest.mark.parametrize("speaker", [(), ("Hello",)], ids=["user", "assistant"])
@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("We decided to use Postgres", "Use Postgres"),
        ("I chose Postgres", "Use Postgres"),
        ("We finalized the component architecture", "The component architecture"),
        ("We will use Postgres", "Use Postgres"),
        ("Going with Postgres", "Use Postgres"),
        ("We settled on Postgres", "Use Postgres"),
        ("Confirmed Postgres as the database", "Postgres as the database"),
        ("We agreed to ship weekly", "Ship weekly"),
        ("We decided not to use an ORM", "Do not use an ORM"),
    ],
)
def test_each_decision_pattern_with_its_rationale(text, content, speaker):
    [found] = said(*speaker, f"{text} because it is simple.")
    assert (found["content"], found["rationale"]) == (content, "it is simple")
    assert (found["message_index"], found["certain"]) == (len(speaker), True)


@pytest.mark.parametrize(
    "reversal",
    [
        "Actually, let's use SQLite instead for simplicity",
        "Actually, we should use SQLite",
        "Actually, I'll use SQLite",
        "Instead of PostgreSQL, use SQLite",
        "Instead of PostgreSQL use SQLite",
        "Changed to SQLite",
        "We are no longer using PostgreSQL",
        "Scratch that. SQLite is enough.",
        "Scratch that",
        "On second thought, SQLite",
        "Switching to SQLite due to cost",
        "Revised approach: SQLite everywhere",
        "Updated decision: use SQLite",
    ],
)
def test_each_reversal_pattern_links_both_ways(reversal):
    old, new = by_user("Decided to use PostgreSQL for the database", reversal)
    assert (old["state"], old["superseded_by"]) == ("SUPERSEDED", new["id"])
    assert (new["state"], new["supersedes"]) == ("CURRENT", old["id"])


@pytest.mark.parametrize(
    ("reversal", "replaced"),
    [
        ("Actually, let's use SQLite instead for simplicity", 0),
        ("Actually, let's send the weekly report on Mondays", 1),
        ("Instead of the blue logo, use a wordmark", 2),
        ("Scratch that, one reviewer is enough", 3),
        ("Instead of MongoDB, use DynamoDB", None),
    ],
    ids=["topic", "keyword", "reference", "recency", "not in the text"],
)
def test_the_related_decision_is_found(reversal, replaced):
    *earlier, new = by_user(
        "Decided to use PostgreSQL for the database",
        "We agreed to send the weekly report on Fridays",
        "We chose the blue logo",
        "We agreed to require two approvals",
        reversal,
    )
    assert new["supersedes"] == (None if replaced is None else earlier[replaced]["id"])


def test_chains_partial_reversals_marks_and_no_cue():
    chain = by_user("We chose MySQL", "Switching to Postgres", "Switching to SQLite")
    partial = by_user(
        "We will use Postgres for storage and Redis for caching", "Switching to Memcached"
    )
    marked = by_user("We chose Redis", "We chose Vue", "Mark the Redis decision as superseded")

    assert states(chain) == [("Use MySQL", "S"), ("Use Postgres", "S"), ("Use SQLite", "C")]
    assert states(partial) == [
        ("Use Postgres for storage", "C"),
        ("Use Redis for caching", "S"),
        ("Use Memcached", "C"),
    ]
    assert states(marked) == [("Use Redis", "S"), ("Use Vue", "C")]
    assert [each["state"] for each in by_user("We chose MySQL", "We chose SQLite")] == [
        "CURRENT"
    ] * 2


@pytest.mark.parametrize("speaker", [(), ("Hello",)], ids=["user", "assistant"])
@pytest.mark.parametrize(
    "text",
    [
        "Have we decided to use Redis?",
        "If we decided to use Redis, it would cost more.",
        "We haven't decided to use Redis.",
        "Confirmed that the tests pass.",
        "The test no longer fails.",
        "Actually, let me check the logs.",
        "Run the tests and commit.",
        "```\n# we decided to use Redis\n```",
        "> we decided to use Redis",
    ],
)
def test_what_is_no_decision_is_passed_over(text, speaker):
    assert said(*speaker, text) == []


MENU = """How should sessions be stored?

**A) Cookies** - simple
**B) Redis** - shared
**C) JWT** - stateless"""


@pytest.mark.parametrize("reply", ["b", "B.", "option 2", "let's go with B", "the second one"])
def test_a_pick_takes_its_content_from_the_menu(reply):
    [found] = said("Hi", MENU, reply, "Going with Redis for sessions.")
    assert (found["content"], found["quote"]) == (
        "How should sessions be stored? Redis - shared",
        reply,
    )


def test_a_yes_takes_the_offer_and_a_later_pick_reverses_an_earlier_one():
    [accepted] = said(
        "Hi", "It is slow. Should I replace the polling with a queue?", "yes, do that"
    )
    changed = said("Hi", MENU, "b", "On it.", "or no, do c")

    assert accepted["content"] == "Replace the polling with a queue"
    assert [(e["content"][-9:], e["state"][0]) for e in changed] == [
        (" - shared", "S"),
        ("stateless", "C"),
    ]


def test_both_checkpoint_outputs():
    found = by_user(
        "Decided to use PostgreSQL", "Switching to SQLite because simpler for prototype"
    )
    line = "- Use SQLite because simpler for prototype"

    assert checkpoints.as_markdown(found, verbose=False) == [
        *("## Decisions", line, "", "*1 decision superseded during session (not shown)*")
    ]
    assert checkpoints.as_markdown(found, verbose=True) == [
        *("## Decisions", "", "**Current:**", line, "", "**Superseded:**"),
        "- ~~Use PostgreSQL~~ → Changed to SQLite",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "what should the redirect be set to",
        "Should staging and production be able to see each other",
        "We seem to lose the connection when a third player joins.",
        "can you run the server and check the logs",
        "Write a test to cover the parser",
        "Update the README for the new format",
        "Use that approach",
        "Maybe we should store the index in memory",
        "I'm not sure we should keep the cache",
        "2 things are broken in the menu",
    ],
)
def test_questions_reports_chores_and_doubts_are_passed_over(text):
    assert said("Hi", "Shall I (1) add a dark mode, or (2) add tabs?", text, "Noted.") == []


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("No no, no aliases: an unknown name must be an error", "No aliases: an unknown"),
        ("We should not store tokens in the browser", "We should not store tokens"),
        ("--force must always need a second flag", "--force must"),
        (".env files should never be committed", ".env files"),
        ("No, never cache the signed links on disk", "Never cache the signed links"),
    ],
)
def test_a_statement_keeps_the_words_that_turn_its_meaning(text, content):
    [found] = by_user(text)
    assert found["content"].startswith(content)


def test_each_point_of_a_list_is_a_decision_of_its_own():
    found = said(
        "Hi",
        "1. Where do uploads go? 2. What if one exists? 3. Who may delete them?",
        "1. store uploads in the bucket\n2. never overwrite an upload\n3. only owners may delete",
    )
    assert [each["content"] for each in found] == [
        "Store uploads in the bucket",
        "Never overwrite an upload",
        "Only owners may delete",
    ]


def test_an_assistants_own_choice_counts_but_its_advice_and_echoes_do_not():
    complaint = "The board is slow to refresh."
    [own] = said(complaint, "I replaced the polling loop with one shared subscription.")
    [echoed] = said("Let's use one shared subscription", "Switching the board to a subscription.")

    assert own["content"] == "Replaced the polling loop with one shared subscription"
    assert echoed["message_index"] == 0
    assert said(complaint, "Replace the polling loop with one shared subscription.") == []


@pytest.mark.parametrize(
    ("reply", "picked"),
    [
        ("Option 2 is too slow, go with option 1.", "Redis"),
        ("option 1, not option 2", "Redis"),
        ("Option 1 sounds good", "Redis"),
        ("1, no wait, 2", "Memcached"),
        ("Not 1. Option 2.", "Memcached"),
        ("Not 1, it's too heavy. Option 2.", "Memcached"),
        ("can we do option 2?", "Memcached"),
        ("Anything but option 2.", None),
        ("Option 2 is a bad idea.", None),
        ("Option 2 won't work.", None),
        ("Don't use option 2.", None),
        ("Option 1 would need a new server, right?", None),
        ("2?", None),
    ],
)
def test_an_option_that_is_rejected_or_asked_about_is_not_the_pick(reply, picked):
    found = [each["content"] for each in said("Hi", CACHES, reply)]
    assert found == ([f"Which cache? {picked}"] if picked else [])


@pytest.mark.parametrize(
    "reply", ["Yeah, no.", "Yeah I don't think so", "Sure, if the DBA approves.", "yes but later"]
)
def test_a_hedged_or_refused_offer_is_not_accepted(reply):
    assert said("Hi", "Want me to add an index?", reply) == []


@pytest.mark.parametrize(
    "text",
    [
        "Actually, let's make the button blue.",
        "Actually, let's get lunch first.",
        "Remove the unused Postgres import.",
        "On second thought, keep Postgres.",
        "Go back to the login bug.",
        "Don't revert that",
    ],
)
def test_a_cue_about_something_else_leaves_a_decision_standing(text):
    found = by_user("We decided to use Postgres for the database.", text)
    assert found[0]["state"] == "CURRENT"


@pytest.mark.parametrize(
    ("text", "contents"),
    [
        ("We chose not to use MongoDB.", ["Do not use MongoDB"]),
        ("We decided against MongoDB.", ["Do not use MongoDB"]),
        ("We chose Go.", ["Use Go"]),
        ("We almost settled on MongoDB.", []),
        ("Our competitor decided to use Svelte.", []),
        ("I chose a date in the picker and it went blank.", []),
        ("Revert that", []),
    ],
)
def test_an_outright_phrase_is_read_with_the_words_around_it(text, contents):
    assert [each["content"] for each in by_user(text)] == contents


def test_halves_and_second_picks():
    halves = by_user(
        "Use Postgres for storage and Redis for caching.", "Actually, let's use SQLite for storage."
    )
    repicked = said("Hi", CACHES, "option 1", "OK.", "Actually, let's go with option 2.")
    [latter] = said("Hi", "Should I purge the rows or archive them for a year?", "the latter")

    assert [state for _, state in states(halves)] == ["S", "C", "C"]
    assert states(repicked) == [("Which cache? Redis", "S"), ("Which cache? Memcached", "C")]
    assert latter["content"] == "Archive them for a year"
