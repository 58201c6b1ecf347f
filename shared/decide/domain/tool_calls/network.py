"""The effect of fetching an address."""

import re

from decide.domain.masking import masked
from decide.domain.tool_calls.findings import Finding, Guard

HOST = re.compile(r"(?:[a-z0-9][a-z0-9_.-]{0,252}|\[::1\])(?::[0-9]{1,5})?")
"""A host's name in lower case, with any port."""
_URL = re.compile(rf"(?:https?://)?({HOST.pattern})(?:[/?#].*)?", re.DOTALL)
_HANDS_OUT_CREDENTIALS = re.compile(
    r"169\.254\.|metadata(?:\.google|\.goog|$|:)|100\.100\.100\.200"
)
"""The metadata services from which a cloud's machines get their credentials."""
_THIS_MACHINE = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?")


def host_of(url: str) -> str | None:
    """The host of a web address. None if the address could mislead, as `good.com@evil.com` does."""
    match = _URL.fullmatch(url.lower())
    return match[1] if match else None


def is_this_machine(url: str) -> bool:
    return bool(_THIS_MACHINE.fullmatch(host_of(url) or ""))


def fetching(url: str) -> Finding:
    """The effect of a fetch. It always needs a person if it may send or return a credential."""
    host = host_of(url)
    if host is None:
        return Finding("unknown", url, f"fetches “{url}”")
    has_a_secret = _HANDS_OUT_CREDENTIALS.match(host) or masked(url) != url
    guard: Guard | None = "secret" if has_a_secret else None
    return Finding("network", host, f"fetches from {host}", guard=guard, offer="domain")
