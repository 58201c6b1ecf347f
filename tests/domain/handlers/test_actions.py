"""An approval covers exactly the arguments that a person saw."""

import pytest

from decide.domain.errors import BadInput, BadSchema, BadValue, Conflict, NotAllowed, Unconfirmed
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.deadlines import Expire
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reports import Report
from decide.domain.handlers.votes import BreakTie
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.views.record import decision_json
from support.refunds import REFUND, SCHEMA, SMALLER
from support.world import AGENT, World, agent, asking, person

ANA, BEN, CAI, ADMIN = person("ana"), person("ben"), person("cai"), person("root", "admin")


@pytest.mark.parametrize("kind", [None, "configuration", "Informational"])
def test_an_action_is_an_unmarked_confirmation_with_approve_and_reject(world, kind):
    record = decision_json(world.action(REFUND, schema=SCHEMA, kind=kind, blockers=["w"]))

    assert [each["label"] for each in record.options] == ["Approve", "Reject"]
    assert (record.kind, record.low_risk, record.status) == ("confirmation", False, "pending")
    assert record.action == {"tool": "refund", "args": REFUND, "schema": SCHEMA}
    assert record.args is None


@pytest.mark.parametrize(
    ("choice", "reply", "args"),
    [
        ("Approve", {}, REFUND),
        ("Approve", {"args": SMALLER}, SMALLER),
        ("Approve", {"release": False}, None),
        ("Reject", {}, None),
        (None, {"answer": "Make it 50"}, None),
    ],
)
def test_the_record_keeps_the_arguments_as_asked_and_as_approved(world, choice, reply, args):
    record = decision_json(world.resolve(world.action(REFUND), choice, **reply))

    assert (record.action["args"], record.args, record.approved) == (REFUND, args, bool(args))


@pytest.mark.parametrize(
    ("schema", "reply", "cause"),
    [
        (SCHEMA, {"args": REFUND | {"amount": "fifty"}}, "args.amount: 'fifty' is not of type"),
        (SCHEMA, {"args": {"amount": 50}}, "'order' is a required property"),
        (None, {"args": REFUND | {"amount": "fifty"}}, 'args.amount: "fifty" is not of type'),
        (None, {"args": REFUND | {"amount": True}}, "args.amount: true is not of type"),
        (None, {"args": {"amount": float("nan")}}, "JSON in UTF-8 cannot hold"),
        (None, {"args": SMALLER, "choice": "Reject"}, "only the approval of an action"),
        (None, {"args": SMALLER, "release": False}, "only the approval of an action"),
        (None, {"value": 50}, "asks for none"),
        (None, {"choice": None, "answer": "Yes, with 50", "release": True}, "does not approve"),
    ],
)
def test_a_bad_answer_names_its_cause_and_changes_nothing(world, schema, reply, cause):
    asked = world.action(REFUND, schema=schema)

    with pytest.raises(BadInput, match=cause):
        world.resolve(asked, **{"choice": "Approve"} | reply)

    assert world.fresh(asked) == asked


def test_with_no_schema_the_items_of_a_list_keep_their_type(world):
    asked = world.action({"to": ["a"], "note": None})

    with pytest.raises(BadValue, match=r"args.to\[1\]"):
        world.resolve(asked, 1, args={"to": ["a", 2], "note": None})
    assert world.resolve(asked, 1, args={"to": [], "note": "x"}).approved


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"args": REFUND | {"amount": 0}, "schema": SCHEMA}, "args.amount: 0 is less"),
        ({"args": [1]}, "action.args"),
        ({"args": {"a": "x" * 140_000}}, "the limit is 128 KiB"),
        ({"args": {"a": "\ud83d"}}, "UTF-8"),
        ({"args": {}, "schema": {"title": "x" * 40_000}}, "the limit is 32 KiB"),
        ({"args": {}, "tool": " "}, "action.tool"),
        ({"args": {"on": {1}}}, "type set"),
        ({"args": {}, "not_by": [""]}, "not_by: a name is empty"),
        ({"args": {}, "multiple": True}, "takes one option"),
        ({"args": {}, "options": ["No", "Never"]}, "--approve"),
        ({"args": {}, "input": {}}, "no action"),
        ({"args": {}, "callback": "deploy"}, "unknown callback 'deploy'"),
    ],
)
def test_a_bad_action_is_refused_by_name(world, fields, cause):
    with pytest.raises(BadInput, match=cause):
        world.action(**fields)

    assert world.events == []


def test_an_action_with_its_own_options_is_approved_only_by_the_one_that_approves(world):
    asked = world.action(REFUND, question="Pay it back?", options=["Not now", "Yes"])

    with pytest.raises(BadInput, match="does not approve"):
        world.resolve(asked, "Not now", release=True)
    assert world.resolve(asked, "Yes", args=SMALLER).approved_args == SMALLER


def test_an_action_that_cannot_be_edited_takes_only_its_own_arguments(world):
    asked = world.ask(None, (), action={"tool": "refund", "args": REFUND, "editable": False})

    with pytest.raises(BadInput, match="can run this call only as it is"):
        world.resolve(asked, 1, args=SMALLER)
    assert decision_json(world.resolve(asked, 1, args=REFUND)).action["editable"] is False


def test_no_link_agent_report_or_cancellation_approves_an_action(world):
    asked = world.action(REFUND, low_risk=True, tool="note", assignees=["human", "crew/b"])
    attempts = [
        lambda: world.resolve(asked, 1, authority="link"),
        lambda: world.resolve(asked, 1, by=agent("crew/b", "other")),
        lambda: world.resolve(asked, 1, by=AGENT, authority="reported"),
        lambda: world.do(Cancel(decision_id=asked.id, release=True)),
        lambda: world.do(
            Report(question=asking(None, (), action={"tool": "t"}).question, reply=Reply(choice=1)),
            AGENT,
        ),
    ]

    for attempt in attempts:
        with pytest.raises((NotAllowed, BadInput)):
            attempt()

    assert world.fresh(asked) == asked


@pytest.mark.parametrize(
    ("tool", "args", "marked", "kind"),
    [
        ("Bash", {"command": "npm test"}, False, "confirmation"),
        ("Bash", {"command": "rm -rf /srv"}, False, "destructive"),
        ("exec", {"argv": ["git", "push", "--force"]}, False, "destructive"),
        ("sql", {"steps": [{"query": "DROP TABLE users"}]}, False, "destructive"),
        ("deleteUser", {"id": 7}, False, "confirmation"),
        ("mcp__crm__deleteUser", {"id": 7}, True, "destructive"),
        ("Bash", {"command": "sudo reboot"}, True, "destructive"),
    ],
)
def test_the_patterns_read_the_arguments_and_under_a_mark_the_tool(world, tool, args, marked, kind):
    assert world.action(args, tool, low_risk=marked).kind == kind


def test_an_edit_is_checked_against_the_patterns_again():
    world, danger = World(never_auto=("prod-eu",)), {"command": "deploy prod-eu"}
    asked = world.action({"command": "deploy staging"}, "Bash")

    with pytest.raises(Unconfirmed, match="prod-eu"):
        world.resolve(asked, 1, args=danger, unless_destructive=True)
    done = world.resolve(asked, 1, args=danger)

    assert (done.kind, done.never_auto, done.approved_args) == ("destructive", "prod-eu", danger)


def test_votes_count_together_only_for_the_same_arguments(world):
    asked = world.action(REFUND, assignees=["ana", "ben", "cai"], quorum=2)

    world.vote(asked, 1, ANA, args=SMALLER)
    world.vote(asked, 1, BEN)
    tied = world.vote(asked, 1, CAI, args=REFUND | {"amount": 60})
    done = world.vote(asked, 1, BEN, args={"amount": 50, "order": "A-17"})

    assert (tied.status, tied.voting.deadlocked) == ("pending", True)
    assert done.approved_args == SMALLER


def test_a_tie_is_not_broken_into_a_destructive_edit(world):
    asked = world.action({"command": "ls"}, assignees=["ana", "ben"], quorum=2)
    world.vote(asked, 1, ANA)
    world.vote(asked, 2, BEN)
    reply = Reply(choice=1, args={"command": "rm -rf /"})

    with pytest.raises(NotAllowed, match="never broken into approval"):
        world.do(BreakTie(decision_id=asked.id, reply=reply), ADMIN)


def test_a_reversal_may_change_only_the_arguments_and_a_proposal_says_which(world):
    done = world.resolve(world.action(REFUND, assignees=["ana"]), 1, by=ANA, args=SMALLER)

    with pytest.raises(BadInput, match="already the answer"):
        world.reverse(done, 1, by=ANA, args=SMALLER)
    again = world.reverse(done, 1, by=ANA, args=REFUND | {"amount": 60})
    proposed = world.reverse(again, 1, by=BEN, args=SMALLER)

    assert again.approved_args == REFUND | {"amount": 60}
    assert '"amount": 50' in proposed.comments[0].text


def test_a_followers_default_does_not_outlive_an_edit(world):
    first = world.action(REFUND)
    follower = world.ask(after=[first.id], low_risk=True, recommend=1, deadline="1h")

    world.resolve(first, 1, args=SMALLER)

    follower = world.fresh(follower)
    assert (follower.after[0].answer, follower.timing.deadline) == ("Approve (edited)", None)


def test_requests_with_a_call_never_share_an_answer_through_a_topic(world):
    first = world.action(REFUND, "note", topic="t", low_risk=True)
    second = world.action(SMALLER, "note", topic="t", low_risk=True, by=agent("crew/b"))

    world.resolve(first, 1)

    assert world.fresh(second).status == "pending"


def test_redaction_reaches_keys_numbers_edits_and_metadata(world):
    args = {"card 4111": 4111222233334444, "to": ["x4111"], "amount": 5}
    asked = world.action(args, metadata={"card": "4111"}, quorum=2)
    world.vote(asked, 1, ANA, args=args | {"amount": 6})
    world.vote(asked, 2, ANA)

    erased = world.do(Redact(decision_id=asked.id, text="4111"), ADMIN)

    assert "4111" not in erased.stored()
    assert erased.action.args["amount"] == 5


def test_erased_arguments_are_approved_only_once_they_are_edited(world):
    asked = world.action({"token": "hunter22", "amount": 5})
    world.do(Redact(decision_id=asked.id, text="hunter22"), ADMIN)

    for args in (None, {"token": "[redacted]", "amount": 6}):
        with pytest.raises(Conflict, match="Text was erased"):
            world.resolve(asked, 1, args=args)
    with pytest.raises(Conflict, match="since you read it"):
        world.resolve(asked, 1, args=asked.action.args, revision=asked.events)
    assert world.resolve(asked, 1, args={"token": "new", "amount": 5}).approved


def test_erasing_all_text_empties_the_call_and_the_value(world):
    call = world.resolve(world.action(REFUND, schema=SCHEMA), 1, args=SMALLER)
    given = world.resolve(world.input({"type": "number"}), value=4111)

    call, given = (world.do(Redact(decision_id=e.id, text=None), ADMIN) for e in (call, given))

    assert ("amount" in call.stored(), call.approved_args) == (False, None)
    assert given.answer.value == "[redacted]"


def test_whoever_is_named_in_not_by_may_refuse_but_never_approve():
    world = World(people=frozenset({"ana", "ben"}), groups={"starters": ["Ana"]})
    terms = {"options": ["Yes", "No"], "not_by": ["starters", "bot"], "blockers": ["w"]}
    asked, vote = world.ask(**terms), world.ask(**terms, quorum=2)

    def refused(attempt, *args, **more):
        with pytest.raises(NotAllowed, match="may not approve"):
            attempt(*args, **more)

    refused(world.resolve, asked, "Yes", by=ANA)
    refused(world.resolve, asked, "No", by=ANA, release=True)
    refused(world.vote, vote, "Yes", ANA)
    refused(world.do, Cancel(decision_id=asked.id, release=True), ANA)
    assert world.resolve(asked, "No", by=ANA).approved is False
    refused(world.do, Release(decision_id=asked.id), ANA)
    refused(world.reverse, asked, "Yes", by=ANA)
    assert world.reverse(asked, "Yes", by=BEN).approved
    assert asked.assignment.unknown_not_by == ("bot",)


def test_a_question_that_only_the_barred_could_approve_is_refused(world):
    with pytest.raises(BadInput, match="could never be approved"):
        world.ask(assignees=["ana", "ben"], quorum=2, not_by="ana")
    with pytest.raises(BadInput, match="could never be approved"):
        world.do(Assign(decision_id=world.ask(not_by="ana").id, assignees=("ana",)))


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        ({"type": "string", "pattern": r"^v\d+$"}, " v12\n", "v12"),
        ({"type": "string"}, "12", "12"),
        ({"type": "number"}, "0", 0),
        ({"type": "integer"}, "12345678901234567890123", 12345678901234567890123),
        ({"type": "boolean"}, "No", False),
        ({"enum": ["eu", "us"]}, "EU", "eu"),
        ({"type": "array", "items": {"type": "string"}}, "[“a”]", ["a"]),
        ({"properties": {"n": {"type": "number"}}}, '{"n": 1.5}', {"n": 1.5}),
        ({}, "anything", "anything"),
    ],
)
def test_an_input_is_answered_with_a_typed_value(world, schema, text, value):
    record = decision_json(world.resolve(world.input(schema), answer=text))

    assert (record.value, type(record.value)) == (value, type(value))
    assert (record.approved, record.free_text, record.chosen) == (None, None, [])


@pytest.mark.parametrize(
    ("schema", "reply", "cause"),
    [
        ({"type": "string", "pattern": r"^v\d+$"}, {"value": "v1\n"}, "value: .* does not match"),
        ({"type": "number"}, {"answer": "fifty"}, "value: 'fifty' is not a number"),
        ({"type": "number"}, {"answer": "0.12345678901234567891"}, "15 digits"),
        ({"type": "number"}, {"value": "50"}, "not of type 'number'"),
        ({"type": "boolean"}, {"answer": "maybe"}, "one of: true, false"),
        ({"type": "object"}, {"answer": "null"}, "null is no answer"),
        ({}, {"choice": 1}, "has no options"),
        ({}, {"answer": "a", "value": "b"}, "not both"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(world, schema, reply, cause):
    with pytest.raises(BadInput, match=cause):
        world.resolve(world.input(schema), **reply)


def test_an_input_needs_a_usable_schema(world):
    with pytest.raises(BadSchema, match=r"schema\.type"):
        world.input({"type": "text"})


@pytest.mark.parametrize(("value", "state"), [(True, "released"), (False, "held")])
def test_a_value_releases_the_work_unless_it_is_false(world, value, state):
    asked = world.input({"type": "boolean"}, blockers=["w"], kind="confirmation")

    assert world.resolve(asked, value=value).blocks == {"w": state}


def test_votes_on_an_input_count_together_for_the_same_value(world):
    asked = world.input({}, quorum=2, assignees=["ana", "ben", "cai"])

    world.vote(asked, None, ANA, value=1)
    assert world.vote(asked, None, BEN, value=True).status == "pending"
    done = world.vote(asked, None, CAI, value=1)
    proposed = world.reverse(done, by=person("dee"), value=2)

    assert (done.answer.value, done.answer_text) == (1, "1")
    assert proposed.comments[0].text == "Proposed: 2"


def test_an_edit_with_erased_text_cannot_be_backed_and_the_call_as_asked_can(world):
    asked = world.action({"pw": ""}, quorum=2)
    world.vote(asked, 1, ANA, args={"pw": "hunter22"})
    erased = world.do(Redact(decision_id=asked.id, text="hunter22"), ADMIN)

    with pytest.raises(Conflict, match="Text was erased"):
        world.vote(asked, 1, BEN, args=erased.voting.votes[0].args)
    world.vote(asked, 1, BEN)
    assert world.vote(asked, 1, CAI).approved_args == {"pw": ""}


@pytest.mark.parametrize("cause", ["vote", "erased"])
def test_a_deadline_does_not_reject_a_call_that_was_voted_for_or_redacted(world, cause):
    asked = world.action(REFUND, "note", deadline="1h", quorum=2)
    if cause == "vote":
        world.vote(asked, 1, ANA, args=SMALLER)
    else:
        world.do(Redact(decision_id=asked.id, text="A-17"), ADMIN)
    world.now += 7200

    assert (
        world.do(Expire(decision_id=asked.id, reached=True), SERVICE).timing.deadline_lifted
        == cause
    )


def test_not_by_is_not_evaded_through_an_agent_or_own_words(world):
    assigned = world.ask(not_by="ana", assignees=["crew/b"])
    withdrawn = world.do(Cancel(decision_id=world.ask(not_by="ana", blockers=["w"]).id), AGENT)

    with pytest.raises(NotAllowed, match="--not-by"):
        world.resolve(assigned, 1, by=agent("crew/b", "other"))
    with pytest.raises(NotAllowed, match="may not approve"):
        world.resolve(world.ask(not_by="ana"), answer="Green", by=ANA)
    assert withdrawn.blocks == {"w": "held"}


def test_a_secret_that_a_proposal_quotes_as_json_is_erased(world):
    done = world.resolve(world.action({"note": ""}, assignees=["ana"]), 1, by=ANA)
    proposed = world.reverse(done, 1, by=BEN, args={"note": 'pa"ss9'})

    erased = world.do(Redact(decision_id=proposed.id, text='pa"ss9'), ADMIN)

    assert erased.comments[0].text == 'Proposed: {"note": "[redacted]"}'


@pytest.mark.parametrize("tool", ["Bash", "run_on_server"])
def test_quotes_do_not_hide_a_command_from_the_operators_patterns(tool):
    asked = World(never_auto=("prod-eu",)).action({"command": "report pr''od-eu"}, tool)

    assert asked.never_auto == "prod-eu"
