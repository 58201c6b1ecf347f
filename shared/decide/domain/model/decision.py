"""A decision as it is stored: one question, and all that has become of it.

A gate is a question that can be refused. An action is a tool call that awaits approval. A standing
rule answers matching calls in advance. A precedent is an earlier answer on the same topic. A
reversal is a new decision that replaces an answer. The bridge copies blocks into Beads, an issue
tracker.
"""

from collections.abc import Collection
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from decide.domain import fields, json_values, limits
from decide.domain.fields import Identifier, Inherited
from decide.domain.masking import masked, masked_json
from decide.domain.model import names
from decide.domain.model.actions import question_for
from decide.domain.model.actors import Actor
from decide.domain.model.field_groups import Assignment, InBeads, Lineage, Reason, Timing, Voting
from decide.domain.model.gates import Meaning
from decide.domain.model.kinds import GATE_KINDS, Kind, Origin, Status
from decide.domain.model.parts import (
    Answer,
    AppliedPolicy,
    Attachment,
    BlockState,
    Cancellation,
    Comment,
    Edit,
    Moment,
    Option,
    Place,
    Premise,
    Rejection,
    Requestor,
    Run,
    Source,
    Vote,
    Wording,
)
from decide.domain.model.question import Terms
from decide.domain.stored import Record, digest
from decide.domain.text import PRIVATE, REDACTED, folded
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.judgements import Judgement
from decide.domain.tool_calls.scopes import Scope, exact_key

ID_PREFIX = "hq-dec-"
ID_LENGTH = 6

REASONS: dict[Reason, str] = {
    "destructive": "a destructive question is answered only by a person who is signed in",
    "action": "a tool call is approved only by a person who is signed in",
    "not_by": "it was asked with --not-by, and an agent could be acting for that person",
    "erased": "text was erased from its arguments",
    "fresh": "its asker wants a person's answer, and not an earlier one",
    "unmarked": "its asker did not mark it as safe to answer without a person",
    "comment": "a person commented",
    "vote": "a vote went against the default",
    "premise": "an earlier decision was refused, cancelled, reversed or answered in own words",
    "quorum": "it has a quorum, so only votes approve it",
    "project": "its project has assignees, so only a person approves it",
    "policy": "a policy puts it to people",
    "joined": "another agent joined the question, and did not accept its default",
}


class Decision(Terms, Record, frozen=True):
    """The fields that are stored just as they were asked are declared in `Terms`."""

    table: ClassVar[str] = "decision"

    # What was asked, and by whom.
    origin: Origin = "requested"
    attachments: Inherited[tuple[Attachment, ...]] = ()
    options: tuple[Option, ...] = ()
    kind: Inherited[Kind] = "configuration"
    never_auto: Inherited[Identifier | None] = None
    """The name of the danger pattern that made it destructive, overriding the asker's `kind`."""
    approve: Inherited[tuple[int, ...]] = ()
    """The options that its asker declared to be approving."""
    meanings: Inherited[tuple[Meaning, ...]] = ()
    """For a gate, whether each option approves or refuses."""
    place: Inherited[Place] = Place()
    session_key: Inherited[Identifier | None] = None
    """The ID of the `Session` record that it belongs to."""
    requestors: tuple[Requestor, ...]
    created_at: float
    fingerprint: Identifier = ""
    """A hash of the request and its sender, to recognise a retry."""
    traceparent: Inherited[Identifier | None] = None
    """The span in which it was asked, in the form of that W3C header."""

    args_redacted: Inherited[bool] = False
    """Whether text was erased from its action, or from an edit of it."""
    judgement: Inherited[Judgement | None] = None
    """What its action does, and the rules that would cover it."""
    policy: Inherited[AppliedPolicy | None] = None
    edit: Edit | None = None
    """While the decision is pending, its `action` has this edit's arguments."""

    # How it stands.
    status: Status = "pending"
    answer: Answer | None = None
    cancellation: Cancellation | None = None
    approved: bool | None = None
    run: Run | None = None
    comments: tuple[Comment, ...] = ()
    events: int = 0
    """How many events it has had. Users see this as its revision."""

    # The work that it blocks.
    blocks: dict[Identifier, BlockState] = Field(default_factory=dict)
    releasers: tuple[Identifier, ...] = ()
    """Those who have asked to release its held work."""
    in_beads: InBeads = Field(default_factory=InBeads)  # A plain default would be deep-copied.

    # How it is put to people.
    timing: Timing = Timing()
    assignment: Assignment = Assignment()
    voting: Voting = Voting()

    # How it relates to other decisions.
    after: tuple[Premise, ...] = ()
    premise_changed: Moment | None = None
    """When a decision that it follows was last reversed, while it was pending."""
    dependents: tuple[Identifier, ...] = ()
    """Decisions that follow it, or took its answer as precedent."""
    topic_key: Inherited[Identifier | None] = None
    wordings: Inherited[tuple[Wording, ...]] = ()
    must_read: int = 0
    """An answer must be based on at least this revision, which added or erased text."""
    precedent: Identifier | None = None
    """The decision whose answer it took."""
    made_rules: tuple[Identifier, ...] = ()
    """The standing rules that were made with its answer."""
    lineage: Lineage = Lineage()
    repeat_key: Inherited[Identifier | None] = None
    """The same for identical tool calls from one asker."""
    rejections: tuple[Rejection, ...] = ()
    """The latest rejections of that call before this one was asked, oldest first."""

    # Only for a decision that was tracked in a conversation.
    source: Source | None = None
    marked_by: Identifier | None = None
    """Who corrected it."""

    @model_validator(mode="after")
    def _checked(self) -> Self:
        self.check_invariants()
        return self

    def check_invariants(self) -> None:
        """What is true of every decision. It is checked as one is made, changed and read."""
        status = self.status
        answer = self.answer
        if not self.requestors:
            raise ValueError("a decision has a requestor")
        if status in ("resolved", "superseded") and answer is None:
            raise ValueError(f"a {status} decision has an answer")
        if status == "pending" and (answer or self.approved is not None):
            raise ValueError("a pending decision has no answer, and is not approved or refused")
        if (status == "cancelled") != (self.cancellation is not None):
            raise ValueError("a decision has a cancellation if and only if it is cancelled")
        if self.run and answer is None:
            raise ValueError("only an answered call has a run")
        if self.lineage.superseded_by and status != "superseded":
            raise ValueError("a decision that another has replaced is superseded")
        if answer and not all(1 <= each <= len(self.options) for each in answer.chosen):
            raise ValueError("an answer chooses among its decision's options")

    @property
    def is_a_guess(self) -> bool:
        """Whether it was only possibly decided in a conversation, and nobody has confirmed it."""
        return self.source is not None and not self.source.certain

    @property
    def is_unlisted(self) -> bool:
        """Whether lists and counts leave it out."""
        return self.is_a_guess or self.origin == "notice"

    @property
    def is_a_rejected_repeat(self) -> bool:
        """Whether it was rejected at once, as people had just rejected the same call."""
        return bool(self.rejections and self.answer and self.answer.authority == "precedent")

    @property
    def current_diff(self) -> str:
        """Its `diff`, unless an edit has since replaced the arguments that it was made for."""
        return "" if self.edit and self.status == "pending" else self.diff

    @property
    def option_labels(self) -> list[str]:
        return [option.label for option in self.options]

    @property
    def recommended(self) -> int | None:
        return next((n for n, option in enumerate(self.options, 1) if option.recommended), None)

    @property
    def default_option(self) -> int | None:
        """The option that a deadline takes: the recommended one, or else a tool call's refusal."""
        return self.recommended or self.rejecting_option

    @property
    def rejecting_option(self) -> int | None:
        """For a tool call: the first option that rejects it."""
        can_be_rejected = self.action and "refuses" in self.meanings
        return self.meanings.index("refuses") + 1 if can_be_rejected else None

    @property
    def default_label(self) -> str | None:
        """What its deadline chooses. None if it has no deadline."""
        if self.timing.window is None or self.default_option is None:
            return None
        return self.option_labels[self.default_option - 1]

    @property
    def chosen_index(self) -> int:
        """The first chosen option, counted from 1, or -1 if none was chosen."""
        return self.answer.chosen[0] if self.answer and self.answer.chosen else -1

    @property
    def answer_text(self) -> str | None:
        return self.text_of(self.answer) if self.answer else None

    def text_of(self, answer: Answer) -> str:
        if answer.value is not None:
            return json_values.as_text(answer.value)
        parts = [self.options[number - 1].label for number in answer.chosen]
        return ", ".join([*parts, answer.text] if answer.text else parts)

    @property
    def approved_args(self) -> dict[str, Any] | None:
        """The arguments with which its action may run. None if unapproved or partly redacted."""
        if not (self.action and self.answer and self.approved):
            return None
        args = self.action.args if self.answer.args is None else self.answer.args
        return None if self.has_gaps(args) else args

    @property
    def valid_until(self) -> float | None:
        """When its approval lapses, if its policy sets a limit."""
        if not (self.policy and self.policy.valid_for and self.answer and self.approved):
            return None
        return self.answer.at + self.policy.valid_for

    @property
    def has_policy_assignees(self) -> bool:
        """Whether a policy, and not its asker, says who answers it."""
        return bool(self.policy and self.policy.assignees)

    def has_gaps(self, args: dict[str, Any]) -> bool:
        """Whether a redaction has erased part of these arguments."""
        return self.args_redacted and REDACTED in json_values.canonical(args)

    def approves(self, chosen: Collection[int]) -> bool:
        """Whether some options are chosen, and its asker declared each of them approving."""
        return bool(chosen) and set(chosen) <= set(self.approve)

    @property
    def has_only_a_call(self) -> bool:
        """Whether it is an action whose asker wrote no question."""
        action = self.action
        return action is not None and self.question == question_for(action.tool, action.args)

    @property
    def call(self) -> Call | None:
        """Its action as standing rules see it."""
        action = self.action
        return self.place.call(action.tool, action.args) if action else None

    @property
    def offers(self) -> list[Scope]:
        """The standing rules to propose to its approver, to allow such a call next time."""
        judgement = self.judgement
        call = self.call
        if (
            not (judgement and call)
            or self.kind == "destructive"
            or self.quorum
            or self.policy
            or self.lineage.reverses
        ):
            return []
        return [call.exactly] if judgement.offers_the_call else list(judgement.offers)

    @property
    def same_call_key(self) -> str | None:
        """A key that groups open tool calls which differ only in who asked and when.

        None if it is not an open call, or has comments or conditions that need individual
        attention.
        """
        needs_own_review = (
            self.comments
            or self.quorum
            or self.after
            or self.lineage.reverses
            or self.timing.deadline
            or self.edit
            or self.attachments
        )
        if not (self.action and self.is_open) or needs_own_review:
            return None
        call = exact_key(folded(self.place.project or ""), self.action.tool, self.action.args)
        who = (self.assignment.assignees, self.assignment.stand_ins, self.not_by)
        what = (self.question, self.context, self.diff, self.option_labels, sorted(self.blocks))
        return digest(call, self.place.folder, what, who, self.kind, self.urgency)[:16]

    @property
    def ruled_at_once(self) -> bool:
        """Whether a rule or a policy answered it as it was asked, so nobody ever saw it open."""
        return bool(self.answer and self.answer.in_advance and self.answer.at == self.created_at)

    @property
    def is_routine(self) -> bool:
        """Whether it is not worth remembering: a prompt, a rule's use, or a bare yes to a call."""
        answer = self.answer
        if self.routine or answer is None or self.lineage.reverses:
            return self.routine
        has_edit_or_rationale = answer.args is not None or answer.rationale
        terms = (self.quorum, self.blocks, self.not_by, self.policy)
        is_high_stakes = self.kind == "destructive" or any(terms)
        bare_yes = (
            self.approved and not (has_edit_or_rationale or is_high_stakes) and self.has_only_a_call
        )
        return answer.in_advance or bool(bare_yes)

    @property
    def session(self) -> str:
        """Its asker's session, as people are shown it. Empty if it has none."""
        place = self.place
        return names.session(place.session, place.session_name, place.branch, self.task)

    @property
    def can_stop_its_agent(self) -> bool:
        """Whether one person's rejection of it could also end its agent's turn."""
        is_simple = self.status == "pending" and not (self.quorum or self.lineage.reverses)
        return bool(is_simple and self.rejecting_option)

    def offers_a_stop(self, actor: Actor) -> bool:
        """Whether to offer this person "Reject and stop"."""
        is_theirs = actor.may_steer(self.requestors[0].person)
        return bool(self.can_stop_its_agent and self.session_key and is_theirs)

    def vote_text(self, vote: Vote) -> str:
        """What a vote is for: an option, perhaps with an edit, or a value."""
        if vote.value is not None:
            return json_values.as_text(vote.value)
        label = self.option_labels[vote.choice - 1]
        return label if vote.args is None else f"{label} (edited)"

    @property
    def changed_at(self) -> float:
        """When it was settled. Until then, when it was put to people."""
        ending = self.answer or self.cancellation
        return ending.at if ending else self.timing.opened_at or self.created_at

    @property
    def ended_by(self) -> str | None:
        # Only a tracked decision that was dismissed has both.
        ending = self.cancellation or self.answer
        return ending.by if ending else None

    @property
    def decided_by(self) -> list[str]:
        """Who gave its answer. After a vote, that is everyone who voted for it."""
        if (answer := self.answer) is None or self.cancellation:
            return []
        if self.marked_by:
            return [self.marked_by]
        last = self.vote_of(answer.by)
        if not last or last.at != answer.at:
            return [answer.by]
        return [each.by for each in self.voting.votes if each.stance == last.stance]

    @property
    def audience_key(self) -> str | None:
        """A key that groups pending questions by who may answer. None if anyone may, or settled."""
        who = (self.assignment.assignees, self.assignment.stand_ins, self.quorum, self.not_by)
        if self.status != "pending" or not any(who):
            return None
        terms = (self.kind, self.low_risk, self.action is None)
        return digest(who, terms, self.place.project)[:16]

    @property
    def reportable(self) -> bool:
        """Whether its agent may report an answer given in the agent's own interface.

        A report is unverified, so it is allowed only if no work, person or decision depends on it.
        """
        others = (
            self.blocks,
            self.assignment.assignees,
            self.quorum,
            self.topic,
            self.lineage.reverses,
        )
        alone = not (any(others) or self.after or self.dependents or self.not_by)
        return alone and self.kind != "destructive" and not self.action and self.input is None

    @property
    def is_gate(self) -> bool:
        """Whether it can be refused."""
        return bool(self.meanings) or self.kind in GATE_KINDS

    @property
    def has_a_persons_comment(self) -> bool:
        return any(comment.by_person for comment in self.comments)

    @property
    def is_failed_reversal(self) -> bool:
        """Whether it was a reversal that ended with the old answer, and so changed nothing."""
        return bool(self.answer and self.lineage.reverses and not self.lineage.supersedes)

    @property
    def is_open(self) -> bool:
        """Whether it can be answered now."""
        return self.status == "pending" and self.timing.noticed_at is not None

    @property
    def is_finished(self) -> bool:
        """Whether it is settled, and holds no work."""
        return self.status != "pending" and not self.work("blocking", "held")

    @property
    def held_back(self) -> list[str]:
        """The work that it blocks or holds, except work that could not be blocked in Beads."""
        return [each for each in self.work("blocking", "held") if self.bridged(each) != "failed"]

    @property
    def holds_up(self) -> int:
        """How many pieces of work wait for it, directly or through other work."""
        if self.in_beads.reach is None or not self.held_back:
            return len(self.held_back)
        return self.in_beads.reach

    def bridged(self, work: str) -> Literal["owed", "confirmed", "failed"] | None:
        """How far the block on this work has got in Beads: `owed` means not yet written."""
        return self.in_beads.mirrors[work].state if work in self.in_beads.mirrors else None

    @property
    def waiting_for(self) -> list[str]:
        """The decisions that must be settled before it can be answered."""
        return [each.id for each in self.after if each.status == "pending"]

    def meaning(self, number: int) -> Meaning | None:
        return self.meanings[number - 1] if self.meanings else None

    def with_votes(self, votes: tuple[Vote, ...]) -> Self:
        """A copy in which only these votes count. Dropped votes move to `earlier_votes`.

        Once that list is full, only those with a rationale, an edit or a value are kept.
        """
        has_room = len(self.voting.earlier_votes) < limits.CHANGED_VOTES
        gone = (each for each in self.voting.votes if each not in votes)
        dropped = (each for each in gone if has_room or each.says_more_than_its_option)
        return self.but(
            voting=self.voting.but(
                votes=votes, earlier_votes=(*self.voting.earlier_votes, *dropped)
            )
        )

    def asked_by(self, name: str) -> bool:
        return any(asker.name == name for asker in self.requestors)

    def comment_of(self, event: int) -> Comment | None:
        return next((each for each in self.comments if each.event == event), None)

    def is_for(self, name: str) -> bool:
        """Whether the assignment lets this person answer in their own right."""
        return not self.assignment.assignees or names.key(name) in map(
            names.key, (*self.assignment.assignees, *self.assignment.stand_ins)
        )

    def covered_by(self, actor: Actor) -> str | None:
        """The absent assignee for whom this person would answer. A person gets only one vote."""
        if not actor.covers or self.is_for(actor.name):
            return None
        if own := self.vote_of(actor.name):
            return own.on_behalf_of if own.on_behalf_of in actor.covers else None
        taken = {vote.seat for vote in self.voting.votes} if self.status == "pending" else set()
        # Whoever is barred from approving cannot pass that right on.
        free = (each for each in actor.covers if each not in taken and not self.bars(each))
        return next(filter(self.is_for, free), None)

    def admits(self, actor: Actor) -> bool:
        """Whether the assignment lets this person answer, for themselves or as someone's cover."""
        return self.is_for(actor.name) or self.covered_by(actor) is not None

    def bars(self, name: str) -> bool:
        """Whether this person is named in `not_by`, and so may not approve."""
        return names.key(name) in map(names.key, self.not_by)

    def vote_of(self, name: str) -> Vote | None:
        return next((each for each in self.voting.votes if each.by == name), None)

    def may_break_tie(self, actor: Actor) -> bool:
        return self.voting.deadlocked and actor.role == "admin"

    def answerable_by(self, actor: Actor) -> bool:
        """Whether this person could answer it now, or cast or change a vote."""
        entitled = self.admits(actor) or self.may_break_tie(actor)
        return self.is_open and actor.is_person and entitled

    def awaits(self, actor: Actor) -> bool:
        """Whether it needs this person: they have not voted, or the vote is deadlocked."""
        return self.answerable_by(actor) and (
            self.voting.deadlocked or not self.vote_of(actor.name)
        )

    @property
    def agent_spoke_last(self) -> bool:
        return bool(self.comments) and not self.comments[-1].by_person

    def work(self, *states: BlockState) -> list[str]:
        return [work for work, state in self.blocks.items() if state in states]

    @property
    def needs_several_people(self) -> bool:
        return (self.quorum or 1) > 1

    @property
    def why_deadline_was_lifted(self) -> str:
        if self.timing.deadline_lifted == "destructive":
            return f"it mentions {self.never_auto}, so it is destructive"
        return REASONS[self.timing.deadline_lifted or "vote"]

    @property
    def all_labels(self) -> list[str]:
        """The labels that the service derives from its state, and then the asker's own."""
        derived = ["gt:decision", f"decision:{self.status}"]
        if self.answer:
            derived += [f"chosen:{number}" for number in self.answer.chosen]
            derived += [f"resolved_by:{name}" for name in self.decided_by]
        if self.origin == "tracked":
            derived.append("decision:tracked")
        derived += [f"requested_by:{asker.name}" for asker in self.requestors]
        return list(dict.fromkeys([*derived, f"urgency:{self.urgency}", *self.labels]))

    def with_credentials_masked(self) -> Self:
        """A copy that may leave the service."""
        copy = fields.with_text_edited(self, masked, masked_json, locations=False)
        if (copy.action, copy.answer) == (self.action, self.answer):
            return copy
        # The stored analysis may quote a password without its `--password`, where masking misses
        # it. So analyse the masked call again.
        return copy.judged_again()

    def judged_again(self) -> Self:
        """A copy whose `judgement` is recomputed from the call's current or edited arguments."""
        if not (self.action and self.judgement):
            return self
        edit = self.answer.args if self.answer else None
        call = self.place.call(self.action.tool, self.action.args if edit is None else edit)
        guarded = [each for each in call.analysis.findings if each.guard]
        return self.but(judgement=self.judgement.with_effects_of(call, guarded))

    def with_text_withheld(self) -> Self:
        """A copy for readers outside its private project. It keeps only its state and its names."""
        withheld = fields.with_text_edited(self, lambda _: PRIVATE, lambda _: {}, locations=True)
        return withheld.but(labels=[], comments=(), judgement=None, attachments=())
