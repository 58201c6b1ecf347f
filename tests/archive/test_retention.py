import contextlib
import sqlite3

import pytest

from decide.client import Conflict, NotFound
from support import auditing
from support.processes import eventually

WORD = "xylophonist"
KEPT = {"projects": {"ledger": {"keep_for": "forever"}}, "keep_for": "2s"}


def ids_of(stack):
    return {each.id for each in stack.person.list(status="all", limit=0)}


def test_old_decisions_are_erased_whole_and_what_is_still_needed_stays(archiving, other, tmp_path):
    stack = archiving.up()
    (file := tmp_path / "notes.txt").write_text(WORD)
    request = {"key": "k", "attach": file, "context": WORD}
    gone = stack.ask(f"Hire the {WORD}?", **request)
    reversal = stack.person.reverse(stack.person.resolve(gone.id, 1).id, 2)
    chat = {"transcript": f"User: We chose the {WORD}", "save": True, "project": "shop"}
    stack.agent.call("POST", "/v1/track", chat)
    held = stack.person.resolve(stack.ask("Go?", ["Yes", "No"], blockers=["w"]).id, "No")
    precedent = stack.person.resolve(stack.ask(topic="auth", low_risk=True).id, 1)
    premise, in_the_ledger = (stack.ask(project=name) for name in ("shop", "ledger"))
    pending = stack.ask(after=[premise.id])
    for each in (premise, in_the_ledger):
        stack.person.resolve(each.id, 1)
    staying = {each.id for each in (held, precedent, premise, in_the_ledger, pending)}
    eventually(lambda: WORD in str(stack.agent.mail()))

    stack.settings(**KEPT)

    eventually(lambda: ids_of(stack), equals=staying)
    assert stack.person.list(search=WORD) == [] and WORD not in str(stack.agent.mail())
    with pytest.raises(NotFound, match="was erased at"):
        stack.person.get(reversal.id)
    with pytest.raises(Conflict, match="has been erased"):
        stack.ask(f"Hire the {WORD}?", **request)
    stack.agent.call("POST", "/v1/track", chat)
    assert ids_of(stack) == staying
    verified = stack.json("doctor", "--verify-history")
    assert {gone.id, reversal.id} < {each["decision_id"] for each in verified["last_erased"]}
    eventually(lambda: auditing.faults_of(stack), equals=[])
    url = stack.env["DECIDE_ARCHIVE_URL"]
    if url.startswith("sqlite"):
        with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as archive:
            events = archive.execute("SELECT fields FROM decide_stream_entries").fetchall()
        assert gone.id not in str(events) and held.id in str(events)
        stack.run("backup", tmp_path / "backup.gz")
        other.run("restore", tmp_path / "backup.gz")
        assert "Erased under `keep_for`" in other.run("doctor", "--verify-history").stdout


def test_erased_text_leaves_the_database_file(stack, tmp_path):
    (file := tmp_path / "notes.txt").write_text(WORD)
    stack.settings(keep_for="1s").up()
    stack.person.resolve(stack.ask(WORD, attach=file).id, 1)

    eventually(lambda: ids_of(stack), equals=set())

    files = [stack.home / name for name in ("archive.sqlite", "archive.sqlite-wal")]
    eventually(lambda: any(WORD.encode() in each.read_bytes() for each in files), equals=False)


def test_an_instruction_stays_until_its_agent_has_read_it(stack):
    stack.settings(keep_for="1s").up()
    stack.agent.call("POST", "/v1/sessions", {"session": "s1", "state": "working"})
    told = stack.person.call("POST", "/v1/sessions/s1/tell", {"text": WORD})["id"]
    later = stack.person.resolve(stack.ask().id, 1)
    eventually(lambda: later.id in ids_of(stack), equals=False)

    [unread] = stack.agent.call("POST", "/v1/sessions", {"session": "s1"})
    stack.agent.call("POST", "/v1/sessions", {"session": "s1", "read": [told]})

    assert WORD in str(unread)
    eventually(lambda: stack.json("doctor", "--verify-history")["last_erased"][1:])
