"""Sends queued notices from the outbox. The notifier and the chat worker share this code."""
