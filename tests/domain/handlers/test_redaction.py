import pytest
from pydantic import BaseModel

from decide.domain import fields
from decide.domain.errors import NotAllowed, NotFound
from decide.domain.fields import Identifier, Inherited
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.redaction import Redact
from decide.domain.model.decision import Decision
from decide.domain.text import REDACTED
from support.world import HUMAN, person

ADMIN = person("root", "admin")
SECRET = "hunter2"


def redact(world, decision, text=SECRET, by=ADMIN):
    return world.do(Redact(decision_id=decision.id, text=text), by)


def everything_stored(world):
    return "".join(each.model_dump_json() for each in world.records.values() if each)


def test_a_secret_leaves_the_decision_its_reversal_and_its_followers(world):
    asked = world.ask(f"Use {SECRET}?", [f"A: {SECRET}", "B"], context=SECRET, project=SECRET)
    world.do(AddComment(decision_id=asked.id, text=SECRET))
    world.resolve(asked, 1, rationale=SECRET)
    follower = world.ask("And then?", after=[asked.id])
    reversal = world.reverse(asked, 2)

    redacted = redact(world, reversal)

    assert SECRET not in everything_stored(world)
    assert redacted.question == world.fresh(follower).after[0].question == f"Use {REDACTED}?"


def test_erasing_all_text_keeps_who_when_and_where(world):
    asked = world.resolve(world.ask(context="Why", project="shop"), 1, rationale="Because")
    follower = world.ask("Its own words?", after=[asked.id])

    erased = redact(world, asked, text=None)

    assert {erased.question, erased.context, erased.answer.rationale} == {REDACTED}
    assert (erased.answer.by, erased.answer.at) == ("human", asked.answer.at)
    assert (erased.place.project, world.fresh(follower).question) == ("shop", "Its own words?")


def test_a_redaction_may_be_repeated_but_text_that_was_never_there_is_not_found(world):
    asked = world.ask(context=SECRET)
    with pytest.raises(NotFound, match="not in"):
        redact(world, asked, "absent")

    first = redact(world, asked)

    assert redact(world, asked) == first


def test_only_an_admin_redacts(world):
    with pytest.raises(NotAllowed, match="Only an admin may redact"):
        redact(world, world.ask(context=SECRET), by=HUMAN)


class Attachment(BaseModel):
    name: Identifier
    lines: list[str]


class WithNewFields(Decision, frozen=True):
    made_up: Inherited[str | None] = None
    notes: dict[Identifier, tuple[str, ...]] = {}
    attachment: Attachment | None = None


def test_a_new_field_is_redacted_at_any_depth_unless_declared_an_identifier(world):
    attachment = Attachment(name=SECRET, lines=[SECRET])
    added = {"made_up": SECRET, "notes": {"n": (SECRET,)}, "attachment": attachment}
    decision = WithNewFields(**dict(world.ask()), **added)

    edited = fields.with_text_edited(
        decision, lambda text: text.replace(SECRET, REDACTED), dict, locations=True
    )

    assert (edited.made_up, edited.notes) == (REDACTED, {"n": (REDACTED,)})
    assert edited.attachment == Attachment(name=SECRET, lines=[REDACTED])
    assert added.keys() & fields.inherited(decision).keys() == {"made_up"}


def test_the_copy_that_leaves_the_service_is_masked(world):
    asked = world.ask(context="export API_KEY=0123456789abcdefghij")

    assert "0123456789" not in asked.with_credentials_masked().model_dump_json()


def test_a_project_that_looks_like_a_token_is_not_masked(world):
    asked = world.ask(project="sk-learn-experiments-2024")

    assert asked.with_credentials_masked().place == asked.place


def test_a_secret_that_a_follower_shows_is_erased_where_it_came_from(world):
    earlier = world.resolve(world.ask("Which key?"), answer=f"Use {SECRET}")

    redact(world, world.ask("And then?", after=[earlier.id]))

    assert SECRET not in everything_stored(world)


def test_stored_text_has_no_length_limit_that_a_redaction_could_push_it_past():
    assert "maxLength" not in str(Decision.model_json_schema())
