"""Reads the messages out of each known kind of transcript."""
