"""The operator's policies decide who approves a tool call, and an approval is for one run."""

import contextlib
import random
from decimal import Decimal

import pytest

from decide.domain.errors import BadInput, Conflict, DecideError, NotAllowed
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.departures import Depart
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.reminders import Remind
from decide.domain.handlers.rule_uses import ApplyRules
from decide.domain.handlers.runs import ReportOutcome, Use
from decide.domain.handlers.votes import BreakTie
from decide.domain.limits import DAY
from decide.domain.model import conditions
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.model.decision import Decision
from decide.domain.model.people import Cover, Person
from decide.domain.model.policies import Policy, must_have_distinct_names
from decide.domain.model.team import Project
from decide.domain.validation import parse
from decide.domain.views import history, letters, policies
from decide.domain.views.record import decision_json
from support.policies import GROUPS, tiers
from support.world import AGENT, World, agent, person

LEA, LEO, FAY, FIN, FLO, MAL = map(person, ("lea", "leo", "fay", "fin", "flo", "mal"))
ADMIN = person("human", "admin")
ON_THE_STREAM = agent("trusted/a", credential=None)


def company(*in_force, **env):
    world = World(people=["lea", "leo", "fay", "fin", "flo", "mal"], groups=dict(GROUPS), **env)
    world.set_policies(*in_force)
    return world


@pytest.fixture
def world():
    return company(*tiers())


def refund(world, amount, **fields):
    return world.action({"amount": amount}, "issue_refund", **fields)


def terms(decision):
    return decision.policy and decision.policy.name, decision.assignment.assignees, decision.quorum


def hand_over(world, decision, by, *names):
    return world.do(Assign(decision_id=decision.id, assignees=names), by)


def use(world, decision, by=AGENT):
    return world.do(Use(decision_id=decision.id), by)


def shown(decision):
    return "\n".join(block.text for block in letters.particulars(decision, None, whole=True))


TO_LEADS = ("refunds", ("lea", "leo"), None)
TO_FINANCE = ("large refunds", ("fay", "fin", "flo"), 2)


def test_the_first_policy_that_matches_decides(world):
    small = refund(world, 49.99)

    assert (small.approved, small.answer.authority, small.kind) == (True, "policy", "confirmation")
    assert terms(refund(world, 50)) == terms(refund(world, 1000)) == TO_LEADS
    assert terms(refund(world, 1000.01)) == TO_FINANCE
    assert terms(world.action({"amount": 5}, "ISSUE_REFUND")) == TO_LEADS
    assert terms(world.action({}, "search", assignees=["mal"])) == (None, ("mal",), None)


def test_a_request_adds_to_a_policy_and_never_lowers_it(world):
    assert terms(refund(world, 5000, assignees=["mal"], quorum=1)) == TO_FINANCE
    assert refund(world, 5000, quorum=3).quorum == 3
    for demand in ({"fresh": True}, {"kind": "destructive"}, {"assignees": ["mal"]}):
        assert terms(refund(world, 5, **demand)) == TO_LEADS


@pytest.mark.parametrize(
    "args",
    [
        *({"amount": each} for each in ("5000", None, True, [1], 2**63, -(2**64))),
        {},
        {"amount": 5, "to": ["a@corp.com\0@evil.com"]},
        {"amount": 5, "Amount": 5000},
    ],
)
def test_a_condition_that_cannot_be_evaluated_goes_to_the_strictest(world, args):
    asked = world.action(args, "issue_refund")
    assert terms(asked) == TO_FINANCE
    assert "could not be evaluated" in shown(asked)

    world.set_policies(*tiers(), {"name": "no", "when": "false", "then": "deny"})
    assert world.action(args, "issue_refund").approved is False

    world.set_policies(tiers()[0])
    world.rule(tool="issue_refund", any_args=True)
    assert world.action(args, "issue_refund", project="shop").status == "pending"


def test_odd_arguments_cannot_choose_between_two_groups():
    large = tiers()[2] | {"when": "args.amount > 1000", "quorum": 1}
    world = company(large, tiers()[1] | {"when": None})

    assert refund(world, "9000").approved is False
    headers = {"Accept": "a", "accept": "b"}
    assert terms(world.action({"amount": 900, "headers": headers})) == TO_LEADS


def test_a_loop_over_too_long_a_list_allows_nothing():
    world = company({"name": "p", "when": "args.items.all(x, x < 5)", "then": "allow"})

    assert world.action({"items": [1, 2]}, "add").approved
    assert world.action({"items": [1] * 20_000}, "add").status == "pending"


def test_a_condition_sees_the_tool_agent_project_and_effects():
    when = "tool == 'Bash' && agent == 'crew/a' && project == 'shop'"
    when += " && effects.all(e, e.kind == 'read')"
    world = company({"name": "p", "when": when, "then": "allow", "project": "SH*"})

    assert world.command("cat a.txt").approved
    assert world.command("touch a.txt").status == "pending"
    assert world.command("cat a.txt", project="other").status == "pending"


def test_a_budget_bounds_any_day_and_no_amount_refills_it(world):
    world.set_policies(tiers()[0] | {"when": "args.amount < 50"}, *tiers()[1:])
    approved = [refund(world, amount).approved for amount in (49.9, -500, 49.9, 0.3, 0.1, 0.1, 0.1)]
    assert approved == [True, True, True, None, True, True, None]

    world.now += DAY - 60
    assert terms(refund(world, 1)) == TO_LEADS
    world.now += 120
    assert refund(world, 49).approved


def test_a_budget_with_no_sum_counts_calls_and_a_repeat_is_not_one():
    world = company({"name": "p", "then": "allow", "budget": {"max": 2, "per": "1h"}})

    approved = [world.action({}, "ping", key=key).approved for key in "aabc"]

    assert approved == [True, True, True, None]


def test_only_an_allow_that_names_its_tool_outranks_the_danger_patterns():
    named = {"name": "p", "tool": ["purge", "Bash"], "then": "allow"}
    risky = {"note": "drop table users"}
    assert company(named).action(risky, "purge").approved
    assert company(named | {"tool": "pur*"}).action(risky, "purge").status == "pending"
    assert company(named, never_auto=("users",)).action(risky, "purge").status == "pending"
    assert company(named).action(risky, "purge", kind="destructive").status == "pending"
    for line in ("rm -rf ~", "cat ~/.ssh/id_rsa", "echo 'unclosed"):
        assert company(named).command(line).status == "pending"


@pytest.mark.parametrize("options", [(), ("Approve", "Approve now")])
def test_a_denial_stands_whatever_the_options(options):
    world = company({"name": "no", "then": "deny"})
    denied = world.action({}, options=options, approve=[1, 2] if options else [])

    assert (denied.approved, denied.answer.authority) == (False, "policy")
    with pytest.raises((NotAllowed, BadInput), match=r"denies|already"):
        world.reverse(denied, 1, ADMIN)


@pytest.mark.parametrize("trust", [{"agents": "trusted/*"}, {"when": "agent.startsWith('trus')"}])
def test_a_claimed_address_gains_nothing(trust):
    world = company({"name": "p", "then": "allow", **trust})
    assert world.action({}, by=agent("trusted/a")).approved
    assert world.action({}, by=ON_THE_STREAM).status == "pending"

    world.set_policies({"name": "p", "then": "ask", "assignees": "leads", **trust}, tiers()[2])
    assert terms(world.action({}, by=ON_THE_STREAM)) == TO_FINANCE


def test_no_address_or_spelling_dodges_a_denial():
    world = company(
        {"name": "no", "agents": "intern/*", "then": "deny"}, {"name": "p", "then": "allow"}
    )

    assert world.action({}).approved
    assert world.action({}, by=agent("Intern/a")).approved is False
    assert world.action({}, by=ON_THE_STREAM).status == "pending"


def test_no_rule_lowers_a_policy_and_a_denial_raises_it(world):
    world.set_policies()
    earlier = refund(world, 900, project="shop")
    world.set_policies(*tiers())
    world.rule(LEA, tool="issue_refund", any_args=True)

    asked = refund(world, 900, project="shop")
    assert (asked.status, asked.offers) == ("pending", [])
    assert world.do(ApplyRules(decision_id=earlier.id), SERVICE).status == "pending"
    with pytest.raises(BadInput, match="no rule can allow"):
        world.resolve(asked, 1, LEA, always=True)

    world.rule(LEA, tool="issue_refund", any_args=True, deny=True)
    assert refund(world, 5, project="shop").approved is False


def test_an_edit_that_needs_other_people_goes_to_them(world):
    asked = refund(world, 900)

    moved = world.resolve(asked, 1, LEA, args={"amount": 9000}, rationale="A typo")

    assert (moved.status, terms(moved)) == ("pending", TO_FINANCE)
    assert moved.action.args == {"amount": 9000}
    assert all(each in shown(moved) for each in ("large refunds", "Edited by lea", "A typo"))
    assert "needs 2 votes from fay, fin, flo" in policies.handed_on(decision_json(moved))
    with pytest.raises(Conflict, match="lea edited"):
        world.vote(moved, 1, FAY, revision=asked.events)

    world.vote(moved, 1, FAY)
    settled = world.vote(moved, 1, FIN, args={"amount": 9000})

    assert (settled.action.args, settled.approved_args) == ({"amount": 900}, {"amount": 9000})
    assert settled.decided_by == ["fay", "fin"]
    details = [row["detail"] for row in history.timeline(settled, world.events, [])]
    assert "900)" in details[0] and "needs them for an edit" in details[1]


def test_after_an_edit_no_earlier_vote_counts(world):
    asked = refund(world, 5000)
    world.vote(asked, 1, FAY)

    moved = world.vote(asked, 1, FIN, args={"amount": 900})
    assert (terms(moved), moved.voting.votes) == (TO_LEADS, ())

    moved = world.resolve(asked, 1, LEA, args={"amount": 5000})
    assert (terms(moved), moved.voting.votes) == (TO_FINANCE, ())
    world.vote(asked, 1, FAY)
    settled = world.vote(asked, 1, FLO)
    assert (settled.approved_args, settled.answer.args) == ({"amount": 5000}, None)


def test_the_audit_says_which_arguments_each_person_approved(world):
    asked = refund(world, 5000)
    world.vote(asked, 1, FAY)
    moved = world.vote(asked, 1, FIN, args={"amount": 900})

    while_pending = world.audit_rows(moved)[1:]

    for rows in (while_pending, world.audit_rows(world.resolve(asked, 2, LEA))):
        assert [(e["by"], e["args_asked"], e["args_approved"]) for e in rows[:2]] == [
            ("fay", '{"amount": 5000}', '{"amount": 5000}'),
            ("fin", '{"amount": 5000}', '{"amount": 900}'),
        ]


def test_a_policy_that_names_nobody_keeps_an_edit_with_the_projects_people():
    nobody = [each | {"assignees": []} for each in tiers()[1:]]
    world = company(*nobody, projects={"shop": Project(assignees=["finance"])})

    moved = world.resolve(refund(world, 900, project="shop"), 1, FAY, args={"amount": 9000})

    assert terms(moved) == TO_FINANCE


def test_a_secret_that_only_the_call_as_asked_held_is_never_run_erased(world):
    asked = world.action({"amount": 900, "pin": "hunter2222"})
    world.resolve(asked, 1, LEA, args={"amount": 9000})

    assert world.do(Redact(decision_id=asked.id, text="hunter2222"), ADMIN).args_redacted


def test_an_edit_that_needs_nobody_else_is_approved(world):
    for amount in (20, 950):
        edited = world.resolve(refund(world, 900), 1, LEA, args={"amount": amount})
        assert edited.approved_args == {"amount": amount}


def test_a_cancelled_or_redacted_edit_leaves_the_call_as_it_was_asked(world):
    moved = world.resolve(refund(world, 900), 1, LEA, args={"amount": 9000, "pin": "hunter2222"})

    redacted = world.do(Redact(decision_id=moved.id, text="hunter2222"), ADMIN)
    cancelled = world.do(Cancel(decision_id=moved.id), AGENT)

    assert "hunter2222" not in redacted.stored()
    assert cancelled.action.args == {"amount": 900}


def test_a_reversal_is_under_the_policies_too(world):
    allowed = refund(world, 20)
    use(world, allowed)

    reversal = world.reverse(allowed, 1, MAL, args={"amount": 9000})
    assert (reversal.status, terms(reversal)) == ("pending", TO_FINANCE)

    world.vote(reversal, 1, FAY)
    assert world.vote(reversal, 1, FIN).approved_args == {"amount": 9000}
    with pytest.raises(Conflict, match="already used"):
        use(world, reversal)


def test_a_call_that_was_asked_before_a_policy_comes_under_it(world):
    world.set_policies()
    asked = refund(world, 5000, assignees=["mal"])
    world.set_policies(*tiers())

    assert terms(world.resolve(asked, 1, MAL)) == TO_FINANCE


def test_a_seat_moves_only_within_the_policy_or_to_a_cover_or_by_an_admin(world):
    asked = refund(world, 5000)
    with pytest.raises(NotAllowed, match="Only an admin may hand it to mal"):
        hand_over(world, asked, FAY, "mal")
    reminded = world.do(Remind(decision_id=asked.id, reminder=1, stand_ins=("mal",)), SERVICE)
    assert not reminded.admits(MAL)

    world.put(Person(name="fay", cover=Cover(by="leo", until=world.now + DAY)))
    assert hand_over(world, asked, FAY, "leo").assignment.assignees == ("fin", "flo", "leo")
    with pytest.raises(NotAllowed):
        hand_over(world, asked, LEO, "mal")

    with pytest.raises(NotAllowed, match="leo has the seat of fay"):
        hand_over(world, asked, FIN, "fay")
    world.put(Person(name="flo", removed=True))
    after = world.do(Depart(decision_id=asked.id, name="flo", to="human", by="human"), SERVICE)
    assert after.assignment.assignees == ("fin", "leo")

    hand_over(world, asked, ADMIN, "leo", "mal")
    world.vote(asked, 1, LEO)
    assert world.vote(asked, 1, MAL).approved


def test_whoever_leaves_the_group_no_longer_counts(world):
    asked = refund(world, 5000)
    world.vote(asked, 1, FAY)
    world.env.team.groups["finance"] = ["fin", "flo"]
    world.put(Person(name="fay"))

    voted = world.vote(asked, 1, FIN)

    assert (voted.status, [vote.by for vote in voted.voting.votes]) == ("pending", ["fin"])


@pytest.mark.parametrize(("to", "left"), [("human", ("leo",)), ("mal", ("leo", "mal"))])
def test_a_removed_persons_seat_goes_only_to_whom_an_admin_names(world, to, left):
    asked = refund(world, 900)
    world.put(Person(name="lea", removed=True))

    after = world.do(Depart(decision_id=asked.id, name="lea", to=to, by="human"), SERVICE)

    assert after.assignment.assignees == left


def test_a_group_that_is_too_small_or_lost_lets_nobody_else_in(world):
    del world.env.team.groups["finance"]
    for name in ("fay", "fin"):
        world.put(Person(name=name, removed=True))
    assert terms(refund(world, 5000)) == ("large refunds", ("flo",), 2)

    world.put(Person(name="flo", role="viewer"))
    assert not refund(world, 5000).admits(MAL)


def test_a_tie_is_not_broken_into_approval(world):
    asked = refund(world, 5000, quorum=3)
    world.vote(asked, 1, FAY)
    world.vote(asked, 2, FIN)

    with pytest.raises(NotAllowed, match="never broken into approval"):
        world.do(BreakTie(decision_id=asked.id, reply=Reply(choice=1)), ADMIN)


def test_an_approval_is_used_once_and_then_has_one_outcome(world):
    allowed = refund(world, 20)
    failed = ReportOutcome(decision_id=allowed.id, ok=False, summary="No such order")
    with pytest.raises(Conflict, match="has not been used"):
        world.do(failed, AGENT)
    with pytest.raises(NotAllowed, match="who asked"):
        use(world, allowed, agent("crew/b"))

    assert use(world, allowed).run.state == "outcome unknown"
    with pytest.raises(Conflict, match="already used at 2027-"):
        use(world, allowed)
    assert world.do(failed, AGENT) == world.do(failed, AGENT)
    with pytest.raises(Conflict, match="first one stands"):
        world.do(ReportOutcome(decision_id=allowed.id, ok=True), AGENT)

    ended = world.fresh(allowed)
    assert policies.run_of(decision_json(ended)).startswith("failed: No such order (used at")
    assert history.timeline(ended, world.events, [])[-1]["detail"] == "failed; No such order"


def test_only_an_approval_that_stands_can_be_used(world):
    lapsing = refund(world, 5000)
    with pytest.raises(Conflict, match="has not been given"):
        use(world, lapsing)
    world.vote(lapsing, 1, FAY)
    world.vote(lapsing, 1, FIN)
    reversed_one = refund(world, 20)
    world.reverse(reversed_one, 2, MAL)
    world.now += 3600

    with pytest.raises(Conflict, match="lapsed at"):
        use(world, lapsing)
    with pytest.raises(Conflict, match="does not stand"):
        use(world, reversed_one)
    with pytest.raises(BadInput, match="not a tool call"):
        use(world, world.ask())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"asignees": []}, "did you mean 'assignees'"),
        ({"quorum": 2}, 'go with "then": "ask"'),
        ({"then": "ask", "budget": {"max": 1, "per": "1d"}}, 'goes with "then": "allow"'),
        ({"name": "a\nb"}, "one line"),
        ({"valid_for": "soon"}, "valid_for"),
    ],
)
def test_a_mistake_in_a_policy_is_named(fields, cause):
    with pytest.raises(BadInput, match=cause):
        parse(Policy, {"name": "p", "then": "allow"} | fields)


@pytest.mark.parametrize(
    ("check", "expression", "cause"),
    [
        (conditions.must_be_a_condition, "arg.amount < 5", "'arg.amount'.*the variables are args"),
        (conditions.must_be_a_condition, "args.amount <", "at character 14"),
        (conditions.must_be_a_condition, "tool", "true or false"),
        (conditions.must_be_a_number, "args.amount > 1", "a number"),
    ],
)
def test_a_bad_expression_is_named(check, expression, cause):
    with pytest.raises(BadInput, match=cause):
        check(expression)


AMOUNTS = [1, 20, 49.5, 50, 900, 1000, 1000.5, 9000, 0, -7, 2**70, 1e300, "20", None, False, [20]]
PEOPLE = [LEA, LEO, FAY, FIN, FLO, MAL]
FIELDS = {
    "assignees": [["mal"], ["leads"], ["fay"], ["mal", "lea"], ["crew/b"]],
    "quorum": [1, 2],
    "not_by": [["fay"], ["lea"]],
    "topic": ["refunds"],
    "kind": ["configuration", "informational", "destructive"],
    "low_risk": [True],
    "routine": [True],
    "fresh": [True],
    "recommend": [1],
    "deadline": ["1s"],
    "project": ["shop", "other"],
    "options": [["Yes", "No"], ["No", "Yes"]],
    "key": ["a", "b"],
    "by": [agent("crew/a", None)],
}


def meddle(world, dice, decision):
    """Does to a decision one of the things that an agent, or a person who is no admin, can do."""
    who = dice.choice(PEOPLE)
    choice = dice.choice([*decision.approve * 4, 1, 2])
    edit = {"args": {"amount": dice.choice(AMOUNTS)}} if dice.random() < 0.3 else {}
    dice.choice(
        [
            lambda: world.resolve(decision, choice, who, **edit),
            lambda: world.resolve(decision, choice, who, always=True),
            lambda: world.resolve(decision, choice, agent("crew/b", "other")),
            *[lambda: world.vote(decision, choice, who, **edit)] * 3,
            lambda: world.reverse(decision, choice, who, **edit),
            lambda: hand_over(world, decision, who, dice.choice(PEOPLE).name),
            lambda: world.rule(who, tool="issue_refund", any_args=True),
            lambda: world.do(ApplyRules(decision_id=decision.id), SERVICE),
            lambda: world.do(
                Remind(decision_id=decision.id, reminder=1, stand_ins=["mal"]), SERVICE
            ),
        ]
    )()


@pytest.mark.parametrize("seed", range(4))
def test_no_run_has_fewer_or_other_approvers_than_its_policy_demands(world, seed):
    dice = random.Random(seed)

    def decisions():
        return [each for each in world.records.values() if isinstance(each, Decision)]

    for _ in range(100):
        fields = {name: dice.choice(some) for name, some in FIELDS.items() if dice.random() < 0.1}
        with contextlib.suppress(DecideError):
            refund(world, dice.choice(AMOUNTS), **fields)
        for _ in range(25 if decisions() else 0):
            with contextlib.suppress(DecideError):
                meddle(world, dice, dice.choice(decisions()[-3:]))

    runs = []
    for decision in decisions():
        world.now = decision.changed_at
        with contextlib.suppress(DecideError):
            runs.append(use(world, decision))
    spent = Decimal(0)
    for run in runs:
        amount = run.approved_args["amount"]
        is_a_number = type(amount) in (int, float) and amount != 2**70
        by_a_lead = set(run.decided_by) <= set(GROUPS["leads"])
        by_finance = len(run.decided_by) >= 2 and set(run.decided_by) <= set(GROUPS["finance"])
        if run.answer.authority == "policy":
            assert is_a_number and 0 < amount < 50
            spent += Decimal(amount)
        elif is_a_number and 0 < amount < 50:
            assert run.answer.authority == "person" and (by_a_lead or by_finance)
        else:
            assert run.answer.authority == "person"
            assert by_a_lead if is_a_number and amount <= 1000 else by_finance
    assert 0 < spent <= 100
    assert {run.policy.name for run in runs} == {each["name"] for each in tiers()}


def test_two_policies_may_not_share_a_name():
    first, second, *_ = (parse(Policy, each) for each in tiers())

    with pytest.raises(ValueError, match="two are named"):
        must_have_distinct_names([first, second, first])
