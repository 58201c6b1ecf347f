"""The words for a policy, and for what a server claims of its tool."""

from decide.domain.views import policies
from decide.domain.views.record import decision_json


def test_a_call_says_what_its_server_claims_and_a_read_only_tool_is_offered_whole(world):
    action = {"tool": "mcp__shop__find_order", "args": {"id": 7}}
    action |= {"description": "Finds an order", "read_only": True}

    record = decision_json(world.ask(None, (), action=action, project="shop"))

    facts = policies.call_facts(record)
    assert facts["Its server claims"] == "Finds an order"
    assert "has not checked" in facts["Its server marks it"]
    assert [offer["any_args"] for offer in record.offers] == [True]
    assert policies.call_facts(decision_json(world.ask())) == {}


def test_a_policy_is_described_with_its_agents_and_projects():
    policy = {"then": "deny", "tool": ["*"], "agents": ["shop/*"], "project": ["shop"]}
    policy |= {"assignees": [], "quorum": 1, "when": None, "valid_for": None}

    assert policies.described(policy) == "Deny every tool from shop/* in shop"
