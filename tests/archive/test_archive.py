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
    eventually(lambda: status(stack)["archive"]["decisions"], equals=count)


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
        old = settled(stack.settings(archive_after="1s").up(), blockers=["w"])
        wait_until_archived(stack, 1)
        server.kill()

        new, _ = settled(stack, blockers=["w"]), stack.ask()
        assert (
            "archive"
            in stack.http(stack.stored["person_token"])
            .get(f"/v1/decisions/{old.id}")
            .json()["detail"]
        )
        with pytest.raises(Queued, match="archive"):
            stack.person.call("POST", f"/v1/decisions/{old.id}/comments", {"text": "Later"})
        assert plain_browser(stack)[0].get("/").status_code == 200
        eventually(lambda: str(status(stack)["problems"]), contains="Nothing is being archived")

        server.start()
        eventually(lambda: stack.run("show", old.id).stdout, contains="Later")
        wait_until_archived(stack, 2)
        assert stack.person.get(new.id).answer == "JWT"
        eventually(lambda: status(stack)["problems"], equals=[])


def test_when_one_store_is_lost_the_other_goes_on(stack):
    old = settled(stack.settings(archive_after="1s").up(), "Archived?")
    wait_until_archived(stack, 1)
    stack.kill_everything()
    (stack.home / "redis").rename(stack.folder / "lost redis")

    wait_until_archived(stack.up(), 1)
    assert stack.person.get(old.id).rationale == "é"
    pending = stack.ask()
    assert "works" in stack.run("doctor", "--forget-archive", code=5).stderr

    for each in stack.home.glob("archive.sqlite*"):
        each.unlink()
    eventually(lambda: str(status(stack)["problems"]), contains="archive.sqlite is missing")
    stack.run("doctor", "--forget-archive", input="y\n")
    stack.person.resolve(pending.id, 1)
    wait_until_archived(stack, 1)
    assert [each.id for each in stack.person.list(status="all")] == [pending.id]
    eventually(lambda: status(stack)["problems"], equals=[])


def test_what_format_1_stored_is_archived_as_it_stands(archiving):
    archiving.unpack(ROOT / "tests/store/operations/format-1/data-folder.tar.gz")
    stack = archiving.settings(archive_after="3000d").up()
    before = stack.json("list", "--status", "resolved")

    stack.settings(archive_after="1s")

    eventually(lambda: status(stack)["archive"]["decisions"] >= 3)
    after = {each["id"]: each for each in stack.json("list", "--all")}
    archived = [e for e in before if not stack.redis.exists(f"decide:decision:{e['id']}")]
    assert archived and archived == [after[each["id"]] for each in archived]
    eventually(lambda: auditing.faults_of(stack), equals=[])


def test_with_no_archive_the_status_says_how_much_room_is_left(stack):
    stack.env |= {"DECIDE_ARCHIVE_URL": "none", "DECIDE_REDIS_MAXMEMORY": "100MB"}
    settled(stack.settings(archive_after="1s").up())

    assert 10_000 < status(stack)["memory"]["room_for_decisions"] < 13_000
    assert "room for" in stack.run("status", "--check").stdout
    assert not stack.children("archive") and not list(stack.home.glob("archive*"))
