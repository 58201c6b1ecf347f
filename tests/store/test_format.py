"""What is stored changes only together with the number of its format."""

import json
from pathlib import Path

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.model.people import Person, PrivateProject
from decide.domain.model.policies import PolicySet, Spending
from decide.domain.stored import FORMAT, Pointer, Restoration, Topic, Work
from decide.domain.tool_calls.rules import Rule, RuleList
from decide.store.access.credentials import Credential
from decide.store.archive.sql import tables

MODELS = (
    Decision,
    Delivery,
    Person,
    PrivateProject,
    Pointer,
    Topic,
    Work,
    Rule,
    RuleList,
    Credential,
    PolicySet,
    Spending,
    Restoration,
)


def field_names(model):
    """Each field of the model and of those that it holds, as MODEL.FIELD."""
    schema = model.model_json_schema()
    models = {model.__name__: schema} | schema.get("$defs", {})
    return {f"{name}.{field}" for name in models for field in models[name].get("properties", ())}


def test_a_change_of_what_is_stored_has_a_new_format():
    columns = {str(column) for table in tables.metadata.tables.values() for column in table.columns}
    indexes = {index.name for table in tables.metadata.tables.values() for index in table.indexes}
    fields = set().union(*map(field_names, MODELS))

    pinned = json.loads(Path(__file__).with_name("stored.json").read_text())

    # If this fails, raise FORMAT, add a step in store/upgrades/, and then update stored.json.
    assert (FORMAT, sorted(columns | indexes | fields)) == (pinned["format"], pinned["names"])
