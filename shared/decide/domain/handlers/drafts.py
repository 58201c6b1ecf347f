"""Builds a draft (an unsaved decision) from a question, and checks whether it is destructive.

The `never_auto` patterns match dangerous wording. A match overrides the kind that the asker gave,
so that only a person can answer. `patterns` are the extra ones from the settings.

An action is a tool call. A gate is a question that can be refused. `wordings` are the texts of
other requests that joined the decision.
"""

from collections.abc import Sequence

from decide.domain.handlers import safety
from decide.domain.model import gates, never_auto
from decide.domain.model.actions import OPTIONS
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Answer, Option, Requestor
from decide.domain.model.question import Question, Terms
from decide.domain.tool_calls import agent_tools


def drafted(
    question: Question, decision_id: str, asker: Actor, now: float, patterns: Sequence[str]
) -> Decision:
    """Builds the decision, and makes it destructive if a pattern matches."""
    recommended = question.recommended()
    terms = {name: getattr(question, name) for name in Terms.model_fields}
    draft = Decision(
        id=decision_id,
        **terms | {"low_risk": question.is_marked_low_risk},
        options=tuple(
            Option(label=option.label, description=option.description, recommended=n == recommended)
            for n, option in enumerate(question.options, 1)
        ),
        kind=question.kind or "configuration",
        approve=question.approving(),
        place=question.place,
        requestors=(Requestor.of(asker, question.key),),
        created_at=now,
    )
    is_notice = draft.kind == "informational" and len(draft.options) == 1 and not question.blockers
    if is_notice:  # It offers no choice and blocks nothing, so its wording can do no harm.
        pattern = None
    elif _is_only_conversation(question, draft):
        pattern = matching_pattern(draft.but(context=""), patterns)
        pattern = pattern or never_auto.match_operator_patterns([draft.context], patterns)
    else:
        pattern = matching_pattern(draft, patterns)
    return as_destructive(draft, pattern) if pattern else with_meanings(draft)


def matching_pattern(decision: Decision, patterns: Sequence[str]) -> str | None:
    """The `never_auto` pattern that overrides the decision's kind, if any."""
    if decision.kind == "destructive":
        return None
    asked = [decision.question, *decision.option_labels]
    asked += [wording.question for wording in decision.wordings]
    background = [
        f"{option.label} {option.description}" for option in decision.options if option.description
    ]
    background += [decision.context, *(wording.context for wording in decision.wordings)]
    background += [comment.text for comment in decision.comments]
    action = decision.action
    call = decision.call
    if not (action and call):
        return never_auto.match(asked, background, patterns)
    if decision.has_only_a_call:
        asked[0] = ""  # The question was generated from the call, so it is not searched.
    # Search the parsed commands too, since shell quoting can hide a word: `pr''od` is `prod`.
    texts = [*action.passages(), *map(" ".join, call.analysis.commands)]
    if action.tool in agent_tools.KNOWN:
        # Known tools are judged by what they do, so "delete" in a commit message is harmless.
        pattern = call.analysis.danger or never_auto.match_operator_patterns(texts, patterns)
        # A bare call has no text of its asker's own, so there is nothing more to search.
        is_bare = decision.has_only_a_call and not any(background) and asked[1:] == list(OPTIONS)
        return pattern if pattern or is_bare else never_auto.match(asked, background, patterns)
    if decision.low_risk:
        asked += action.as_requests()  # Stricter, since it might be answered without a person.
    return never_auto.match(asked, [*background, *texts], patterns) or call.analysis.danger


def matches_the_operators(decision: Decision, patterns: Sequence[str]) -> bool:
    """Whether one of the settings' own patterns matches a new tool call, or its question."""
    call = decision.call
    assert decision.action and call
    texts = [decision.question, decision.context, *decision.action.passages()]
    texts += [f"{option.label} {option.description}" for option in decision.options]
    texts += map(" ".join, call.analysis.commands)
    return never_auto.match_operator_patterns(texts, patterns) is not None


def _is_only_conversation(question: Question, draft: Decision) -> bool:
    """Whether it only asks for a person's next message, which approves and releases nothing.

    Its context is the agent's last message, where "I deleted the files" is a report and not a
    request. So only the patterns from the settings are searched for there.
    """
    terms = (question.blockers, question.assignees, question.quorum, question.topic, draft.low_risk)
    is_plain = question.input is None and not with_meanings(draft).is_gate
    # `routine` and `while_waiting` mark a prompt that matters only while its agent waits.
    return question.routine and question.while_waiting and is_plain and not any(terms)


def checked_again(decision: Decision, patterns: Sequence[str]) -> Decision:
    """A pending decision, made destructive if the operator has since added a matching pattern."""
    pattern = matching_pattern(decision, patterns)
    return as_destructive(decision, pattern) if pattern else decision


def as_destructive(decision: Decision, pattern: str) -> Decision:
    return with_meanings(decision.but(kind="destructive", never_auto=pattern))


def with_meanings(decision: Decision) -> Decision:
    """Records whether each option approves or refuses, if the question can be refused."""
    labels = decision.option_labels
    meanings = gates.meanings(decision.question, labels, decision.kind, decision.approve)
    return decision.but(meanings=meanings) if meanings else decision


def answered(draft: Decision, answer: Answer) -> Decision:
    """A draft that was answered outside the service. It blocks nothing, so nothing is released."""
    approved = safety.effect(draft, safety.ending_of(answer)).approved
    return draft.but(status="resolved", answer=answer, approved=approved)
