import pytest

from decide.domain.errors import BadInput
from decide.domain.model import templates

DEPLOY = {
    "description": "Before a release, {{not_a_variable}}",
    "variables": {"where": "staging"},
    "question": "Deploy {{version}} to {{ where }}?",
    "context": "Checks passed.",
    "options": ["Deploy {{version}}: Now", "Wait"],
    "kind": "confirmation",
    "labels": ["release"],
    "assignees": ["ana", "ben"],
    "quorum": 2,
}


def expand(template=DEPLOY, **request):
    return templates.expand("deploy", template, {"variables": {"version": "v2"}} | request)


def test_variables_are_filled_in_once_and_as_text():
    asked = expand(variables={"version": "v2: {{where}}"})

    assert asked.question == "Deploy v2: {{where}} to staging?"
    assert (asked.options[0].label, asked.options[0].description) == ("Deploy v2: {{where}}", "Now")


def test_a_request_adds_to_the_labels_and_the_context():
    asked = expand(labels=["shop"], context="Friday.")

    assert asked.labels == ["release", "shop", "template:deploy"]
    assert asked.context == "Checks passed.\n\nFriday."


@pytest.mark.parametrize(
    ("request_fields", "cause"),
    [
        ({"variables": {}}, r"needs --var version=\.\.\."),
        ({"variables": {"version": "1", "were": "x"}}, "did you mean 'where'"),
        ({"variables": {"version": ["1"]}}, "map each name to text"),
        ({"question": "Other?"}, "fixes question"),
        ({"low_risk": True}, "fixes low_risk"),
        ({"kind": "configuration"}, "leave its kind alone"),
        ({"assignees": ["eve"]}, "leave its assignees alone"),
        ({"quorum": 1}, "leave its quorum alone"),
        ({"deadline": "1s"}, "leave its deadline alone"),
        ({"labels": list(map(str, range(99)))}, "list of labels"),
        ({"template": DEPLOY | {"options": "A,B"}}, "options"),
    ],
)
def test_a_request_that_misuses_or_weakens_its_template_is_refused(request_fields, cause):
    with pytest.raises(BadInput, match=cause):
        expand(**request_fields)


def test_a_templates_action_takes_typed_variables_and_cannot_be_replaced():
    args = {"order": "{{order}}", "amount": "{{amount}}", "note": "For {{order}}"}
    schema = {"properties": {"amount": {"type": "integer"}}}
    template = {"action": {"tool": "refund", "args": args, "schema": schema}, "not_by": "ana"}
    request = {"variables": {"order": "17", "amount": "50"}}

    asked = templates.expand("refund", template, request | {"not_by": "ben"})

    assert asked.action.args == {"order": "17", "amount": 50, "note": "For 17"}
    assert asked.not_by == ["ana", "ben"]
    with pytest.raises(BadInput, match="fixes action"):
        templates.expand("refund", template, request | {"action": {"tool": "other"}})
    del template["action"]["schema"]
    assert templates.expand("refund", template, request).action.args["amount"] == "50"
