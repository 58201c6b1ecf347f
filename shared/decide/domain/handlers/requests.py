"""Handles a new question: deduplicates it, stores it, and answers it at once if possible.

A draft is a decision that is not recorded yet. A policy or a standing rule can answer a tool call
(an action), and a precedent (a person's earlier answer) can answer a question on the same topic.

A request's key is its idempotency key, and its fingerprint is a hash of its content and sender. An
actor is `claimed` if its name is unverified: the request came on the Redis stream, with no token.
"""

from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers import (
    answers,
    assignees,
    blocking,
    deadlines,
    drafts,
    ids,
    lifted_deadlines,
    policy_uses,
    precedent,
    predecessors,
    repeats,
    rule_uses,
    session_activity,
    topics,
    values,
)
from decide.domain.handlers.ledger import Ledger, Ref
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, handles
from decide.domain.model import events
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Command
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Answer, Attachment
from decide.domain.model.question import Question
from decide.domain.model.sessions import Session, session_key
from decide.domain.stored import PendingRequest, Pointer, UsedId, Work, digest
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.rules import RuleList
from decide.domain.validation import unknown


class Ask(Command, frozen=True):
    verb = "ask"
    question: Question
    attachments: tuple[Attachment, ...] = ()
    """The uploads that the question names, as the API found them in the archive."""


@handles(Ask, by=AGENTS_AND_PEOPLE, to="ask")
def ask(ledger: Ledger, command: Ask) -> Decision:
    question = command.question.must_offer_a_choice()
    if ledger.actor.claimed and ledger.env.team.is_reserved(ledger.actor.name):
        raise NotAllowed(f"{ledger.actor.name!r} is a person's name. Send an agent's own address.")
    if question.while_waiting and (ledger.actor.claimed or ledger.actor.is_person):
        raise BadInput("while_waiting is for an agent that asks and waits over HTTP. Leave it out.")
    if question.attachments and not command.attachments:
        raise BadInput("Attachments are for a question that is asked over HTTP. Leave them out.")
    if earlier := asked_before(ledger, question):
        return _replay_request(ledger, earlier, question)

    draft, advance_answer = _build_draft(ledger, command)
    shared = _join_duplicate(ledger, draft, question)
    decision = shared or _record_and_answer(ledger, draft, question, advance_answer)
    session_activity.note_asked(ledger, draft, decision)
    return decision


def _build_draft(ledger: Ledger, command: Ask) -> tuple[Decision, Answer | None]:
    """The complete draft, and any answer that a policy, a rule or earlier rejections give it.

    The order matters: each comment names what its step needs from those before it.
    """
    question = command.question
    # Load the rules early, since each read of an unloaded record reruns the handler.
    call = call_of(question, ledger.env.data_folder)
    rules = rule_uses.rules_for(ledger, call)
    values.must_be_askable(question)
    _must_know_the_callback(ledger, question.callback)
    team = ledger.env.team
    draft = new_draft(ledger, question).but(attachments=command.attachments)
    draft = repeats.with_rejections(ledger, draft, question)
    draft = assignees.with_project_terms(team, draft)
    # Needs the project's terms: in a project with assignees, a deadline may not approve.
    draft = deadlines.with_deadline(ledger, draft, question.deadline)
    draft = assignees.with_barred(team, draft)
    # Needs the deadline, whose clock it starts unless the draft waits for another decision.
    draft = predecessors.follow(ledger, draft, question.after)
    # Needs the predecessors: no policy allows a call that still waits for one.
    names_people = bool(question.assignees)
    draft, by_policy = policy_uses.applied(ledger, draft, call, rules, names_people=names_people)
    # Needs the policy, which can set the assignees and quorum, and those barred from approving.
    draft = assignees.for_a_new_question(team, draft, question.assignees)
    # Needs the policy and the assignees: a rule answers only where its maker could.
    draft, by_rule = rule_uses.judged(ledger, draft, call, rules, question.prefixes)
    # Needs the assignees and predecessors. With no topic key, a draft shares no answer: a
    # non-member may ask in a private project, but may not join or reuse its decisions.
    if draft.topic and ledger.visibility.sees_project(question.project):
        draft = draft.but(topic_key=topics.key(draft))
    if answer := by_policy or by_rule:  # Nobody reads it, so it does not take its session's task.
        return (draft if question.task else draft.but(task="")), answer
    return draft, repeats.answer_for(ledger, draft)


def _join_duplicate(ledger: Ledger, draft: Decision, question: Question) -> Decision | None:
    """Adds the request to a pending decision on its topic, if one fits. The draft is then dropped.

    `_build_draft` writes to the ledger only for tool calls and `--after`, and those never join.
    """
    shared = precedent.join(ledger, draft, question)
    if shared:
        remember_key(ledger, draft, shared.id)
    return shared


def _record_and_answer(
    ledger: Ledger, draft: Decision, question: Question, advance_answer: Answer | None
) -> Decision:
    """Stores the draft and blocks its work. Then answers it, if that needs nobody."""
    remember_key(ledger, draft, draft.id)
    if not draft.action and not ledger.get(PendingRequest, draft.fingerprint):
        ledger.put(PendingRequest(id=draft.fingerprint, decision_id=draft.id))
    precedent_decision = precedent.find(ledger, draft)
    decision = blocking.block(ledger, draft, question.blockers)
    # A quiet event asks nobody for an answer, as the question is answered below or cannot be yet.
    quiet = bool(precedent_decision or advance_answer or decision.waiting_for)
    decision = ledger.record(decision, events.Requested(claimed=ledger.actor.claimed, quiet=quiet))
    if precedent_decision:
        return precedent.apply(ledger, decision, precedent_decision)
    if advance_answer:
        return answers.settle(ledger, decision, advance_answer)
    if decision.kind == "informational":
        return answers.settle(ledger, decision, answers.default_answer(ledger, decision))
    topics.note_asked(ledger, decision)
    # A decision that it follows may already have been refused, which rules out a default.
    return lifted_deadlines.lift_if_unsafe(ledger, decision)


def _must_know_the_callback(ledger: Ledger, name: str | None) -> None:
    if name and name not in ledger.env.callbacks:
        raise BadInput(
            f"callback: {unknown('callback', name, sorted(ledger.env.callbacks))}. "
            "An admin registers one under `callbacks` in the settings."
        )


def asked_before(ledger: Ledger, question: Question) -> Decision | None:
    """The decision that has this request's key or, with no key, an identical pending one.

    Tool calls are matched only by key: two identical calls each run, so each needs approval.
    """
    if question.action and not question.key:
        return None
    fingerprint = _fingerprint(ledger.actor, question)
    if not question.key:
        pending = ledger.get(PendingRequest, fingerprint)
        return ledger.get(Decision, pending.decision_id) if pending else None
    pointer = ledger.get(Pointer, _pointer_id(ledger.actor, question.key))
    if pointer is None:
        return None
    if pointer.fingerprint != fingerprint:
        other = ledger.get(Decision, pointer.decision_id)
        which = "" if other and not ledger.visibility.sees(other) else f", {pointer.decision_id}"
        raise Conflict(
            f"The key {question.key!r} belongs to another question{which}. "
            "Repeat that request exactly, or use a new key."
        )
    if earlier := ledger.get(Decision, pointer.decision_id):
        return earlier
    # Asking anew could give the key a second answer.
    raise Conflict(
        f"The key {question.key!r} belongs to {pointer.decision_id}, which has been erased, so its "
        "answer is not known. If this is a new question, use a new key."
    )


def _replay_request(ledger: Ledger, earlier: Decision, question: Question) -> Decision:
    """Replies to a repeated request with the decision that it got before, or with its reversal."""
    # A report is an agent's unverified word that a question was settled elsewhere (`reports.py`).
    # It is never opened to people, and must not pass for their answer to a destructive question.
    was_only_reported = not earlier.timing.opened_at and not earlier.after
    if was_only_reported and earlier.kind == "destructive":
        raise Conflict(
            f"The key {question.key!r} belongs to a report, {earlier.id}. Use a new key."
        )
    ledger.replayed = True
    if not question.key:
        # A repeat can lack the low-risk mark and still match, and the stricter request wins.
        return earlier if question.is_marked_low_risk else precedent.clear_low_risk(ledger, earlier)
    current = predecessors.current(ledger, earlier)
    if current.approved_args is not None and current.answer and current.answer.authority == "auto":
        # A deadline can no longer approve a call. An old record where one did must not run it.
        raise Conflict(
            f"The key {question.key!r} belongs to {current.id}, which a deadline approved, and no "
            "person. Ask again with a new key."
        )
    return current


def new_draft(ledger: Ledger, question: Question) -> Decision:
    """A new decision for the question, not yet recorded. It is refused if there is no room."""
    ledger.env.capacity.must_have_room(ledger.actor.name)
    decision_id = ids.new_id(ledger, ledger.seed)
    draft = drafts.drafted(question, decision_id, ledger.actor, ledger.now, ledger.env.never_auto)
    fingerprint = _fingerprint(ledger.actor, question)
    key = _session_key(ledger.actor, question)
    draft = draft.but(fingerprint=fingerprint, session_key=key, traceparent=ledger.traceparent)
    return session_activity.with_task(ledger, draft)


def _session_key(asker: Actor, question: Question) -> str | None:
    is_a_session = question.session and not asker.is_person
    return session_key(asker, question.session or "") if is_a_session else None


def remember_key(ledger: Ledger, draft: Decision, decision_id: str) -> None:
    """Makes the request's key, if it has one, lead to this decision for ever."""
    if key := draft.requestors[0].key:
        pointer_id = _pointer_id(ledger.actor, key)
        ledger.put(Pointer(id=pointer_id, decision_id=decision_id, fingerprint=draft.fingerprint))


def call_of(question: Question, data_folder: str | None = None) -> Call | None:
    action = question.action
    return question.place.call(action.tool, action.args, data_folder) if action else None


def likely_reads(actor: Actor, question: Question, seed: str) -> list[Ref]:
    """The records that `ask` will probably read, for prefetching."""
    first_id = next(ids.candidate_ids(seed))
    refs: list[Ref] = [(UsedId, first_id), (Decision, first_id)]
    refs.append((PendingRequest, _fingerprint(actor, question)))
    refs += [(Work, work_id) for work_id in question.blockers]
    if call := call_of(question):
        refs += [(RuleList, scope_key) for scope_key in call.keys]
    if repeat_key := repeats.key(actor, question):
        refs.append((repeats.Rejections, repeat_key))
    if key := _session_key(actor, question):
        refs.append((Session, key))
    if question.key:
        refs.append((Pointer, _pointer_id(actor, question.key)))
    return refs


def _pointer_id(actor: Actor, key: str) -> str:
    """Includes `claimed`, so that an unverified sender cannot reach a verified one's keys."""
    return digest((actor.name, actor.claimed), key)


def _fingerprint(actor: Actor, question: Question) -> str:
    return digest((actor.name, actor.claimed), question.fingerprint)
