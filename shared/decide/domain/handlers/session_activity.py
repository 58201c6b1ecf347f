"""Keeps a session's record up to date as its agent asks, and as its questions are settled."""

from decide.domain.handlers.ledger import Ledger
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Place, Requestor
from decide.domain.model.sessions import Session
from decide.domain.text import folded

_MAX_QUESTIONS = 100
_SEEN_EVERY = 60
"""Seconds for which a call that changes nothing else does not rewrite the record."""


def seen(ledger: Ledger, key: str, place: Place, task: str) -> Session:
    """The sender's session, new or stored, with the place and task that it has just given."""
    where = Place(**place.model_dump(include={"project", "host", "session"}))
    session = ledger.get(Session, key) or Session(
        id=key, agent=Requestor.of(ledger.actor), place=where, since=ledger.now, seen_at=ledger.now
    )
    if ledger.now - session.seen_at > _SEEN_EVERY:
        session = session.at(ledger.now).but(seen_at=ledger.now)
    # A session keeps its first project. But a private project's words must stay in that project.
    team = ledger.env.team
    if team.is_private(place.project) and not is_in(session, place.project):
        if team.is_private(session.place.project):
            return session
        session = session.but(place=session.place.but(project=place.project))
    labels = place.model_dump(include={"branch", "session_name"}, exclude_none=True)
    return session.but(place=session.place.but(**labels), task=task or session.task)


def session_of(ledger: Ledger, decision: Decision) -> Session | None:
    """The session in which a decision was asked. None if it names none, or that has expired."""
    return ledger.get(Session, decision.session_key) if decision.session_key else None


def is_in(session: Session, project: str | None) -> bool:
    return folded(session.place.project or "") == folded(project or "")


def with_task(ledger: Ledger, draft: Decision) -> Decision:
    """The draft, with its session's task if it names none.

    A session in a private project gives neither its task nor its words to any other project.
    """
    session = session_of(ledger, draft)
    if session is None:
        return draft
    is_private = ledger.env.team.is_private(session.place.project)
    if is_private and not is_in(session, draft.place.project):
        return draft.but(task="", last_words="")
    return draft.but(task=draft.task or session.task)


def save(ledger: Ledger, session: Session) -> None:
    if session != ledger.get(Session, session.id):
        ledger.put(session)


def note_asked(ledger: Ledger, draft: Decision, decision: Decision) -> None:
    """`decision` is what became of the request: the draft as recorded, or one that it joined."""
    if draft.session_key is None:
        return
    session = seen(ledger, draft.session_key, draft.place, draft.task)
    questions = session.questions
    # A shared question is listed only for its first asker, whose session `note_settled` finds.
    if decision.status == "pending" and decision.id == draft.id:
        questions = (*questions, decision.id)[-_MAX_QUESTIONS:]
    reported = session.reported if session.reports else "working"
    save(ledger, session.changed(ledger.now, questions=questions, reported=reported))


def note_settled(ledger: Ledger, decision: Decision) -> None:
    session = session_of(ledger, decision)
    if session and decision.id in session.questions:
        others = tuple(each for each in session.questions if each != decision.id)
        ledger.put(session.changed(ledger.now, questions=others, seen_at=ledger.now))
