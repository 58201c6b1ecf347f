"""Getting what is owed out of the outbox, as the notifier and the chat worker both do."""
