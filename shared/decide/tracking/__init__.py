"""Finds decisions and reversals in a conversation. It needs no service and no network."""

from decide.tracking.tracker import Tracked, track

__all__ = ["Tracked", "track"]
