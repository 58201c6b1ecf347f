"""Short conversations, as the offline reader reads them."""

from decide.tracking import track

CACHES = "Which cache?\n1. Redis\n2. Memcached"


def said(*texts):
    """Turns alternate, starting with the user."""
    roles = ("user", "assistant")
    return track([{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)])


def by_user(*texts):
    return said(*(each for text in texts for each in (text, "Noted.")))


def states(found):
    return [(each["content"], each["state"][0]) for each in found]
