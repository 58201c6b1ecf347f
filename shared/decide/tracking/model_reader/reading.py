"""Sends a transcript to a model, one window (batch of messages) per request, and caches replies.

A "find" is a decision that the model reports. It counts only if it quotes its message.
"""

import hashlib
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from decide.domain import limits
from decide.domain.errors import ReaderFailed, TooLarge
from decide.domain.text import counted
from decide.tracking.cache import Cache
from decide.tracking.finders import answers, explicit
from decide.tracking.language import prose
from decide.tracking.log import Entry, Log, Tracked
from decide.tracking.model_reader import passages, prompts, replies
from decide.tracking.model_reader.passages import Passage
from decide.tracking.model_reader.readers import Reader
from decide.tracking.transcripts import places
from decide.tracking.transcripts.messages import Message

_LATEST = 50
_RELATED = 50
"""A prompt lists the latest standing decisions, and older ones that share its words."""
_NO_EARLIER_DECISION = "named no earlier decision that stood"


class Reading:
    """One model's reading of a transcript. Nothing is sent until `go_on` is iterated."""

    def __init__(
        self, messages: Iterable[Message], reader: Reader, cache: Cache, *, afresh: bool = False
    ) -> None:
        self._reader = reader
        self._conversations: list[_Conversation] = []
        size = 0
        for conversation in places.by_conversation(messages):
            its_passages = []
            for place in conversation:
                new = list(passages.split_message(place))
                its_passages += new
                size += sum(len(each.text) for each in new)
                if size > limits.PROSE_FOR_A_MODEL:
                    raise TooLarge(
                        f"A model reads at most {limits.PROSE_FOR_A_MODEL:,} characters of prose, "
                        "and this transcript has more. Split it, or pass --reader offline."
                    )
            self._conversations.append(_Conversation(its_passages, reader, cache))
        if not afresh:
            for each in self._conversations:
                each.replay_cache()

    def windows_left(self) -> list[int]:
        """How many characters of prose each request that is still to be made will hold."""
        return [size for each in self._conversations for size in each.windows_left()]

    def go_on(self, timeout: float | None = None) -> Iterator[None]:
        """Reads what is left, and yields after each window. `timeout` is for one window."""
        total = len(self.windows_left())
        done = 0
        for conversation in self._conversations:
            while not conversation.is_read:
                try:
                    conversation.read_a_window(timeout)
                except ReaderFailed as error:
                    kept = f" {done} of {total} windows are read, and running again goes on there."
                    problem = f"The reader {self._reader.shown} failed: {str(error).rstrip('.')}."
                    raise ReaderFailed(problem + (kept if done else "")) from None
                done += 1
                yield

    @property
    def has_had_a_reply(self) -> bool:
        return any(each.position for each in self._conversations)

    @property
    def decisions(self) -> list[Tracked]:
        return [each for conversation in self._conversations for each in conversation.log.decisions]

    @property
    def dropped(self) -> dict[str, int]:
        """How many of the model's finds, and of its reversals, failed the check."""
        causes = self._drop_causes
        reversals = causes.pop(_NO_EARLIER_DECISION, 0)
        return {"finds": causes.total(), "reversals": reversals}

    def remarks(self) -> list[str]:
        lines = []
        for cause, count in self._drop_causes.items():
            noun = "reversal" if cause == _NO_EARLIER_DECISION else "find"
            lines.append(f"Dropped {counted(count, noun)} that {cause}.")
        return lines

    @property
    def _drop_causes(self) -> Counter[str]:
        return sum((each.dropped for each in self._conversations), Counter[str]())


class _Conversation:
    def __init__(self, said: list[Passage], reader: Reader, cache: Cache) -> None:
        self.log = Log()
        self.dropped = Counter[str]()
        self._passages = said
        self._reader = reader
        self._cache = cache
        self.position = 0
        self._labelled: dict[str, Entry] = {}
        self._history_digest = hashlib.sha256(
            ascii((reader.name, reader.folder, prompts.INSTRUCTIONS)).encode()
        )

    @property
    def is_read(self) -> bool:
        return self.position == len(self._passages)

    def windows_left(self) -> Iterator[int]:
        start = self.position
        while start < len(self._passages):
            end = passages.end_of_window(self._passages, start)
            yield sum(len(each.text) for each in self._passages[start:end])
            start = end

    def replay_cache(self) -> None:
        """Applies cached replies. One may cover part of a window, if the transcript grew since."""
        while not self.is_read:
            window = self._next_window()
            keys = self._cache_keys(window)
            if not (cached := self._cache.get(keys)):
                return
            length = max(n for n, key in enumerate(keys, 1) if key in cached)
            key = keys[length - 1]
            self._apply_reply(window[:length], key, cached[key]["reply"], cached[key]["first"])

    def read_a_window(self, timeout: float | None) -> None:
        window = self._next_window()
        lead_up = passages.lead_up(self._passages, self.position)
        reply = self._reader.ask(
            prompts.write(window, lead_up, self._decisions_for_prompt(window)), timeout
        )
        key = self._cache_keys(window)[-1]
        first = window[0].place.number
        self._apply_reply(window, key, reply, first)
        self._cache.put({key: {"reply": reply, "first": first}})

    def _next_window(self) -> list[Passage]:
        end = passages.end_of_window(self._passages, self.position)
        return self._passages[self.position : end]

    def _cache_keys(self, window: Sequence[Passage]) -> list[str]:
        """Returns a cache key for each prefix of the window, the shortest first."""
        digest = self._history_digest.copy()
        first = window[0].place.number
        keys = []
        for each in window:
            said = (each.place.number - first, each.place.message.speaker, each.text)
            digest.update(ascii(said).encode())
            keys.append(digest.hexdigest())
        return keys

    def _decisions_for_prompt(self, window: Sequence[Passage]) -> dict[str, Entry]:
        labels = [label for label, entry in self._labelled.items() if entry.stands]
        said = prose.keywords(" ".join(each.text for each in window))
        older = sorted(labels[:-_LATEST], key=lambda each: len(self._labelled[each].words & said))
        shown = {*older[-_RELATED:], *labels[-_LATEST:]}
        return {label: self._labelled[label] for label in labels if label in shown}

    def _apply_reply(self, window: Sequence[Passage], key: str, reply: str, first: int) -> None:
        """Logs a reply's decisions. `first` is the window's first message number when asked."""
        shift = window[0].place.number - first
        read = self._passages[: self.position]
        finds, dropped = replies.check_claims(replies.parse_claims(reply), window, read, shift)
        self.dropped += dropped
        # What a reversal may name: the earlier windows' decisions, and this one's as they come.
        earlier = ChainMap[str, Entry]({}, self._labelled)
        added = []
        for position, passage in enumerate(window):
            self.log.move_to(passage.place)
            if passage.answer:
                added.append(answers.add(self.log, *passage.answer))
                earlier[prompts.answer_label(position)] = added[-1]
            elif passage.place.message.by_person:
                for what, state in explicit.marks(passage.text, only_orders=True):
                    self.log.mark(what, state)
            for find in finds:
                if find.position == position:
                    added.append(self.log.add(find.finding, self._find_replaced(find, earlier)))
                    earlier[find.label or ""] = added[-1]
        for entry in added:
            self._labelled[f"D{len(self._labelled) + 1}"] = entry
        self.position += len(window)
        self._history_digest = hashlib.sha256(ascii((key, reply)).encode())

    def _find_replaced(
        self, find: replies.VerifiedClaim, earlier: Mapping[str, Entry]
    ) -> Entry | None:
        if not find.supersedes:
            return None
        if (old := earlier.get(find.supersedes)) and old.stands:
            return old
        self.dropped[_NO_EARLIER_DECISION] += 1
        return None
