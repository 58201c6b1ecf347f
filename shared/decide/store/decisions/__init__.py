"""Stored decisions, and the indexes that find them."""
