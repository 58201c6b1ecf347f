"""Handles what an agent reports about its session, and what its person tells it.

An instruction is stored as a decision, so that it is on record and can be redacted. So is the
notice that a session has finished or was lost, which then goes out like any other notice.
"""

from decide.domain import limits
from decide.domain.errors import Conflict, NotAllowed, NotFound
from decide.domain.handlers import cancellations, ids, session_activity
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS, PEOPLE, THE_SERVICE, handles
from decide.domain.model import events
from decide.domain.model.commands import Command
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Assignment
from decide.domain.model.names import AUTO
from decide.domain.model.parts import Answer
from decide.domain.model.sessions import FINISHED, LOST, Session, SessionReport, Unread, session_key


class ReportSession(Command, frozen=True):
    verb = "report_session"
    report: SessionReport
    person_is_away: bool


@handles(ReportSession, by=AGENTS, to="report a session")
def report_session(ledger: Ledger, command: ReportSession) -> None:
    """The receipt's `related` has the instructions that the session has yet to read."""
    report = command.report
    key = session_key(ledger.actor, report.session)
    before = ledger.get(Session, key)
    if before is None:
        ledger.env.capacity.must_not_be_short()
    session = session_activity.seen(ledger, key, report.place, report.task).but(reports=True)
    if report.can_be_woken is not None:
        session = session.but(can_be_woken=report.can_be_woken)
    session = _mark_as_read(ledger, session, report.read)
    if report.state:
        session = session.changed(ledger.now, reported=report.state)
    if session.reported == "working":
        session = session.but(is_announced=False, last_words="")
    elif not session.can_be_stopped:  # A stop that came too late must not end the next turn.
        session = session.but(unread=tuple(each for each in session.unread if not each.stop))
    is_elsewhere = not session_activity.is_in(session, report.project)
    if report.last_words and not (is_elsewhere and ledger.env.team.is_private(report.project)):
        session = session.but(last_words=report.last_words)
    is_newly_lost = report.state == "lost" and not (before and before.is_over)
    has_just_finished = report.finished and not session.is_announced
    if command.person_is_away and (is_newly_lost or has_just_finished):
        session = _announce(ledger, session)
    session_activity.save(ledger, session)
    ledger.related.extend(each.decision_id for each in session.unread)


def _mark_as_read(ledger: Ledger, session: Session, read: list[str]) -> Session:
    newly_read = [each.decision_id for each in session.unread if each.decision_id in read]
    for instruction in ledger.decisions(newly_read):
        ledger.record(instruction, events.Delivered())
    return session.but(unread=tuple(e for e in session.unread if e.decision_id not in read))


class LoseSession(Command, frozen=True):
    """Sent when a session's heartbeat has stopped, as when its machine is off."""

    verb = "lose_session"
    key: str
    person_is_away: bool


@handles(LoseSession, by=THE_SERVICE, to="mark a session as lost")
def lose_session(ledger: Ledger, command: LoseSession) -> None:
    before = ledger.get(Session, command.key)
    if before is None or before.is_over:
        return
    session = before.changed(ledger.now, reported="lost")
    # An idle session goes silent each time that its laptop sleeps, and no work stops with it.
    if command.person_is_away and before.state != "idle":
        session = _announce(ledger, session)
    ledger.put(session)


def _announce(ledger: Ledger, session: Session) -> Session:
    what = LOST if session.reported == "lost" else FINISHED
    draft = session.draft(ids.new_id(ledger, ledger.seed), what, ledger.now)
    notice = draft.but(
        origin="notice",
        last_words=session.last_words,
        assignment=Assignment(assignees=(session.agent.person,)),
        status="resolved",
        answer=Answer(by=AUTO, at=ledger.now, authority="reported"),
    )
    ledger.record(notice, events.Announced())
    return session.but(is_announced=True)


class Instruct(Command, frozen=True):
    verb = "instruct"
    key: str
    text: str | None
    """None tells the session to stop."""


@handles(Instruct, by=PEOPLE, to="steer an agent")
def instruct(ledger: Ledger, command: Instruct) -> Decision:
    session = ledger.get(Session, command.key)
    if session is None or not session.is_visible(ledger.visibility):
        raise NotFound("There is no such session. See `decide agents`.")
    actor = ledger.actor
    is_a_stop = command.text is None
    _must_be_steerable(ledger, session, is_a_stop=is_a_stop)
    answer = Answer(
        text=command.text or "Stop",
        stop=is_a_stop,
        by=actor.name,
        at=ledger.now,
        authority="person",
        channel=actor.channel,
    )
    question = "Stop the agent" if is_a_stop else "Tell the agent"
    draft = session.draft(ids.new_id(ledger, ledger.seed), question, ledger.now)
    instruction = draft.but(origin="instruction", status="resolved", answer=answer)
    instruction = ledger.record(instruction, events.Instructed(session_key=session.id))
    # A stop takes the place of unread words, which would otherwise wake the agent again.
    earlier = () if is_a_stop else session.unread
    unread = (*earlier, Unread(decision_id=instruction.id, stop=is_a_stop))
    # Only a session that reads its instructions from its mailbox can be over the limit.
    session = session.but(unread=unread[-limits.UNREAD_INSTRUCTIONS :])
    ledger.put(session if is_a_stop else session.but(instructed_at=ledger.now))
    if is_a_stop:  # An agent that waits at a prompt takes no step until the prompt has ended.
        for prompt in ledger.decisions(session.questions):
            if prompt.while_waiting and prompt.status == "pending":
                cancellations.withdraw(ledger, prompt, "The agent was stopped.", release=False)
    return instruction


def _must_be_steerable(ledger: Ledger, session: Session, *, is_a_stop: bool) -> None:
    actor = ledger.actor
    if not actor.may_steer(session.agent.person):
        raise NotAllowed(f"Only {session.agent.person} or an admin may steer that agent.")
    if not ledger.visibility.sees_project(session.place.project):
        raise NotAllowed(f"Only a member of {session.place.project} may steer an agent there.")
    if is_a_stop:
        if not session.can_be_stopped:
            raise Conflict(f"It is {session.reported}, so there is nothing to stop.")
        return
    # The agent takes the words for its person's, so another agent must not be able to send them.
    actor.must_be_present("instruct an agent")
    if why_not := session.why_unreachable():
        raise Conflict(why_not)
    if session.reports and len(session.unread) >= limits.UNREAD_INSTRUCTIONS:
        raise Conflict(f"It has yet to read {len(session.unread)} instructions. Wait until it has.")
