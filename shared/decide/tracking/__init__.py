"""Finds decisions and reversals in a conversation. `track` needs no service and no network."""

from decide.tracking.log import Tracked
from decide.tracking.tracker import track

__all__ = ["Tracked", "track"]
