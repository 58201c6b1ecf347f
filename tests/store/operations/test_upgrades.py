"""A data folder and a backup that release 0.1.0 wrote, with work in flight."""

from pathlib import Path

import pytest

from decide.domain.stored import FORMAT, Topic
from decide.store import keys, startup
from decide.store.access import roster
from support import auditing
from support.inbox import plain_browser
from support.processes import eventually

STORED = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("source", ["data folder", "backup", "backup, while running"])
def test_what_format_1_left_in_flight_goes_on(stack, smtp, source):
    stack.settings(group_wait=0, contacts={"human": {"email": smtp.url()}})
    if source == "data folder":
        stack.unpack(STORED / "data-folder.tar.gz")
    elif source == "backup":
        stack.run("restore", STORED / "backup.gz")
    stack.up()
    if source == "backup, while running":
        stack.run("restore", STORED / "backup.gz")

    def found(question):
        return [e for e in stack.person.list(status="all", limit=0) if e.question == question]

    def one(question):
        return eventually(lambda: found(question))[0]

    def ask(question, options, **fields):
        body = {"question": question, "options": options, **fields}
        return stack.agent.call("POST", "/v1/decisions", body)

    # Deadlines that were stored, queued as commands, and queued on the requests stream.
    for question in ("Which log format?", "Which indent?", "Which quotes?"):
        assert stack.person.wait(one(question).id, 60).authority == "auto"
    eventually(lambda: one("Run the command below?").kind, equals="destructive")
    assert one("Run the command below?").status == "pending"

    # Queued commands keep their meaning, and gain no mark.
    assert one("How many workers?").answer == "5"
    assert one("Which test runner, then?").status == "pending"
    smtp.wait_for("Ship the banner?")

    endings = ("Drop the users table?", "Announce it?", "Start the import?", "Which test runner?")
    assert [one(each).approved for each in endings] == [False, False, True, None]
    assert stack.person.resolve(one("Ship the banner?").id, "No").approved is False
    assert {e["id"] for e in stack.person.blocked()} == {"risky", "carts", "users", "banner"}
    assert [each.answer for each in found("Drop the legacy tables?") if not each.superseded_by] == [
        "Keep"
    ]

    people = {each["name"]: each["status"] for each in stack.json("people", "list")}
    assert people == dict.fromkeys(("ana", "ben", "human"), "active")
    voter = stack.client(stack.token("ben", "human", add=True))
    assert voter.vote(one("Drop the carts table?").id, 1).rationale == "ana: Backed up"
    assert ask("Which colour?", ["Red", "Blue"], kind="configuration", key="colour")["replayed"]
    assert ask("Which linter?", ["ruff", "pylint"], topic="linter")["id"] == one("Which linter?").id
    assert ask("Q", ["unittest", "pytest"], topic="runner", low_risk=True)["answer"] == "pytest"
    assert stack.redis.get("decide:format") == str(FORMAT)
    inbox = plain_browser(stack)[0].get("/").text
    assert "Which linter?" in inbox
    eventually(lambda: auditing.faults_of(stack), equals=[])


@pytest.mark.anyio
async def test_a_topic_whose_decision_is_missing_does_not_stop_the_upgrade(store):
    topic = keys.record((Topic, "old"))
    await store.redis.set(keys.FORMAT, 1)
    await store.redis.set(topic, "0" * 16 + '{"format":1,"id":"old","standing":"hq-dec-absent"}')

    await startup.upgrade(store.redis, print)

    assert await store.redis.mget(keys.FORMAT, topic) == [str(FORMAT), None]


@pytest.mark.anyio
async def test_someone_whom_format_1_had_revoked_stays_without_access(store):
    await store.redis.set(keys.FORMAT, 1)
    await store.redis.sadd(keys.PEOPLE, "eve")

    await startup.upgrade(store.redis, print)

    eve = (await roster.read(store.redis)).people["eve"]
    assert (eve.removed, eve.generation) == (True, 1)
