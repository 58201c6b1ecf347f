import json
import os
import subprocess
from pathlib import Path

import pytest

from decide.store import keys
from support import ROOT
from support.beads import Repository, bead
from support.processes import eventually
from support.stack import AGENT, unique


def local(asked, prefix="gt"):
    return asked["id"].replace("hq", prefix, 1)


def confirmed(town, **fields):
    asked = town.ask(**fields)
    eventually(
        lambda: [e["in_beads"] for e in town.agent.get(asked.id).blocks],
        until=lambda found: "owed" not in found,
    )
    return town.agent.get(asked.id)


def caught_up(town):
    def idle():
        report = town.person.call("GET", "/v1/status")
        waiting = [each["lag"] + each["in_progress"] for each in report["queues"]]
        return not any(waiting + [each["lag"] for each in report["bridge"]])

    eventually(idle, 120)


def test_a_private_question_blocks_its_work_and_none_of_its_words_reach_bd(town):
    work, action = town.rig.add(), {"tool": "salary", "args": {"salary": 90}}
    words = {"context": "salary", "labels": ["salary"], "action": action, "options": ()}
    asked = confirmed(town, question="A salary?", project="payroll", blockers=[work], **words)
    assert work not in town.rig.ready()

    town.person.resolve(asked.id, "Approve", args={"salary": 80}, rationale="salary")
    eventually(town.rig.ready, contains=work)

    stored = json.dumps([town.rig.bead(local(asked)), town.rig.comments(work)])
    assert ("salary" in stored, f"Decision {asked.id} is resolved" in stored) == (False, True)


def test_a_no_keeps_the_bead_blocked_and_no_credential_reaches_bd(town):
    work, secret = town.rig.add(), "ghp_0123456789abcdefghij"
    asked = confirmed(town, question=f"Use {secret}?", options=["Yes", "No"], blockers=[work])

    town.person.resolve(asked.id, "No", rationale=f"Not {secret}")
    eventually(lambda: town.rig.bead(local(asked))["title"], contains="RESOLVED")
    caught_up(town)

    assert work not in town.rig.ready()
    written = json.dumps([town.rig.bead(local(asked)), town.rig.bead(work)])
    assert ("Not [masked]" in written, secret in written) == (True, False)


def test_a_request_blocks_work_in_two_databases_until_it_is_answered(town):
    here, there, unknown = town.hq.add(), town.rig.add(), unique("gt")
    blockers = [f"--blocker={each}" for each in (here, there, unknown)]
    wrapper = [ROOT / "deploy/gt", "decision", "request", "--question", "--force $(id) 'Auth'?"]
    wrapper += ["--options", "JWT,Sessions", "--label", 'area:a,"b"', *blockers]

    subprocess.run(wrapper, env=town.env | {"BD_ACTOR": AGENT}, check=True)
    [asked] = town.person.list(blocker=here)
    caught_up(town)

    said = town.run("show", asked.id).stdout
    assert f"Blocking: {here}, {there}\nFailed to block: {unknown} (bd has no such bead)" in said
    assert not {here, there, asked.id, local(asked)} & (town.hq.ready() | town.rig.ready())
    assert town.rig.bead(local(asked))["title"] == "--force $(id) 'Auth'?"

    town.person.resolve(asked.id, 1, rationale="- Scales\n`well`")

    eventually(town.rig.ready, contains=there)
    eventually(town.hq.ready, contains=here)
    assert "Answer: JWT\nRationale: - Scales" in town.rig.comments(there)[0]
    assert "Scales" in town.rig.bead(local(asked))["close_reason"]
    for query in (
        ("--label=gt:decision", "--label=decision:resolved", "--closed-after=-7d"),
        ("--label=resolved_by:human",),
        ("--label=gt:decision", '--label="area:a,""b"""'),
    ):
        assert asked.id in [each["id"] for each in town.hq.json("list", "--all", *query)]


def test_gas_towns_mail_wakes_the_agent_once_with_the_answer(town):
    asked = town.ask()

    def sent(to):
        calls = map(json.loads, (town.folder / "gt.log").read_text().splitlines())
        return [each for each in calls if each[:3] == ["mail", "send", to] and asked.id in each[-1]]

    eventually(lambda: [sent("overseer"), sent(AGENT)], errors=(OSError,), until=all)
    town.person.resolve(asked.id, 2)
    eventually(lambda: len(sent(AGENT)), equals=2)

    [waking] = [each for each in sent(AGENT) if "--no-notify" not in each]
    assert "Answer: Sessions" in waking[-1]
    assert "--from decide --type reply" in " ".join(waking)


def test_an_epic_and_all_below_it_are_held_through_a_no_until_released(town):
    epic = town.rig.add("--type=epic")
    child, grandchild, late = (town.rig.add() for _ in range(3))
    for below, above in ((child, epic), (grandchild, child)):
        town.rig.run("dep", "add", below, above, "--type=parent-child")
    family = {epic, child, grandchild, late}

    asked = confirmed(town, blockers=[epic], kind="destructive", approve=[1])
    assert family & town.rig.ready() == {late}
    town.rig.run("dep", "add", late, grandchild, "--type=parent-child")
    eventually(lambda: town.agent.get(asked.id).holds_up, equals=4)
    town.person.resolve(asked.id, 2)

    assert "stays held" in eventually(lambda: town.rig.comments(late))[0]
    assert not family & town.rig.ready()
    town.person.release(asked.id)
    eventually(town.rig.ready, until=family.issubset)


@pytest.mark.parametrize("meddling", [("close",), ("delete", "--force")])
def test_a_bead_that_is_closed_or_deleted_in_bd_is_restored(town, meddling):
    work = town.rig.add()
    asked = confirmed(town, blockers=[work])

    town.rig.run(*meddling, local(asked))

    eventually(
        lambda: [e["event"] for e in town.person.mail() if e["decision_id"] == asked.id],
        contains="restored",
    )
    assert work not in town.rig.ready()
    town.agent.cancel(asked.id, "Moot")
    assert "was cancelled" in eventually(lambda: town.rig.comments(work))[0]


def test_a_question_is_withdrawn_once_all_its_work_is_closed(town):
    here, there = town.hq.add(), town.rig.add()
    asked = confirmed(town, blockers=[here, there])

    town.hq.run("close", here, "--force")
    eventually(lambda: town.agent.get(asked.id).holds_up, equals=1)
    assert town.agent.get(asked.id).status == "pending"
    town.rig.run("close", there, "--force")

    assert "was closed" in eventually(lambda: town.agent.get(asked.id).cancel_reason)


def test_while_bd_hangs_deciding_goes_on_and_a_strangers_bead_is_never_overwritten(town):
    work, other = town.rig.add(), town.rig.add()
    (town.folder / "hang").touch()
    asked = town.ask("é" * 1500, context="x" * 65_000, blockers=[work])

    shown = town.run("show", asked.id).stdout
    assert ("Blocking" in shown, f"owed in Beads: {work}" in shown) == (False, True)
    repeat = ("request", "--question", "Again?", "--options", "A,B", "--blocker", other)
    assert [town.json(*repeat)["replayed"] for _ in range(2)] == [False, True]
    assert "gave no answer" in eventually(lambda: town.json("status")["problems"])[0]
    town.rig.run("create", f"--id={local(asked)}", "--title=Theirs")
    (town.folder / "hang").unlink()

    eventually(lambda: town.rig.ready(), until=lambda found: work not in found)
    assert town.rig.bead(local(asked))["title"] == "Theirs"
    ours = town.rig.bead(f"{local(asked)}-2")
    assert f"decide show {asked.id}" in ours["title"]
    assert f"Shortened. For all of it: decide show {asked.id}" in ours["description"]


def test_kills_and_a_replay_of_every_event_reopen_nothing_and_double_nothing(town):
    second = town.spawn("worker", "bridge", stderr=subprocess.DEVNULL)
    works = [town.rig.add() for _ in range(3)]
    for work in works:
        town.person.resolve(town.ask(blockers=[work]).id, 1)
        for bridge in town.children("bridge"):
            bridge.kill()
    caught_up(town)
    before = [sorted(each.run("export").splitlines()) for each in (town.hq, town.rig)]

    town.redis.xgroup_setid("decide:events", "bridge", 0, entries_read=0)
    caught_up(town)
    second.terminate()

    assert [sorted(each.run("export").splitlines()) for each in (town.hq, town.rig)] == before
    assert [len(town.rig.comments(each)) for each in works] == [1, 1, 1]
    assert set(works) <= town.rig.ready()


def test_bd_imports_what_decide_exports(service, bd_env, tmp_path):
    settled, pending = service.ask("é" * 2000), service.ask()
    service.person.resolve(settled.id, 1)
    (tmp_path / "decisions.jsonl").write_text(service.run("export").stdout)
    target = Repository(tmp_path / "target", "hq", bd_env)

    target.run("import", tmp_path / "decisions.jsonl")

    assert [target.bead(each.id)["status"] for each in (settled, pending)] == ["closed", "open"]
    assert target.ready() == set()


def test_ready_agrees_with_bd_after_an_import(stack, bd_env, tmp_path):
    """BEADS_SAMPLE names a real export to use in place of the small graph here."""
    rows = [
        bead("a"),
        bead("b", ("a", "blocks")),
        bead("c", ("b", "parent-child")),
        bead("d", ("gone", "blocks"), ("a", "discovered-from")),
        bead("e", status="closed", closed_at="2026-01-01T00:00:00Z"),
        bead("f", ("e", "blocks")),
        bead("g", status="in_progress"),
        bead("h", defer_until="2099-01-01T00:00:00Z"),
        bead("i", ephemeral=True),
    ]
    (sample := tmp_path / "beads.jsonl").write_text(
        "".join(json.dumps(each) + "\n" for each in rows)
    )
    sample = Path(os.environ.get("BEADS_SAMPLE", sample))
    repository = Repository(tmp_path / "repository", "bd", bd_env)
    repository.run("config", "set", "types.custom", "agent,convoy,message")
    repository.run("import", sample)

    first, again = (stack.up().json("import", sample), stack.json("import", sample))

    assert (first["changed"], again["changed"]) == (first["beads"], 0)
    ready, blocked = ({e["id"] for e in stack.json(c, "--limit=0")} for c in ("ready", "blocked"))
    assert ready == repository.ready()
    assert blocked >= {each["id"] for each in repository.json("blocked")}


def test_a_reversal_that_approves_nothing_never_lets_the_work_go(town):
    work = town.rig.add()
    fields = {"options": ["Drop", "Keep", "Later"], "kind": "destructive", "approve": [1]}
    old = confirmed(town, blockers=[work], **fields)
    town.person.resolve(old.id, 2)

    new = town.person.reverse(old.id, 3)

    while town.rig.bead(local(old))["status"] != "closed":
        assert work not in town.rig.ready()
    assert work not in town.rig.ready()
    assert any(f"{new.id} is resolved and reverses {old.id}" in e for e in town.rig.comments(work))


def test_a_missing_decision_does_not_stay_owed(town):
    database = eventually(lambda: town.json("status")["bridge"])[0]["database"]

    town.redis.zadd(keys.bridge_owed(database), {"hq-dec-missing": 1})

    eventually(lambda: town.redis.zscore(keys.bridge_owed(database), "hq-dec-missing"), equals=None)


def test_the_block_follows_a_renamed_bead_and_goes_with_a_deleted_one(town):
    work, renamed = town.rig.add(), unique("gt")
    asked = confirmed(town, blockers=[work])

    town.rig.run("rename", work, renamed)
    eventually(lambda: [each["id"] for each in town.agent.get(asked.id).blocks], equals=[renamed])
    assert renamed not in [each["id"] for each in town.person.ready()] + list(town.rig.ready())
    town.rig.run("delete", renamed, "--force")

    eventually(lambda: town.agent.get(asked.id).status, equals="cancelled")
