"""The offline reader: follows a conversation with rules, and says which finds are certain."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise

from decide.tracking.finders import answers, classifier, dialogue, explicit, initiatives, relating
from decide.tracking.finders.findings import Finding
from decide.tracking.finders.proposals import LOOKED_AT, Proposal
from decide.tracking.language import pasted
from decide.tracking.log import Log, Tracked
from decide.tracking.transcripts import places
from decide.tracking.transcripts.messages import Message
from decide.tracking.transcripts.places import Place

_MENU_LASTS = 4
"""For how many of a person's turns a menu can still be picked from."""
_THE_END = Place(Message("", ""), 0, "")


def read(messages: Iterable[Message], judge: classifier.Judge | None = None) -> list[Tracked]:
    judge = judge or classifier.shipped()
    conversations = places.by_conversation(messages)
    return [decision for each in conversations for decision in _follow(each, judge)]


def _follow(conversation: Iterator[Place], judge: classifier.Judge) -> list[Tracked]:
    log = Log()
    proposals: deque[Proposal] = deque(maxlen=_MENU_LASTS)
    turn = ""
    speaker = ""
    settled = False
    for place, (following, *_) in pairwise(chain(conversation, [_THE_END])):
        log.at(place)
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
        said = message.text[-LOOKED_AT:]
        turn = f"{turn}\n\n{said}"[-LOOKED_AT:] if speaker == message.speaker else said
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
    outright = list(explicit.findings(text, by_person=True))
    possible = [] if marks else dialogue.candidates(text, proposals, reply)
    verdicts = [each.certain or judge(each) for each in possible]
    likely = list(compress(possible, verdicts)) if any(verdicts[:1]) else []
    findings = _merged(outright, sorted(likely, key=lambda each: each.position))
    for each in findings:
        relating.add(log, each)
    return bool(findings)


def _read_an_assistant(log: Log, text: str, person_settled: bool, judge: classifier.Judge) -> None:
    findings = list(explicit.findings(text, by_person=False))
    # What it does about a person's decision is that decision again.
    if not (findings or person_settled) and (own := initiatives.choice(text)) and judge(own):
        findings = [own]
    for each in findings:
        relating.add(log, each)


def _merged(outright: list[Finding], likely: list[Finding]) -> list[Finding]:
    """Merges a turn's outright and inferred findings. The outright win, except over a pick."""

    def overlap(one: Finding, other: Finding) -> bool:
        return one.quote in other.quote or other.quote in one.quote

    picks = [each for each in likely if each.menu]
    kept = [each for each in outright if not any(overlap(each, pick) for pick in picks)]
    others = [each for each in likely if not any(overlap(each, one) for one in kept)]
    return kept + [part for each in others for part in each.parts()]
