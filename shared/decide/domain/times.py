"""Parses and formats times and durations.

Times are seconds since the epoch inside the service, and ISO 8601 in UTC outside it.
"""

import re
from datetime import UTC, date, datetime, timedelta

from decide.domain.errors import BadInput
from decide.domain.limits import DAY

LONGEST_DURATION = 3650 * DAY


def iso(moment: float) -> str:
    stamp = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
    return stamp.removesuffix("+00:00") + "Z"


def epoch(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def to_the_second(stamp: str) -> str:
    """Drops the milliseconds: `2030-01-31T17:00:05.250Z` gives `2030-01-31T17:00:05Z`."""
    return stamp[:19] + "Z"


def duration(value: str | float) -> float:
    """Seconds in `90s`, `1h30m`, `7d` or `1 week`. A bare number is seconds."""
    from pytimeparse2 import parse  # Most commands take no duration, and start faster without it.

    # "1:30" is a clock time to one person and 90 seconds to another.
    seconds = None if ":" in str(value) or len(str(value)) > 100 else parse(value)
    if not isinstance(seconds, int | float) or not 0 <= seconds <= LONGEST_DURATION:
        raise BadInput(
            f"{str(value)[:100]!r} is not a duration of up to ten years. "
            "Write it like 90s, 1h30m, 7d or '1 week'."
        )
    return float(seconds)


def zoned_time(value: str | float) -> float | None:
    """Parses a time like `2030-01-31T17:00+01:00`. None if it does not start with a date."""
    if not isinstance(value, str) or not re.match(r"\s*\d{4}-\d\d-\d\d", value):
        return None
    try:
        moment = datetime.fromisoformat(value.strip())
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None or not 1970 < moment.year < 3000:
        raise BadInput(
            f"{value[:100]!r} is not a time with a zone. Write it like 2030-01-31T17:00+01:00 "
            "(or end it with Z for UTC), or give a duration like 2h."
        )
    return moment.timestamp()


def since(value: str, now: float) -> float:
    """Parses the start of a period: `7d` (ago), a date or a time. The default zone is UTC."""
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        try:
            return now - duration(value)
        except BadInput as error:
            raise BadInput(f"{error} A date like 2030-01-31 works too.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def through(value: str) -> str:
    """Turns an inclusive end date into an exclusive one: `2030-01-31` gives `2030-02-01`.

    People who write "until the 31st" mean to include that day. Any text that is not a bare date is
    returned unchanged.
    """
    try:
        return str(date.fromisoformat(value) + timedelta(days=1))
    except (ValueError, OverflowError):
        return value


def until(value: str, now: float) -> float:
    """Parses the end of a period: `2h` (from now), a date (its end in UTC) or a zoned time."""
    next_day = through(value.strip())
    is_bare_date = next_day != value.strip()
    if is_bare_date:
        return since(next_day, now)
    return zoned_time(value) or now + duration(value)


def age(seconds: float) -> str:
    """A length of time in its largest whole unit: `45s`, `30m`, `2h`, `3d`."""
    for size, unit in ((DAY, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"


def up_to(seconds: float | None) -> str:
    """The name of a histogram's bucket with this upper bound: `≤5m`, or `more` for the last."""
    return f"≤{age(seconds)}" if seconds else "more"
