"""Named refusals, each with its exit code and HTTP status."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from decide.domain.views.record import DecisionJson


class WorkerProblem(NamedTuple):
    """A fault that keeps a running worker from doing part of its job, and how to fix it."""

    what: str
    next_step: str


class DecideError(Exception):
    """Something that decide could not or would not do. The message names the cause and the fix."""

    code: ClassVar[str] = "unexpected"
    exit_code: ClassVar[int] = 1
    status: ClassVar[int] = 500

    def __init__(self, message: str, decision: "DecisionJson | None" = None) -> None:
        super().__init__(message)
        self.decision = decision
        """The decision that the refusal is about, where it helps: the winning answer, say."""


class BadInput(DecideError):
    code = "bad-input"
    exit_code = 2
    status = 422


class TooLarge(BadInput):
    code = "too-large"
    status = 413


class BadValue(BadInput):
    """Arguments or a value that are not JSON, are too large, or do not fit their schema."""

    code = "bad-value"


class BadSchema(BadInput):
    code = "bad-schema"


class BadSettings(BadInput):
    code = "bad-settings"


class NotFound(DecideError):
    code = "not-found"
    exit_code = 3
    status = 404


class NotAllowed(DecideError):
    code = "not-allowed"
    exit_code = 4
    status = 403


class Unauthenticated(NotAllowed):
    code = "unauthenticated"
    status = 401


class Unconfirmed(NotAllowed):
    """The answer is destructive, so the person has to confirm it in a second step."""

    code = "unconfirmed"


class Conflict(DecideError):
    code = "conflict"
    exit_code = 5
    status = 409


class Unreachable(DecideError):
    """The service or its Redis cannot be used just now. Trying again can help."""

    code = "unreachable"
    exit_code = 6
    status = 503


class Overloaded(Unreachable):
    """The service is short of room, and takes no new question just now."""

    code = "overloaded"
    status = 429


class ArchiveDown(Unreachable):
    """What was asked for is in the archive, which cannot be used just now."""

    code = "archive-down"


class ArchiveOvertaken(ArchiveDown):
    """Another process wrote to the archive first. Read again, and repeat the write."""

    code = "archive-overtaken"


class Paused(Unreachable):
    """The store is being restored or upgraded, or has to be recovered."""

    code = "paused"


class NoAnswer(DecideError):
    """The time ran out. The question still stands."""

    code = "no-answer"
    exit_code = 7
    status = 202


class Queued(NoAnswer):
    """The command is stored, and is applied once a worker runs."""

    code = "queued"


class ReaderFailed(DecideError):
    """The model that reads a transcript failed, hung or gave no usable reply."""

    code = "reader-failed"


class Cancelled(DecideError):
    code = "cancelled"
    exit_code = 8
    status = 409


def named(code: str, kind: type[DecideError] = DecideError) -> type[DecideError]:
    """Finds the error class with this code among `kind` and its subclasses, or `DecideError`."""
    if kind.code == code:
        return kind
    classes = (named(code, child) for child in kind.__subclasses__())
    return next((child for child in classes if child is not DecideError), DecideError)
