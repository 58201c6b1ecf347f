"""The chat platforms on which people can answer, and the formats of their IDs."""

import re
from typing import Literal, get_args

from decide.domain.errors import BadInput
from decide.domain.text import shorten

Platform = Literal["slack", "telegram"]
PLATFORMS: tuple[Platform, ...] = get_args(Platform)

_USER_ID_FORMATS: dict[Platform, tuple[str, str]] = {
    "slack": (r"[UW][A-Z0-9]{1,20}", "U024BE7LH. It is under “Copy member ID” in their profile"),
    "telegram": (r"[1-9][0-9]{0,18}", "123456789, and is not their @name"),
}
"""For each platform: the pattern of a user's ID, and an example for the error message."""
_CONVERSATION_ID_PATTERNS = {"slack": r"[CGDUW][A-Z0-9]{1,20}", "telegram": r"-?[1-9][0-9]{0,18}"}


def checked_account(platform: Platform, written: str) -> str:
    """Validates and returns a user's ID. Empty text is allowed, and means no account."""
    pattern, example = _USER_ID_FORMATS[platform]
    if (account := written.strip()) and not re.fullmatch(pattern, account):
        raise BadInput(
            f"{shorten(account, 60)!r} is not a {platform.title()} user's ID, which reads like "
            f"{example}."
        )
    return account


def is_conversation(channel: str, written: str) -> bool:
    """Whether `channel` is a chat platform, and `written` a user's or group's ID on it."""
    return channel in _CONVERSATION_ID_PATTERNS and bool(
        re.fullmatch(_CONVERSATION_ID_PATTERNS[channel], written)
    )
