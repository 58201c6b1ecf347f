"""The archive under `decide up`, as its operators meet it."""

from pathlib import Path

import pytest

from decide.client import Queued
from decide.store import keys
from support import ROOT, auditing
from support.inbox import plain_browser
from support.postgresql import PostgresServer
from support.processes import eventually

SECRET = "zqxj0123456789secret"


def status(stack):
    return stack.person.call("GET", "/v1/status")


def wait_until_archived(stack, count):
    """Waits until so many settled decisions are in the archive, and no longer in Redis."""
    client = stack.redis

    def counts():
        report = status(stack)
        in_redis = len(client.keys("decide:decision:*"))
        return report["archive"]["decisions"], in_redis - report["decisions"]["pending"]

    eventually(counts, equals=(count, 0))


def settled(stack, *args, **fields):
    return stack.person.resolve(stack.ask(*args, **fields).id, 1, rationale="é")


def first_event(stack):
    with stack.http(stack.stored["person_token"]).stream(
        "GET", "/v1/events", headers={"Last-Event-ID": "0"}
    ) as response:
        return next(line for line in response.iter_lines() if line.startswith("data:"))


def test_archived_decisions_are_read_redacted_and_moved_to_the_other_database(
    archiving, other, postgresql
):
    stack = archiving.up()
    kept = settled(stack, "Which cache?", key="cache", blockers=["w"], project="shop")
    leaky = settled(stack, "Which key?", context=f"Use {SECRET} now")
    pending, event = stack.ask("Still open?"), first_event(stack)
    wait_until_archived(stack, 2)
    eventually(lambda: stack.redis.xlen(keys.EVENTS), equals=1)

    assert not stack.redis.keys(f"*{kept.id}*")
    assert "Which cache?" in stack.run("show", kept.id[-4:]).stdout
    assert "Which cache?" in plain_browser(stack)[0].get("/history?search=cach").text
    assert "Archive: 2 decisions" in stack.run("status", "--check").stdout
    assert first_event(stack) == event

    stack.run("redact", leaky.id, "--text", SECRET)
    assert not stack.person.list(search=SECRET[:8])
    if (url := stack.env["DECIDE_ARCHIVE_URL"]).startswith("sqlite"):
        file = Path(url.removeprefix("sqlite:///"))
        assert file.stat().st_mode & 0o777 == 0o600
        for each in file.parent.glob(f"{file.name}*"):
            assert b"zqx" not in each.read_bytes()
        other.env["DECIDE_ARCHIVE_URL"] = postgresql.new_database()
    wait_until_archived(stack, 2)
    listed = stack.json("list", "--all")
    stack.run("backup", stack.folder / "backup")
    stack.kill_everything()

    assert "3 decisions" in other.run("restore", stack.folder / "backup").stdout
    assert other.up().json("list", "--all") == listed
    assert first_event(other) == event
    assert other.ask("Which cache?", key="cache", blockers=["w"], project="shop").id == kept.id
    assert [each.id for each in other.person.list(search="CACHE")] == [kept.id]
    other.run("reverse", kept.id, "--choice", "2")
    assert other.person.resolve(pending.id, 1).answer == "JWT"
    eventually(lambda: auditing.faults_of(other), equals=[])


def test_an_archived_guess_stays_out_of_searches_and_can_be_reviewed(archiving):
    stack = archiving.up()
    chat = "User: We chose signed links\nUser: Never cache the signed links"
    saved = stack.agent.call("POST", "/v1/track", {"transcript": chat, "save": True})["saved"]
    certain, guess = (each["id"] for each in saved.values())
    eventually(lambda: stack.redis.keys("decide:decision:*"), equals=[])

    assert [each.id for each in stack.agent.list(search="signed")] == [certain]
    assert "Never cache the signed links" in plain_browser(stack)[0].get("/tracked").text
    stack.run("mark", guess, "current")
    assert [each.id for each in stack.agent.list(search="signed")] == [guess, certain]
    eventually(lambda: auditing.faults_of(stack), equals=[])


def test_while_the_database_is_down_deciding_goes_on_and_nothing_is_lost(stack):
    with PostgresServer() as server:
        stack.env["DECIDE_ARCHIVE_URL"] = server.url()
        old = settled(
            stack.settings(archive_after="1s", projects={"hr": {"members": []}}).up(),
            "Old?",
            blockers=["w"],
            key="old",
        )
        waiting = stack.ask(key="waiting", labels=["mine"])
        wait_until_archived(stack, 1)
        person, browser = stack.http(stack.stored["person_token"]), plain_browser(stack)[0]
        server.kill()

        new, _ = settled(stack, blockers=["w"], key="new"), stack.ask()
        assert stack.ask(waiting.question, key="waiting", labels=["mine"]).id == waiting.id
        assert [each.id for each in stack.person.list(labels=["mine"])] == [waiting.id]
        stack.run("resolve", waiting.id[-4:], "--choice", "1")
        stack.person.call("POST", "/v1/rules", {"tool": "note", "any_args": True, "project": "p"})
        assert stack.agent.request(action={"tool": "note", "args": {}}, project="p").approved
        assert [browser.get(each).status_code for each in ("/", "/rules", "/ops")] == [200] * 3
        for path in (f"/v1/decisions/{old.id}", "/v1/decisions?status=all", "/v1/ready"):
            assert person.get(path).json()["code"] == "archive-down"
        with pytest.raises(Queued, match="archive"):
            stack.person.call("POST", f"/v1/decisions/{old.id}/comments", {"text": "Later"})
        with pytest.raises(Queued, match="archive"):
            again = {"question": "Old?", "options": ["JWT", "Sessions"], "blockers": ["w"]}
            stack.agent.call("POST", "/v1/decisions", again | {"key": "old"})
        eventually(lambda: str(status(stack)["problems"]), contains="Nothing is being archived")
        assert status(stack)["decisions"] == {"pending": 1}
        assert {old.id, new.id} <= {each["decision_id"] for each in stack.agent.mail()}

        server.start()
        eventually(lambda: stack.run("show", old.id).stdout, contains="Later")
        wait_until_archived(stack, 4)
        assert stack.person.get(new.id).answer == "JWT"
        eventually(lambda: status(stack)["problems"], equals=[])


def test_nothing_leaves_redis_while_the_archive_is_down(stack):
    with PostgresServer() as server:
        stack.env["DECIDE_ARCHIVE_URL"] = server.url()
        saved = settled(stack.up())
        assert status(stack)["archive"]["decisions"] == 1
        server.kill()
        eventually(lambda: str(status(stack)["problems"]), contains="Nothing is being archived")

        stack.settings(archive_after="1s")
        eventually(lambda: settled(stack) and status(stack)["archive"]["seconds_behind"] > 4)

        assert stack.person.get(saved.id).answer == "JWT"


def test_a_list_has_what_was_just_written_or_says_that_it_cannot(stack):
    stack.up()
    for count in range(1, 6):
        latest = settled(stack)
        listed = stack.person.list(status="resolved")
        assert (listed[0].id, listed.total) == (latest.id, count)

    worker = stack.worker("archive")
    worker.suspend()
    settled(stack)

    assert "archive is behind" in stack.run("list", "--all", code=6).stderr


def test_what_format_1_stored_is_archived_as_it_stands(archiving):
    archiving.unpack(ROOT / "tests/store/operations/format-1/data-folder.tar.gz")
    stack = archiving.settings(archive_after="3000d").up()
    before = stack.json("list", "--status", "resolved")

    stack.settings(archive_after="1s")

    eventually(lambda: not all(stack.redis.exists(f"decide:decision:{e['id']}") for e in before))
    after = {each["id"]: each for each in stack.json("list", "--all")}
    archived = [e for e in before if not stack.redis.exists(f"decide:decision:{e['id']}")]
    assert archived and archived == [after[each["id"]] for each in archived]
    eventually(lambda: auditing.faults_of(stack), equals=[])


@pytest.mark.parametrize("url", ["", "none"])
def test_a_deployment_with_no_archive_is_told_the_step_to_take(stack, redis_server, url):
    stack.env |= {"DECIDE_REDIS_URL": redis_server.url, "DECIDE_ARCHIVE_URL": url}

    for command in (["serve", "--port", "0"], ["worker", "beads"], *[["up"]] * bool(url)):
        assert "Set DECIDE_ARCHIVE_URL" in stack.run(*command, code=2).stderr
