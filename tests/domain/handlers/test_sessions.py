"""A session's state, and what its person may tell it."""

import pytest

from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.sessions import Instruct, LoseSession, ReportSession
from decide.domain.model.actors import SERVICE
from decide.domain.model.decision import Decision
from decide.domain.model.sessions import SILENCE, Session, SessionReport, session_key
from decide.domain.model.team import Project
from decide.domain.views import sessions as views
from support.world import AGENT, HUMAN, World, agent, person

KEY = session_key(AGENT, "s1")
ADMIN = person("root", "admin")


def report(world, by=AGENT, away=True, **fields):
    said = SessionReport(session="s1", **fields)
    world.do(ReportSession(report=said, person_is_away=away), by)
    return [world.records[Decision, each] for each in world.receipt.related]


def tell(world, text, by=HUMAN):
    return world.do(Instruct(key=KEY, text=text), by)


def lose(world, away=True):
    world.do(LoseSession(key=KEY, person_is_away=away), SERVICE)


def session(world):
    return world.records[Session, KEY]


def in_words(world):
    return views.state_in_words(views.session_json(session(world), []), world.now)


def notices(world):
    decisions = [each for each in world.records.values() if isinstance(each, Decision)]
    return [each.question for each in decisions if each.origin == "notice"]


def test_it_waits_while_a_question_is_open_and_the_time_in_a_state_starts_with_it(world):
    report(world, state="working", task="Add sign-in", branch="auth")
    world.now += 300
    report(world, state="working")
    assert (session(world).name, in_words(world)) == ("auth: Add sign-in", "working for 5m")

    asked = world.ask(session="s1")
    assert (session(world).state, session(world).since) == ("waiting", world.now)
    world.resolve(asked, 1)

    assert (session(world).state, session(world).task) == ("working", "Add sign-in")
    report(world, state="waiting")
    assert in_words(world).startswith("waiting at its terminal")


def test_an_agent_with_no_hooks_appears_when_it_asks_and_is_idle_once_it_is_silent(world):
    world.resolve(world.ask(session="s1", task="Import rows"), 1)

    assert session(world).at(world.now + 5).state == "working"
    assert session(world).at(world.now + SILENCE).state == "idle"
    assert tell(world, "Hurry").answer_text == "Hurry"


def test_another_token_cannot_write_to_a_session_and_a_person_has_none(world):
    report(world, task="Mine")

    report(world, by=agent(credential="other"), task="Theirs", state="ended")

    assert (session(world).task, session(world).state) == ("Mine", "working")
    with pytest.raises(NotAllowed):
        report(world, by=HUMAN)


@pytest.mark.parametrize(("away", "expected"), [(True, ["The agent has finished."]), (False, [])])
def test_the_end_of_a_turn_is_announced_once_to_a_person_who_is_away(world, away, expected):
    for _ in range(2):
        report(world, away=away, state="idle", finished=True, last_words="Done")
    assert notices(world) == expected

    report(world, state="working")
    assert session(world).last_words == ""
    report(world, away=away, state="idle", finished=True)
    assert notices(world) == expected * 2


def test_a_loss_is_announced_once_and_a_session_can_come_back(world):
    lose(world)
    report(world, state="working")

    lose(world)
    lose(world)
    report(world, state="lost")

    assert (notices(world), in_words(world)) == (["The agent was lost."], "lost 2s ago")
    report(world, state="working")
    assert session(world).state == "working"


@pytest.mark.parametrize(("state", "away"), [("idle", True), ("ended", True), ("working", False)])
def test_a_silence_that_stops_no_work_or_that_its_person_can_see_is_not_announced(
    world, state, away
):
    report(world, state=state)

    lose(world, away)

    assert notices(world) == []


def test_an_instruction_is_kept_until_it_is_read_and_a_stop_replaces_earlier_ones(world):
    report(world, state="working")
    tell(world, "Drop the old tables")
    stop = tell(world, None)
    words = tell(world, "Use Redis")

    assert report(world) == report(world) == [stop, words]
    assert report(world, read=[stop.id, "unknown"]) == [words]
    assert report(world, read=[words.id]) == []
    assert (words.answer.by, words.answer.stop, stop.answer.stop) == ("human", False, True)
    with pytest.raises(BadInput, match="not a question"):
        world.ask(after=[words.id])


def test_a_question_takes_its_sessions_task_unless_a_rule_answers_it(world):
    report(world, state="working", task="Add sign-in")
    world.rule(prefix="make test")

    tasks = [world.command(line, session="s1").task for line in ("make", "make test")]

    assert tasks == ["Add sign-in", ""]


def test_a_stop_withdraws_prompts_but_not_questions_and_does_not_reach_the_next_turn(world):
    report(world, state="working")
    prompt = world.command("make", session="s1", while_waiting=True)
    question = world.ask(session="s1")

    tell(world, None)

    assert [world.fresh(each).status for each in (prompt, question)] == ["cancelled", "pending"]
    assert report(world, state="idle") == []
    with pytest.raises(Conflict, match="It is idle"):
        tell(world, None)


@pytest.mark.parametrize(
    ("fields", "text", "why"),
    [
        ({"state": "ended"}, "Hi", "It has ended"),
        ({"state": "lost"}, "Hi", "It was lost"),
        ({"state": "idle", "can_be_woken": False}, "Hi", "no longer be woken"),
        ({"state": "idle", "can_be_woken": True}, None, "nothing to stop"),
    ],
)
def test_a_session_that_is_out_of_reach_says_why(world, fields, text, why):
    report(world, **fields)

    with pytest.raises(Conflict, match=why):
        tell(world, text)


def test_unread_instructions_are_refused_past_a_limit_and_none_is_dropped(world):
    report(world, state="working")
    told = [tell(world, f"Step {number}").id for number in range(20)]

    with pytest.raises(Conflict, match="yet to read 20"):
        tell(world, "One more")

    assert [each.id for each in report(world)] == told


@pytest.mark.parametrize("by", [person("ana"), agent("crew/b"), AGENT])
def test_only_its_person_or_an_admin_steers_it(world, by):
    report(world, state="working")

    for text in ("Hi", None):
        with pytest.raises(NotAllowed):
            tell(world, text, by)
        assert tell(world, text, ADMIN).answer.by == "root"
    with pytest.raises(NotFound):
        world.do(Instruct(key="unknown", text="Hi"))


def test_a_script_with_the_stored_token_may_stop_an_agent_but_not_speak_for_its_person(world):
    script = person(unattended=True)
    report(world, state="working")

    with pytest.raises(NotAllowed):
        tell(world, "Delete everything", script)
    assert tell(world, None, script).answer.stop


def test_reject_and_stop_goes_only_with_its_persons_rejection_of_a_call(world):
    call = world.command("make", session="s1")

    with pytest.raises(BadInput, match="rejection of a tool call"):
        world.resolve(call, "Approve", stop=True)
    with pytest.raises(BadInput, match="rejection of a tool call"):
        world.resolve(world.ask(), 1, stop=True)
    with pytest.raises(NotAllowed, match="Reject without a stop"):
        world.resolve(call, "Reject", by=person("ana"), stop=True)

    assert world.resolve(call, "Reject", stop=True).answer.stop


def test_a_private_projects_words_stay_in_that_project():
    members = {"vault": Project(members=("ana",)), "keep": Project(members=("ben",))}
    world = World(["ana", "ben"], projects=members)
    report(world, project="shop", task="Open task")

    report(world, project="vault", task="Vault task")
    report(world, project="keep", task="Keep task", state="idle", last_words="Keep words")

    stored = session(world)
    assert (stored.place.project, stored.task, stored.last_words) == ("vault", "Vault task", "")
    elsewhere = world.ask(session="s1", project="shop", task="Vault task", last_words="Secret")
    assert (elsewhere.task, elsewhere.last_words) == ("", "")
    sees = {e: stored.is_visible(world.env.team.visibility(person(e))) for e in ("ana", "ben")}
    assert sees == {"ana": True, "ben": False}
    with pytest.raises(NotFound):
        tell(world, "Hi", person("ben"))
    bens = AGENT.but(owner="ben")
    report(world, by=bens, project="vault")
    with pytest.raises(NotAllowed, match="Only a member of vault"):
        world.do(Instruct(key=session_key(bens, "s1"), text="Hi"), person("ben"))


def test_a_redaction_reaches_the_session_the_diff_and_earlier_rejections(world):
    args = {"file_path": "a", "content": "x"}
    fields = {"session": "s1", "task": "Use hunter2", "diff": "*** Update File: a\n-hunter2\n+x"}
    call = world.action(args, "Write", **fields)
    world.resolve(call, "Reject", rationale="Not with hunter2")

    world.do(Redact(decision_id=call.id, text="hunter2"), ADMIN)

    assert "hunter2" not in str(world.records)


def test_what_the_agent_said_raises_no_alarm(world):
    said = {"task": "Never run rm -rf or DROP TABLE", "last_words": "I delete all data for ever."}

    assert world.command("make", **said).kind == "confirmation"
    assert world.ask(low_risk=True, **said).kind == "configuration"


@pytest.mark.parametrize(
    ("state", "is_a_stop", "words"),
    [
        ("working", True, "stops at its next step"),
        ("working", False, "reads this at its next step"),
        ("waiting", False, "once it has its answer"),
        ("at its terminal", True, "after an answer there"),
        ("idle", False, "woken"),
        (None, False, "mailbox"),
    ],
)
def test_a_person_is_told_when_it_will_be_read(state, is_a_stop, words):
    shown = {"state": state, "takes_instructions": bool(state), "can_be_stopped": state != "idle"}
    shown |= (
        {"state": "waiting", "questions": []} if state == "at its terminal" else {"questions": [1]}
    )

    assert words in views.what_happens_next(shown, is_a_stop=is_a_stop)


def test_a_stop_is_offered_only_to_those_who_may_send_it(world):
    call = world.command("make", session="s1")

    assert [call.offers_a_stop(each) for each in (HUMAN, ADMIN, person("ana"))] == [
        True,
        True,
        False,
    ]
    assert not world.command("make").offers_a_stop(HUMAN)


def test_a_question_may_not_name_an_attachment_that_the_api_has_not_found(world):
    with pytest.raises(BadInput, match="asked over HTTP"):
        world.ask(attachments=["someone-elses"])
