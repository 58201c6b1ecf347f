"""Policies in a running service: the settings file, every way in, and what people see."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from decide.client import Conflict, NotAllowed
from decide.settings import live
from decide.store.access import roster
from support.policies import GROUPS, tiers
from support.processes import eventually
from support.stack import Stack, unique


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("company")) as stack:
        stack.settings(groups=GROUPS, policies=tiers()).up()
        stack.people = {name: stack.colleague(name) for name in ("lea", "fay", "fin")}
        yield stack


def in_force(stack):
    return [each["name"] for each in stack.person.list_policies()]


@pytest.fixture
def shop(company):
    """The company with its three tiers, and a budget of the test's own."""
    policies = tiers()
    company.small = policies[0]["name"] = unique("small")
    company.settings(groups=GROUPS, policies=policies)
    eventually(lambda: company.small in in_force(company))
    return company


def ask(stack, amount, **fields):
    return stack.agent.request(
        action={"tool": "issue_refund", "args": {"amount": amount}}, **fields
    )


def until_status_says(stack, words):
    eventually(lambda: words in str(stack.person.call("GET", "/v1/status")["problems"]))


def test_three_tiers_through_the_client(shop):
    small = shop.agent.approve("issue_refund", {"amount": 20})
    shop.agent.report_outcome(small.decision.id, True, "Sent")
    with ThreadPoolExecutor() as pool:
        key = unique("key")
        approving = pool.submit(shop.agent.approve, "issue_refund", {"amount": 900}, key=key)
        asked = ask(shop, 900, key=key)
        as_lea = {
            "DECIDE_TOKEN": shop.people["lea"].transport.target().headers["Authorization"][7:]
        }
        edit = ("--choice", "Approve", "--args", '{"amount": 9000}')
        said = shop.run("resolve", asked.id, *edit, env=as_lea).stdout
        shop.people["fay"].vote(asked.id, 1)
        shop.people["fin"].vote(asked.id, 1)

    assert "Not approved yet: it needs 2 votes from fay, fin, flo" in said
    assert approving.result().args == {"amount": 9000}
    repeat = shop.agent.approve("issue_refund", {"amount": 900}, key=key)
    assert not repeat and "already used at" in repeat.reason
    assert "Run: outcome unknown" in shop.run("show", asked.id).stdout
    assert "Run: ran" in shop.run("list", "--policy", shop.small).stdout
    assert "1 use · 80 of 100 left, per 1d" in shop.run("rules", "list", "--policies").stdout
    assert f"1 by the policy “{shop.small}”" in shop.run("dashboard").stdout
    assert (
        ",policy,,,Approve,,true,resolved,issue_refund,"
        in shop.run("export", "--format", "csv").stdout
    )


def test_concurrent_calls_overspend_no_budget_and_one_key_runs_once(shop):
    shop.spawn(
        "worker",
        "beads",
        env={
            "DECIDE_REDIS_URL": shop.stored["redis_url"],
            "DECIDE_ARCHIVE_URL": f"sqlite:///{shop.home}/archive.sqlite",
        },
    )
    eventually(
        lambda: [e["role"] for e in shop.json("status")["workers"]].count("beads"), 60, equals=2
    )
    key = unique("key")

    with ThreadPoolExecutor(20) as pool:
        racing = pool.map(
            lambda _: shop.agent.approve("issue_refund", {"amount": 2}, key=key), range(20)
        )
        assert sum(map(bool, racing)) == 1
        asked = list(pool.map(lambda _: ask(shop, 7), range(60)))

    assert sum(each.approved is True for each in asked) == 14
    assert {each.policy for each in asked if not each.approved} == {"refunds"}


def test_the_cli_the_stream_and_a_wait_are_under_policies(shop):
    call = ("request", "--tool", "issue_refund", "--key", unique("key"), "--wait", "--use")
    shop.run(*call, "--args", '{"amount": 5}', agent=True)
    assert "already used" in shop.run(*call, "--args", '{"amount": 5}', agent=True, code=8).stderr

    action = {"tool": "issue_refund", "args": {"amount": 5000}}
    body = {"requested_by": "stream/a", "action": action, "assignees": ["lea"]}
    shop.redis.xadd("decide:requests", {"json": json.dumps(body)})
    [asked] = eventually(lambda: shop.person.list(requestor="stream/a"))
    assert (asked.assignees, asked.quorum) == (GROUPS["finance"], 2)

    key = unique("key")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, shop, 900, key=key, wait=60)
        shop.people["lea"].resolve(ask(shop, 900, key=key).id, 1)
    assert waiting.result().approved


def test_a_mistake_is_named_and_the_last_good_policies_stay(shop):
    good = in_force(shop)
    mistakes = {
        "policies.1 ('refunds').when: undeclared reference to 'arg.x'": {"when": "arg.x"},
        "policies.1: unknown key 'quorom'": {"quorom": 2},
        "unknown group or person 'lead' (did you mean 'leads'?)": {"assignees": "lead"},
        "('refunds').quorum: it needs 3 of leads, and only 2 can answer": {"quorum": 3},
    }
    for cause, mistake in mistakes.items():
        shop.settings(groups=GROUPS, policies=[tiers()[0], tiers()[1] | mistake])

        assert cause in shop.run("doctor", code=2).stderr
        until_status_says(shop, cause)
        assert in_force(shop) == good

    shop.run("people", "add", "lou", "--group", "leads", env=shop.passing_the_token)
    eventually(lambda: in_force(shop), equals=["small refunds", "refunds"])
    log = shop.run("people", "log").stdout
    assert "policy_removed  large refunds" in log and "policy_changed  refunds" in log
    shop.run("people", "remove", "lou", env=shop.passing_the_token)


def test_policies_and_budgets_outlive_their_file_and_redis(shop):
    unused = ask(shop, 40)
    (shop.home / "settings/decisions.json").unlink()
    until_status_says(shop, "no longer have `policies`")
    shop.person.list(status="all")  # This waits until the archive has everything.
    shop.redis.flushall()
    shop.run("doctor", "--recover")
    time.sleep(1)

    assert ask(shop, 5000).assignees == GROUPS["finance"]
    small = shop.person.list_policies()[0]
    assert (small["uses"], small["budget"]["left"]) == (1, 60)

    with pytest.raises(Conflict, match="may have been used"):
        shop.agent.use(unused.id)
    assert shop.agent.approve("issue_refund", {"amount": 1})

    shop.settings(policies=[])
    eventually(lambda: ask(shop, 5000).policy, equals=None)


def test_a_change_is_tried_on_past_calls_first(shop):
    tool = unique("refund")
    calls = [{"tool": tool, "args": {"amount": amount}} for amount in (60, 70, 900, 5000)]
    asked = [shop.agent.request(action=each) for each in calls]
    new = tiers(tool, tool)
    new[0]["when"] = "args.amount < 100"
    new[1]["when"] = "args.amount <= 500"
    (shop.folder / "new.json").write_text(
        json.dumps({"policies": new + tiers()[1:]})
        .replace('"refunds"', '"medium"', 1)
        .replace('"large refunds"', '"large"', 1)
    )

    tried = shop.json("rules", "test", "--since", "30d", "--settings", "new.json")
    changed = {e["decision_id"]: (e["verdict"], e["assignees"]) for e in tried["changed"]}

    assert [changed.get(each.id) for each in asked] == [
        ("allow", []),
        None,  # The budget does not cover it.
        ("ask", GROUPS["finance"]),
        None,
    ]
    (shop.folder / "same.json").write_text((shop.home / "settings/decisions.json").read_text())
    assert shop.json("rules", "test", "--settings", "same.json")["changed"] == []
    verdict = shop.run("rules", "test", "--tool", tool, "--args", '{"amount": 5000}').stdout
    assert "The policy “large refunds”: Ask 2 of finance about *refund*" in verdict


def test_doctor_warns_of_a_policy_that_is_never_reached_and_of_a_misspelt_member(stack):
    stack.settings(groups=GROUPS, policies=[tiers()[1] | {"when": None}, tiers()[2]])

    warnings = " ".join(stack.json("doctor")["warnings"])

    assert "policies.1 ('large refunds') is never reached, since 'refunds'" in warnings
    assert "The policies name people who are nobody yet: lea, leo, fay, fin, flo." in warnings


def test_a_token_asks_only_in_its_project(shop):
    token = shop.json("token", "create", unique("bot"), "--role", "agent", "--project", "Shop")
    bot = shop.client(token["token"])

    assert bot.request("Which?", ["A", "B"]).project == "Shop"
    assert bot.request("And now?", ["A", "B"], project="shop").project == "Shop"
    with pytest.raises(NotAllowed, match="asks only in the project Shop"):
        bot.request("Which?", ["A", "B"], project="other")


@pytest.mark.anyio
async def test_a_process_that_has_not_seen_an_edit_does_not_undo_it(store, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "_CHECK_EVERY", 3600)

    def process_that_read(name):
        policies = [{"name": name, "then": "deny"}]
        (tmp_path / "decisions.json").write_text(json.dumps({"policies": policies}))
        settings = live.LiveSettings(tmp_path, with_secrets=False)
        return roster.RosterCache(store.redis, settings)

    behind, ahead = process_that_read("old"), process_that_read("new")
    await ahead.current()

    seen = await behind.current()

    assert [policy.name for policy in seen.team.policies.policies] == ["new"]
