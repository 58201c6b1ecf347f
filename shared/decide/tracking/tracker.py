"""Follows a conversation, keeping the log of its decisions and what replaced what."""

import hashlib
import io
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress, pairwise
from os import PathLike
from pathlib import Path
from typing import IO, Any

from decide.domain.errors import BadInput
from decide.tracking.finders import classifier, dialogue, explicit, initiatives
from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.finders.proposals import LOOKED_AT, Proposal
from decide.tracking.language import prose
from decide.tracking.log import Log, Tracked
from decide.tracking.transcripts import json_formats, reader
from decide.tracking.transcripts.messages import Message

__all__ = ["Tracked", "follow", "track"]

_MENU_LASTS = 4
"""For how many of a person's turns a menu can still be picked from."""
_LONG = 20_000

Conversation = str | PathLike[str] | bytes | IO[bytes] | Iterable[Mapping[str, Any]]


def track(conversation: Conversation) -> list[Tracked]:
    """The decisions in a transcript (a path, bytes or a binary file) or in `{role, content}`s."""
    if isinstance(conversation, str | PathLike):
        with Path(conversation).open("rb") as file:
            return follow(reader.messages(file, str(conversation)))
    if isinstance(conversation, bytes):
        conversation = io.BytesIO(conversation)
    if isinstance(conversation, io.IOBase):
        return follow(reader.messages(conversation, "The transcript"))
    found = [each for record in conversation for each in json_formats.messages(record)]
    if not found:
        raise BadInput("There is no message. Give each a `role` and a `content`.")
    return follow(found)


def follow(messages: Iterable[Message], judge: classifier.Judge | None = None) -> list[Tracked]:
    judge, log = judge or classifier.shipped(), Log()
    proposals: deque[Proposal] = deque(maxlen=_MENU_LASTS)
    turn, speaker, index = "", "", -1
    settled = False
    # An ID depends only on what came before, so it stays the same as the transcript grows.
    before = hashlib.blake2b(digest_size=16)
    for message, following in pairwise(chain(messages, [Message("", "")])):
        if message.answers:
            log.at(max(index, 0), before.hexdigest(), True, message.speaker)
            for question, answer in message.answers:
                log.add(_answered(question, answer))
            before.update(repr(message.answers).encode())
            continue
        index += 1
        log.at(index, before.hexdigest(), message.by_person, message.speaker)
        certain = list(_stated_outright(message, log))
        if message.by_person:
            proposals.appendleft(Proposal(turn if speaker != message.speaker else ""))
            reply = following.text if following.speaker != message.speaker else ""
            possible = dialogue.candidates(message.text, proposals, reply)
            verdicts = [judge(each) or each.points_back for each in possible]
            likely = list(compress(possible, verdicts)) if any(verdicts[:1]) else []
            likely.sort(key=lambda each: (not each.points_back, each.position))
            certain = _merged(certain, likely, log.marked)
            if possible and not certain:
                log.keep_in_mind(possible[0])
            settled = bool(certain)
        # What it does about a person's decision is that decision again.
        elif not (certain or settled) and (own := initiatives.choice(message.text)) and judge(own):
            certain = [own]
        for each in certain:
            log.add(each)
        if not message.by_person:
            log.keep_deeds(message.text)
        said = message.text[-LOOKED_AT:]
        turn = f"{turn}\n\n{said}"[-LOOKED_AT:] if speaker == message.speaker else said
        speaker = message.speaker
        before.update(message.text[:_LONG].encode(errors="replace"))
    return sorted(log.decisions, key=lambda each: each["message_index"])


def _answered(question: str, answer: str) -> Finding:
    choice, rationale = split_rationale(prose.plain(answer).removesuffix(" (Recommended)"))
    choice, asked = prose.fitted(choice, 140), prose.plain(question)
    if len(asked) > (room := 199 - len(choice)):
        asked = prose.fitted(asked, room)
    return Finding(f"{asked} {choice}", f"{question} → {answer}"[:1000], rationale, menu=question)


def _stated_outright(message: Message, log: Log) -> Iterator[Finding]:
    for stretch in explicit.around_cues(message.text):
        used = ""
        for sentence, following in pairwise([*prose.sentences(stretch), ""]):
            if not explicit.has_cue(sentence) or used.endswith(sentence):
                continue
            if message.by_person and (marked := explicit.mark(sentence)):
                log.mark(*marked)
                continue
            for found in explicit.findings(sentence, following, message.by_person):
                used = found.quote
                yield found


def _merged(certain: list[Finding], likely: list[Finding], marked: bool) -> list[Finding]:
    """Merges a turn's outright and inferred findings. The outright win, except over a pick."""

    def overlap(one: Finding, other: Finding) -> bool:
        return one.quote in other.quote or other.quote in one.quote

    picks = [each for each in likely if each.menu]
    kept = [each for each in certain if not any(overlap(each, pick) for pick in picks)]
    others = [each for each in likely if not (marked or any(overlap(each, one) for one in kept))]
    return kept + [part for each in others for part in each.parts()]
