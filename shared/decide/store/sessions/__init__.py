"""Agents' sessions: the list of them, and their heartbeats."""
