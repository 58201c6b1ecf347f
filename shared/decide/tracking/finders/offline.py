"""The offline reader: finds a conversation's decisions with rules, and without a language model."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise

from decide.tracking.finders import answers, classifier, dialogue, explicit, initiatives, relating
from decide.tracking.finders.findings import Finding
from decide.tracking.finders.proposals import TURN_TAIL_CHARS, Proposal
from decide.tracking.language import pasted
from decide.tracking.log import Log, Tracked
from decide.tracking.transcripts import places
from decide.tracking.transcripts.messages import Message
from decide.tracking.transcripts.places import Place

_MENU_TURNS = 4
"""For how many of a person's turns a list of options can still be picked from."""
_THE_END = Place(Message("", ""), 0, "")


def read(messages: Iterable[Message], judge: classifier.Judge | None = None) -> list[Tracked]:
    judge = judge or classifier.shipped()
    conversations = places.by_conversation(messages)
    return [decision for each in conversations for decision in _read_conversation(each, judge)]


def _read_conversation(conversation: Iterator[Place], judge: classifier.Judge) -> list[Tracked]:
    log = Log()
    proposals: deque[Proposal] = deque(maxlen=_MENU_TURNS)
    turn = ""
    speaker = ""
    settled = False
    for place, (following, *_) in pairwise(chain(conversation, [_THE_END])):
        log.move_to(place)
        message = place.message
        if message.answers:
            for question, answer in message.answers:
                answers.add(log, question, answer)
            continue
        if message.by_person:
            proposals.appendleft(Proposal(turn if speaker != message.speaker else ""))
            reply = following.text if following.speaker != message.speaker else ""
            settled = _read_a_person(log, message.text, proposals, reply, judge)
        else:
            _read_an_assistant(log, message.text, settled, judge)
        said = message.text[-TURN_TAIL_CHARS:]
        turn = f"{turn}\n\n{said}"[-TURN_TAIL_CHARS:] if speaker == message.speaker else said
        speaker = message.speaker
    return log.decisions


def _read_a_person(
    log: Log, text: str, proposals: deque[Proposal], reply: str, judge: classifier.Judge
) -> bool:
    """Logs what a person's message settles, and says whether it settled anything."""
    text = pasted.without_quoted_material(pasted.without_pastes(text))
    marks = list(explicit.marks(text))
    for what, state in marks:
        log.mark(what, state)
    stated = list(explicit.findings(text, by_person=True))
    possible = [] if marks else dialogue.candidates(text, proposals, reply)
    verdicts = [each.certain or judge(each) for each in possible]
    # If the likeliest candidate is rejected, so are all the others.
    likely = list(compress(possible, verdicts)) if any(verdicts[:1]) else []
    findings = _merge_findings(stated, sorted(likely, key=lambda each: each.position))
    for each in findings:
        relating.add(log, each)
    return bool(findings)


def _read_an_assistant(log: Log, text: str, person_settled: bool, judge: classifier.Judge) -> None:
    findings = list(explicit.findings(text, by_person=False))
    # Right after a person decides, the assistant's actions only carry that decision out.
    if not (findings or person_settled) and (own := initiatives.choice(text)) and judge(own):
        findings = [own]
    for each in findings:
        relating.add(log, each)


def _merge_findings(stated: list[Finding], likely: list[Finding]) -> list[Finding]:
    """Merges explicit and inferred findings. On overlap the explicit wins, except over a pick."""

    def overlap(one: Finding, other: Finding) -> bool:
        return one.quote in other.quote or other.quote in one.quote

    picks = [each for each in likely if each.menu]
    kept = [each for each in stated if not any(overlap(each, pick) for pick in picks)]
    others = [each for each in likely if not any(overlap(each, one) for one in kept)]
    return kept + [part for each in others for part in each.parts()]
