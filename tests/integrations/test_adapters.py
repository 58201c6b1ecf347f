import contextlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from decide.client import Cancelled, Client
from decide.client.testing import Approve, Reject, ScriptedClient, Silence
from support import frameworks
from support.policies import GROUPS, tiers
from support.processes import eventually, free_port
from support.refunds import REFUND, SMALLER
from support.stack import unique

pytestmark = pytest.mark.slow  # Importing a framework takes seconds.

EDITING = {
    "openai": frameworks.openai_agents,
    "pydantic": frameworks.pydantic_ai,
    "langchain-batched": frameworks.langchain,
    "langchain-per-call": partial(frameworks.langchain, mode="per_call"),
}
YES_OR_NO = {"allowed_decisions": ["approve", "reject"]}
NOT_EDITING = {
    "openai-interruptions": partial(frameworks.openai_agents, by_interruption=True, key="job"),
    "langchain-batched-no-edit": partial(frameworks.langchain, allowed=YES_OR_NO),
    "langchain-per-call-no-edit": partial(frameworks.langchain, allowed=YES_OR_NO, mode="per_call"),
}


def each_of(runs):
    return pytest.mark.parametrize("run", runs.values(), ids=runs)


@each_of(EDITING)
def test_a_turns_calls_wait_together_and_each_gets_its_own_answer(service, run):
    orders = [unique("order") for _ in range(3)]
    calls = [REFUND | {"order": each} for each in orders]

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, service.agent, calls, timeout=60)
        asked = [eventually(partial(service.person.list, search=each))[0] for each in orders]
        service.person.resolve(asked[2].id, "Reject", rationale="Not that order")
        service.person.resolve(asked[1].id, "Approve", args=calls[1] | {"amount": 50})
        service.person.resolve(asked[0].id, "Approve")

    ran, read = running.result()
    assert sorted(ran, key=lambda each: -each["amount"]) == [calls[0], calls[1] | {"amount": 50}]
    assert "Not that order" in read
    assert '"amount": 50}' in read
    assert asked[0].action["schema"]["properties"]["amount"]["type"] == "integer"


@each_of(NOT_EDITING)
def test_where_an_edit_cannot_be_taken_none_is_offered(run):
    client = ScriptedClient(Approve(), Reject("Not that order"))

    ran, read = run(client, [REFUND, REFUND])

    assert ran == [REFUND]
    assert "Not that order" in read
    assert [each.action["editable"] for each in client.asked] == [False, False]


@each_of(EDITING | NOT_EDITING)
def test_silence_and_an_unreachable_service_run_nothing(run):
    ran, read = run(client := ScriptedClient(Silence()))

    assert (ran, client.asked[0].status) == ([], "cancelled")
    assert "Nobody answered in time" in read
    with pytest.raises(Exception, match="Cannot reach the decide service"):
        run(Client(f"http://127.0.0.1:{free_port()}", "x"))


@each_of(EDITING)
def test_one_runs_yes_does_not_serve_the_next_run(run):
    client = ScriptedClient(Approve(), Reject())

    assert [run(client)[0], run(client)[0]] == [[REFUND], []]


@each_of(EDITING | NOT_EDITING)
@pytest.mark.parametrize("wrong", [{"amount": "fifty"}, {"dryRun": True}], ids=["type", "unknown"])
def test_arguments_that_break_the_schema_go_back_to_the_model_and_trouble_nobody(run, wrong):
    ran, read = run(client := ScriptedClient(), [REFUND | wrong])

    assert (ran, client.asked) == ([], [])
    assert next(iter(wrong)) in read


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_langchain_gets_only_the_decisions_that_its_middleware_allows(mode):
    def run(reply, *allowed):
        client = ScriptedClient(reply)
        return frameworks.langchain(client, mode=mode, allowed={"allowed_decisions": allowed})

    assert run(Approve(), "edit")[0] == [REFUND]
    assert "Too much" in run(Reject("Too much"), "approve", "respond")[1]
    with pytest.raises(Cancelled, match="allows no `reject`"):
        run(Silence(), "approve")


def test_a_misspelt_field_is_refused_before_the_run():
    from decide.integrations.pydantic_ai import approvals

    with pytest.raises(TypeError, match="did you mean 'assignees'"):
        approvals(assignee="ana")


def test_a_langchain_run_picks_its_question_up_again_after_a_crash(service):
    from decide.integrations.langchain import invoke

    class Crashing(Client):
        def _take(self, step):
            if step.method == "GET":
                raise SystemExit
            return super()._take(step)

    order = unique("order")
    agent = frameworks.langchain_agent(ran := [], [REFUND | {"order": order}])
    crashing = Crashing(service.url, service.stored["agent_token"], actor="a")
    with crashing, pytest.raises(SystemExit):
        invoke(agent, {"messages": ["Go"]}, frameworks.THREAD, client=crashing)
    [asked] = service.person.list(search=order)
    service.person.resolve(asked.id, 1, args=SMALLER)

    invoke(agent, None, frameworks.THREAD, client=service.as_agent("a"), timeout=5, version="v2")

    assert ran == [SMALLER]


def test_a_frameworks_schema_that_the_service_cannot_use_is_left_out():
    from decide.client.approvals import ToolCall, approve_all

    client = ScriptedClient(Approve(SMALLER))

    [found] = client.run(approve_all([ToolCall("t", REFUND, {"pattern": "(?=a)"})], None, {}))

    assert (found.args, "schema" in client.asked[0].action) == (SMALLER, False)


@each_of(EDITING)
def test_an_approval_is_used_and_its_outcome_reported(run):
    client = ScriptedClient(Approve(), Approve(SMALLER), Reject())

    run(client, [REFUND] * 3)

    assert [each.run_state for each in client.asked] == ["ran", "ran", None]


@pytest.mark.parametrize("name", ["openai", "pydantic"])
def test_a_tool_that_raises_has_failed(name):
    client = ScriptedClient(Approve())

    with contextlib.suppress(LookupError):
        EDITING[name](client, [REFUND | {"order": "missing"}])

    [asked] = client.asked
    assert (asked.run_state, asked.outcome["summary"]) == ("failed", "LookupError")


def test_a_framework_is_under_the_three_tiers_with_no_glue(stack):
    stack.settings(groups=GROUPS, policies=tiers("refund")).up()
    lea, fay, fin = map(stack.colleague, ("lea", "fay", "fin"))
    calls = [REFUND | {"amount": amount} for amount in (20, 900, 5000)]

    with ThreadPoolExecutor() as pool:
        running = pool.submit(frameworks.pydantic_ai, stack.agent, calls, timeout=60)
        medium, large = eventually(stack.person.list, 60, until=lambda rows: len(rows) == 2)
        lea.resolve(medium.id, "Approve")
        fay.vote(large.id, "Approve")
        fin.vote(large.id, "Approve")

    assert sorted(each["amount"] for each in running.result()[0]) == [20, 900, 5000]
