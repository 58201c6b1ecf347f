"""A data folder and a backup that release a5c70c1 wrote. `records.jsonl` is what it listed."""

import json
from pathlib import Path

import pytest

from decide.client import Conflict, NotFound
from decide.domain.stored import FORMAT
from support import auditing
from support.processes import eventually

STORED = Path(__file__).with_name("format-2")
RECORDS = [json.loads(line) for line in (STORED / "records.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("source", ["data folder", "backup, while running"])
def test_what_format_2_stored_opens_whole_and_closed(stack, source):
    if source == "data folder":
        stack.unpack(STORED / "data-folder.tar.gz").up()
    else:
        stack.up().run("restore", STORED / "backup.gz")
    named = {each["question"]: each["id"] for each in RECORDS}
    shop = stack.as_agent("shop/backend")

    def bash(command):
        return shop.request(action={"tool": "Bash", "args": {"command": command}}, project="tools")

    for old in (each for each in RECORDS if each["status"] != "pending"):
        record = stack.person.get(old["id"])
        assert {name: record[name] for name in old} == old | {"format": FORMAT}
    assert stack.json("status")["archive"]["decisions"] >= 6
    people = {each["name"]: each["status"] for each in stack.json("people", "list")}
    assert people == dict.fromkeys(("ana", "ben", "cai", "human"), "active") | {"dee": "removed"}

    # The denial of someone who had been removed holds again, and the rule for `make` has expired.
    commands = ("npm test", "ls", "npm publish", "make")
    assert [bash(each).approved for each in commands] == [True, True, False, None]

    # Old rules cover the shell's harmless forms, and no new package. A waiting call has its offer.
    assert [bash(each).approved for each in ("npm test 2>&1 | tail", "npm i a")] == [True, None]
    assert [each["tool"] for each in stack.person.get(named["Add the note?"]).offers] == ["note"]

    # The backup comes without its settings.
    private = named["Which pay day?"], named["Which bonus scheme?"]
    ana, ben = (stack.client(stack.token(each, "human", add=True)) for each in ("ana", "ben"))
    assert [ana.get(each).project for each in private] == ["payroll"] * 2
    assert not {each.id for each in ben.list(status="all", limit=0)} & set(private)
    with pytest.raises(NotFound):
        ben.get(private[0])

    for question in ("Add the note?", "Merge the branch?"):
        record = stack.person.get(named[question])
        assert (record.status, record.deadline) == ("pending", None)
        for side in (shop, stack.person):
            told = (record.id, "deadline_lapsed")
            eventually(
                lambda s=side: [(e["decision_id"], e["event"]) for e in s.mail()], contains=told
            )
    assert stack.person.wait(named["Which log format?"], 60).authority == "auto"
    if source == "data folder":
        eventually(lambda: stack.events(named["Show the banner?"]), contains="deadline_lapsed")

    by_default = {"action": {"tool": "note", "args": {"text": "by default"}}, "key": "by-default"}
    with pytest.raises(Conflict, match="which a deadline approved"):
        shop.call("POST", "/v1/decisions", by_default | {"low_risk": True, "recommend": 1})
    assert stack.redis.get("decide:format") == str(FORMAT)
    eventually(lambda: auditing.faults_of(stack), equals=[])
