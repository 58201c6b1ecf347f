"""The platforms on which people can answer in a chat, and how each writes its IDs."""

import re
from typing import Literal, get_args

from decide.domain.errors import BadInput
from decide.domain.text import shorten

Platform = Literal["slack", "telegram"]
PLATFORMS: tuple[Platform, ...] = get_args(Platform)

_ACCOUNTS: dict[Platform, tuple[str, str]] = {
    "slack": (r"[UW][A-Z0-9]{1,20}", "U024BE7LH. It is under “Copy member ID” in their profile"),
    "telegram": (r"[1-9][0-9]{0,18}", "123456789, and is not their @name"),
}
_CONVERSATIONS = {"slack": r"[CGDUW][A-Z0-9]{1,20}", "telegram": r"-?[1-9][0-9]{0,18}"}


def checked_account(platform: Platform, written: str) -> str:
    """The ID of one user on the platform, or empty for none."""
    pattern, example = _ACCOUNTS[platform]
    if (account := written.strip()) and not re.fullmatch(pattern, account):
        raise BadInput(
            f"{shorten(account, 60)!r} is not a {platform.title()} user's ID, which reads like "
            f"{example}."
        )
    return account


def is_conversation(channel: str, written: str) -> bool:
    """Whether a contact's channel is a platform, and its value the ID of a user or a group."""
    return channel in _CONVERSATIONS and bool(re.fullmatch(_CONVERSATIONS[channel], written))
